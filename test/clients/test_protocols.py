"""The clients of other linkers, unchanged."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
import requests
import spacy
import spotlight
from conftest import Server
from pynif import NIFCollection
from referencing import Registry
from referencing.jsonschema import DRAFT7

DBPEDIA, WIKIDATA = "http://dbpedia.org/resource/", "http://www.wikidata.org/entity/"
EMOJI = "🎉🎉 Lagos 👍 Accra"


def test_pyspotlight(server: Server) -> None:
    address, text = f"{server.url}/rest/annotate", "Marie Curie was born in Warsaw."
    found = spotlight.annotate(address, text)
    assert [(r["URI"], r["offset"], r["support"]) for r in found] == [(f"{DBPEDIA}Marie_Curie", 0, 200), (f"{DBPEDIA}Warsaw", 24, 240)]
    assert all(0 < r["similarityScore"] <= 1 for r in found)
    people = spotlight.annotate(address, text, confidence=0.3, support=20, filters={"types": "DBpedia:Person"})
    assert [r["surfaceForm"] for r in people] == ["Marie Curie"]
    assert spotlight.annotate(address, "and " * 3000 + "Nairobi", confidence=0.2)[-1]["offset"] == 12000


def test_spacy_dbpedia_spotlight(server: Server) -> None:
    nlp = spacy.blank("en")
    nlp.add_pipe("dbpedia_spotlight", config={"dbpedia_rest_endpoint": f"{server.url}/en"})
    found = [[(name.text, name.kb_id_) for name in doc.ents] for doc in nlp.pipe([EMOJI, "\n\t ", "Lima"])]
    assert found == [[("Lagos", f"{DBPEDIA}Lagos"), ("Accra", f"{DBPEDIA}Accra")], [], [("Lima", f"{DBPEDIA}Lima")]]


@pytest.mark.parametrize(
    ("text", "marked", "wanted"),
    [
        (EMOJI, [], [(3, 8, "Lagos", "Q8673"), (11, 16, "Accra", "Q3761")]),
        (EMOJI, [(11, 16)], [(11, 16, "Accra", "Q3761")]),
        ('"Hi" \\\r\n"""\tfrom Lima.', [], [(17, 21, "Lima", "Q2868")]),
    ],
)
def test_pynif(server: Server, text: str, marked: list[tuple[int, int]], wanted: list[tuple[int, int, str, str]]) -> None:
    context = NIFCollection(uri="http://example.org/").add_context(uri="http://example.org/0", mention=text)
    for begin, end in marked:
        context.add_phrase(beginIndex=begin, endIndex=end)
    response = requests.post(f"{server.url}/nif", data=context.turtle.encode())  # As ELEVANT does, with no Content-Type.
    [answered] = NIFCollection.loads(response.text).contexts
    assert (answered.uri, answered.mention) == (context.uri, text)
    assert sorted((p.beginIndex, p.endIndex, p.mention, p.taIdentRef.removeprefix(WIKIDATA)) for p in answered.phrases) == wanted


@pytest.mark.skipif("RECONCILIATION_SCHEMAS" not in os.environ, reason="set RECONCILIATION_SCHEMAS to the specification's 0.2/schemas")
def test_reconciliation_schemas(server: Server) -> None:
    schemas = {path.stem: json.loads(path.read_text()) for path in Path(os.environ["RECONCILIATION_SCHEMAS"]).glob("*.json")}
    registry = Registry().with_resources((schema["$id"], DRAFT7.create_resource(schema)) for schema in schemas.values())
    address = f"{server.url}/reconcile?identifierSpace={WIKIDATA}"
    queries = {"q0": {"query": "Paris"}, "q1": {"query": "Lima", "type": ["Person"], "limit": 1}}
    results = requests.post(address, data={"queries": json.dumps(queries)}).json()
    assert results["q0"]["result"]
    for name, answer in {"manifest": requests.get(address).json(), "reconciliation-result-batch": results}.items():
        jsonschema.Draft7Validator(schemas[name], registry=registry).validate(answer)
