package api

import (
	"encoding/xml"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/internal/turtle"
	"github.com/linkfleet/linkfleet/router"
)

func TestSpotlight(t *testing.T) {
	s := serve(t, realLinker(t), Access{})
	const curie = "text=Marie+Curie+was+born+in+Warsaw."
	emoji := "text=" + url.QueryEscape("🎉🎉 Lagos 👍 Accra")
	for form, want := range map[string]string{
		curie:                                    "0 Marie_Curie, 24 Warsaw",
		curie + "&types=DBpedia:Person":          "0 Marie_Curie",
		curie + "&types=Wikidata:Q515,x":         "24 Warsaw",
		curie + "&types=Person&policy=blacklist": "24 Warsaw",
		curie + "&support=220":                   "24 Warsaw",
		emoji:                                    "3 Lagos, 11 Accra",
		emoji + "&offsets=utf16":                 "5 Lagos, 14 Accra",
		"text=I like Lima; you like Accra.":      "7 Lima, 22 Accra",
		"text=":                                  "",
		"text=" + strings.Repeat("and+", 3000) + "in+Nairobi": "12003 Nairobi",
	} {
		found := each(decode[struct{ Resources []map[string]string }](t, s.do("POST /en/annotate", form)).Resources, func(r map[string]string) string {
			return r["@offset"] + " " + strings.TrimPrefix(r["@URI"], "http://dbpedia.org/resource/")
		})
		if got := strings.Join(found, ", "); got != want {
			t.Errorf("%.80s: got %s, want %s", form, got, want)
		}
	}
	var a annotation
	must(t, xml.Unmarshal([]byte(s.do("GET /annotate?confidence=0.4&text=%3C%22%26+in+Lima", "", "Accept: text/xml").body), &a))
	if a.Text != `<"& in Lima` || a.Confidence != "0.4" || len(a.Resources) != 1 || a.Resources[0].Types != "Wikidata:Q515" || a.Resources[0].Support != "190" {
		t.Errorf("the XML has %+v", a)
	}
	for form, want := range map[string]string{
		"": `"text" is missing`, "text=a&confidence=NaN": "from 0 to 1", "text=a&support=x": "give a number", "text=a&policy=x": "whitelist",
		"text=a&sparql=x": "not supported", "text=100%": "--data-urlencode", "text=%F6": "UTF-8",
	} {
		s.do("POST /annotate", form).wantProblem(t, badRequest, want)
	}
}

// phrases has "name begin-end anchor entity" for each phrase of a graph.
func phrases(t *testing.T, r response) (found []string) {
	t.Helper()
	nodes := map[string]map[string]string{}
	err := turtle.Read(strings.NewReader(r.body), func(triple turtle.Triple) error {
		if nodes[triple.Subject.Value] == nil {
			nodes[triple.Subject.Value] = map[string]string{}
		}
		_, property, _ := strings.Cut(triple.Predicate.Value, "#")
		nodes[triple.Subject.Value][property] = triple.Object.Value
		return nil
	})
	if err != nil {
		t.Fatalf("%v in %s", err, r.body)
	}
	for name, n := range nodes {
		if n["referenceContext"] != "" && nodes[n["referenceContext"]]["isString"] != "" {
			found = append(found, fmt.Sprintf("%s %s-%s %s %s", name, n["beginIndex"], n["endIndex"], n["anchorOf"], n["taIdentRef"]))
		}
	}
	slices.Sort(found)
	return found
}

