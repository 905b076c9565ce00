package kb

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/internal/turtle"
)

const vocabulary = `# Grains
@prefix skos: <http://www.w3.org/2004/02/skos/core#> . @prefix xl: <http://www.w3.org/2008/05/skos-xl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> . @prefix owl: <http://www.w3.org/2002/07/owl#> . @prefix : <https://example.org/v#> .
: a skos:ConceptScheme ; skos:prefLabel "Grains" .
:grownIn a owl:ObjectProperty ; rdfs:label "grown in" .
:maize a skos:Concept, :Crop ; skos:prefLabel "maize"@en, "Mais"@de-DE ; rdfs:label "corn"@en, "maize"@en ;
  skos:hiddenLabel "maiz"@x-typo ; skos:scopeNote "Not for flour"@en ; skos:definition [ <` + turtle.RDF + `value> "a cereal"@en ] ; :code "C1" .
<urn:rice> xl:prefLabel :rice-ja ; rdfs:comment "b", "a" .
:rice-ja a xl:Label ; xl:literalForm "米"@ja .
:old skos:prefLabel "Indian corn" ; owl:deprecated true .
:unnamed a skos:Concept .
[] rdfs:label "a note" .
`

func TestVocabulary(t *testing.T) {
	want := []Entity{
		{
			ID: "https://example.org/v#maize", URL: "https://example.org/v#maize", Types: []string{"Crop"},
			Labels: texts{"en": "maize", "de-de": "Mais"}, Aliases: lists{"en": {"corn"}, "mul": {"maiz"}}, Descriptions: texts{"en": "a cereal"},
		},
		{ID: "urn:rice", Labels: texts{"ja": "米"}, Descriptions: texts{"mul": "a"}},
	}
	var triples []string
	if err := turtle.Read(strings.NewReader(vocabulary), func(t turtle.Triple) error {
		triples = append(triples, fmt.Sprintln(t.Subject, t.Predicate, t.Object, "."))
		return nil
	}); err != nil {
		t.Fatal(err)
	}
	slices.Reverse(triples)
	for _, content := range []string{vocabulary, strings.Join(triples, "")} {
		got, _, err := parse(t.Context(), "kb", content)
		slices.SortFunc(got, func(a, b Entity) int { return strings.Compare(a.ID, b.ID) })
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%.30q: %v %s", content, err, diff)
		}
	}
	got, _, err := Options{Columns: table.Mapping{{Field: "id", Heading: "https://example.org/v#code"}}}.parse(t.Context(), "kb", vocabulary)
	if err != nil || got[0].ID != "C1" {
		t.Errorf("a mapped predicate gives %v, %v", got, err)
	}
	wantRefusal(t, vocabulary+":a :b\n", ":14: malformed Turtle")
}