func TestNIF(t *testing.T) {
	s := serve(t, realLinker(t), Access{})
	const wikidata = " http://www.wikidata.org/entity/"
	for graph, want := range map[string][]string{
		`<urn:d#char=0,16> a nif:Context; nif:isString "🎉🎉 Lagos 👍 Accra"@en .`: {"urn:d#char=11,16 11-16 Accra" + wikidata + "Q3761", "urn:d#char=3,8 3-8 Lagos" + wikidata + "Q8673"},
		`<urn:d#char=0,4> nif:isString "Lima" .`:                                {"urn:d#char=0,4;char=0,4 0-4 Lima" + wikidata + "Q2868"},
		`<urn:d#a> nif:isString "Lima" . <urn:d#b> nif:isString "Lima" .`:       {"urn:d#char=0,4;a 0-4 Lima" + wikidata + "Q2868", "urn:d#char=0,4;b 0-4 Lima" + wikidata + "Q2868"},
		`<urn:p> nif:referenceContext <urn:d>; nif:beginIndex 1; nif:endIndex "13" .
		 <urn:s> a nif:Sentence; nif:referenceContext <urn:d>; nif:beginIndex 0; nif:endIndex 14 .
		 <urn:d> nif:isString """"Ada Lovelace"\nnever saw Lima.""" .`: {"urn:p 1-13 Ada Lovelace urn:linkfleet:entity:lovelace"},
	} {
		got := s.do("POST /nif", nifHead+graph, "Accept: application/x-turtle")
		if !slices.Equal(phrases(t, got), want) || got.header.Get("Content-Type") != "application/x-turtle; charset=utf-8" {
			t.Errorf("%s: got %+v, want %q", graph, got, want)
		}
	}
	for graph, want := range map[string]string{
		``:                                "has no text",
		`<urn:d> nif:isString "a`:         "not valid Turtle: line 2",
		`<urn:d> nif:isString "a", "b" .`: "one nif:isString",
		`<urn:d> nif:isString "a" . <urn:p> nif:referenceContext <urn:e> .`:                                  "send the context too",
		`<urn:d> nif:isString "a" . <urn:p> nif:referenceContext <urn:d> .`:                                  "needs a nif:beginIndex",
		`<urn:d> nif:isString "a" . <urn:p> nif:referenceContext <urn:d>; nif:beginIndex 0; nif:endIndex 2.`: "outside the text",
		`<urn:` + strings.Repeat("d", maxNodeBytes) + `> nif:isString "a" .`:                                 "over the limit",
	} {
		s.do("POST /nif", nifHead+graph).wantProblem(t, badRequest, want)
	}
}

func TestEntityIRIs(t *testing.T) {
	for _, c := range []struct{ id, url, title, want string }{
		{"Q90", "", "", "http://www.wikidata.org/entity/Q90"},
		{"Q90", "https://fr.wikipedia.org/wiki/Paris", "", "http://www.wikidata.org/entity/Q90"},
		{"Q90", "https://kb.example/Q90", "", "https://kb.example/Q90"},
		{"https://kb.example/a", "https://kb.example/a.html", "", "https://kb.example/a"},
		{"a b>", "javascript:alert(1)", "", "urn:linkfleet:entity:a%20b%3E"},
		{"Q1", "", "Who? (São Paulo)", "http://dbpedia.org/resource/Who%3F_(São_Paulo)"},
	} {
		if got := dbpediaIRI(router.Link{Entity: &c.id, URL: c.url, Title: c.title}); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestReconciliation(t *testing.T) {
	s := serve(t, realLinker(t), Access{})
	results := decode[map[string]struct{ Result []reconciliationCandidate }](t, s.do("POST /reconcile?lang=de", "queries="+url.QueryEscape(`{
		"sure": {"query":"Warschau","limit":1,"type":""},
		"typed": {"query":"Paris","type":"Person","type_strict":"should","limit":1},
		"all": {"query":"Paris","type":["Person","Q515"],"type_strict":"all"},
		"nameless": {"properties":[{"pid":"P1","v":1}]},
		"essay": {"query":"`+strings.Repeat("é", 3000)+`","limit":0}}`)))
	for key, want := range map[string]string{"sure": "Q270 true", "typed": "paris of troy false", "all": "", "nameless": "", "essay": ""} {
		got := each(results[key].Result, func(c reconciliationCandidate) string { return fmt.Sprint(c.ID, " ", c.Match) })
		if strings.Join(got, ",") != want || results[key].Result == nil {
			t.Errorf("%s: got %+v, want %s", key, results[key], want)
		}
	}
	manifest := decode[struct {
		Versions        []string
		IdentifierSpace string
		View            struct{ URL string }
	}](t, s.do("GET /reconcile?identifierSpace=http://www.wikidata.org/entity/", ""))
	if manifest.Versions[0] != "0.2" || manifest.View.URL != manifest.IdentifierSpace+"{{id}}" {
		t.Errorf("manifest = %+v", manifest)
	}
	many := make([]string, maxQueries+1)
	for i := range many {
		many[i] = fmt.Sprintf(`"%d":{}`, i)
	}
	s.do("POST /reconcile", "queries={"+strings.Join(many, ",")+"}").wantProblem(t, tooLarge, "several batches")
	s.do("POST /reconcile", "queries=[]").wantProblem(t, badRequest, "JSON array")
	s.do("POST /reconcile", "extend={}").wantProblem(t, badRequest, `"queries" is missing`)
}
