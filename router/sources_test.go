package router_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/candidates"
	"github.com/linkfleet/linkfleet/router/rank"
)

// sourcesIndex has something for each source to find.
func sourcesIndex(t *testing.T) string {
	t.Helper()
	return testindex.Build(t, indexer.Options{
		Shards: 2,
		KB: testindex.File(t, "kb.jsonl",
			`{"id":"nyc","label":"New York City","sitelinks":{"enwiki":"New York City"}}`,
			`{"id":"cuttack","labels":{"en":"Cuttack","hi":"कटक"}}`,
			`{"id":"victoria","labels":{"en":"Lake Victoria","sw":"Ziwa Viktoria"}}`,
			`{"id":"tana","label":"Lake Tana"}`,
			`{"id":"lima","label":"Lima"}`, `{"id":"cuzco","label":"Cuzco"}`, `{"id":"puno","label":"Puno"}`, `{"id":"tacna","label":"Tacna"}`,
			`{"id":"paris","label":"Paris","popularity":900}`, `{"id":"paris-texas","label":"Paris","popularity":5}`,
			`{"id":"Q183","label":"Germany"}`),
		Links: append(testindex.File(t, "links.jsonl",
			`{"lang":"qu","text":"Limapi Cuzcopi Punopi","mentions":[{"start":0,"end":6,"entity":"lima"},{"start":7,"end":14,"entity":"cuzco"},{"start":15,"end":21,"entity":"puno"}]}`),
			testindex.File(t, "swwiki.xml", `<mediawiki xml:lang="sw"><siteinfo><dbname>swwiki</dbname></siteinfo>`,
				`<page><title>Jiji</title><ns>0</ns><revision><text>[[en:New York City]]</text></revision></page>`,
				`<page><title>Gotham</title><ns>0</ns><redirect title="Jiji"/><revision><text>#REDIRECT [[Jiji]]</text></revision></page>`,
				`<page><title>Marekani</title><ns>0</ns><revision><text>Mji wa [[Gotham|Tufaha Kubwa]].</text></revision></page></mediawiki>`)...),
		QueryLogs:  testindex.File(t, "log.csv", "query,entity,count", "Paris,paris-texas,5000", "the fatherland,Q183,3"),
		Morphology: testindex.File(t, "affixes.csv", "lang,suffix", "ay,-taki"),
	})
}

func best(t *testing.T, p *router.Pipeline, options router.NameOptions, name string) (router.Candidate, []string) {
	t.Helper()
	options.K = 1
	listings, err := p.Candidates(t.Context(), []string{name}, options)
	if err != nil {
		t.Fatal(err)
	}
	return append(listings[0].Candidates, router.Candidate{})[0], listings[0].Degraded
}

func TestEachSourceWorksAloneAndCanBeLeftOut(t *testing.T) {
	dir := sourcesIndex(t)
	for _, test := range []struct{ source, lang, name, want string }{
		{"name", "", "new york  CITY", "nyc"},
		{"word", "", "Victoria", "victoria"},
		{"anchor", "sw", "Tufaha Kubwa", "nyc"},
		{"anchor", "sw", "Tufaha", "nyc"},
		{"anchor", "sw", "Gotham", "nyc"},
		{"querylog", "", "The Fatherland", "Q183"},
		{"morphology", "fi", "Limassa", "lima"},
		{"morphology", "ay", "Tacnataki", "tacna"},
		{"morphology", "qu-PE", "Tacnapi", "tacna"},
		{"translation", "sw", "Ziwa Tana", "tana"},
		{"pivot", "or", "କଟକ", "cuttack"},
		{"transliteration", "am", "ፓሪስ", "paris"},
		{"dense", "es", "Alemania", "Q183"},
	} {
		for _, list := range []string{test.source, "-" + test.source} {
			var settings router.Settings
			if err := settings.Sources.Set(list); err != nil {
				t.Fatal(err)
			}
			p, err := router.OpenEmbedded(t.Context(), dir, settings)
			if err != nil {
				t.Fatal(err)
			}
			got, _ := best(t, p, router.NameOptions{Lang: test.lang}, test.name)
			p.Close()
			if alone := list == test.source; slices.Contains(got.Sources, test.source) != alone || alone && (got.Entity != test.want || len(got.Sources) != 1) {
				t.Errorf("--sources=%s: %s gives %+v; alone, the source should find %s", list, test.name, got, test.want)
			}
		}
	}
}

func TestCountsOutweighPopularityInTextToo(t *testing.T) {
	p := testindex.Open(t, sourcesIndex(t), router.Settings{})
	got := links(t, p, router.Document{Text: "Tulitoka Paris tukaenda Tufaha Kubwa jana.", Lang: "sw"}, router.Options{})
	if diff := cmp.Diff([]string{"9-14 paris-texas", "24-36 nyc"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestVotesAreSourcesTimesCosine(t *testing.T) {
	p := testindex.Open(t, sourcesIndex(t), router.Settings{Ranking: rank.VotesRanking})
	examination, err := p.ExamineNames(t.Context(), []string{"Lima"}, router.NameOptions{K: 5})
	if err != nil {
		t.Fatal(err)
	}
	list := examination.Mentions[0].Candidates
	for _, c := range list {
		if want := float32(c.Sources.Count()) * max(c.GetCosine(), 0) / float32(list[0].Sources.Count()); c.Score < want-0.001 || c.Score > want+0.001 {
			t.Errorf("%s scores %v, want %v", c.Entity, c.Score, want)
		}
	}
	if list[0].Entity != "lima" || list[0].Sources != candidates.Name|candidates.Translation|candidates.Transliteration|candidates.Dense {
		t.Errorf("the first is %s, from %v", list[0].Entity, list[0].Sources.Names())
	}
}

func TestOddNamesGetAlignedAnswers(t *testing.T) {
	odd := []string{"", strings.Repeat("ሀ", 10_000), "?!", "Nairobi", strings.Repeat("a ", 5000), "\x00"}
	listings, err := example(t).Candidates(t.Context(), odd, router.NameOptions{Lang: "not a language", K: 3})
	if err != nil || len(listings) != len(odd) || len(listings[0].Candidates)+len(listings[2].Candidates) > 0 || listings[3].Candidates[0].Entity != "nairobi" {
		t.Fatalf("error %v, listings %.200v", err, listings)
	}
	for _, i := range []int{1, 4} {
		if score := listings[i].Candidates[0].Score; score > 0.2 {
			t.Errorf("name %d has a candidate that scores %v", i, score)
		}
	}
}

func TestOutsideServicesHearOnlyOfUnsureNames(t *testing.T) {
	var lock sync.Mutex
	var heard []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Path + " " + r.FormValue("q") + r.FormValue("gsrsearch")
		lock.Lock()
		heard = append(heard, query)
		lock.Unlock()
		switch {
		case strings.HasSuffix(query, "stalled"):
			<-r.Context().Done()
		case query == "/map ujerumani":
			fmt.Fprint(w, `[{"extratags":{"wikidata":"Q183"}}]`)
		case r.URL.Path == "/map":
			fmt.Fprint(w, `[]`)
		case query == "/hi महानगर":
			fmt.Fprint(w, `{"batchcomplete":true,"query":{"pages":[{"title":"महानगर","langlinks":[{"lang":"en","title":"New York City"}]}]}}`)
		default:
			fmt.Fprint(w, `{"batchcomplete":true}`)
		}
	}))
	defer server.Close()
	dir := sourcesIndex(t)
	open := func(timeout string) *router.Pipeline {
		var settings router.Settings
		for _, options := range []string{"kind=mediawiki,url=" + server.URL + "/{lang}", "kind=nominatim,url=" + server.URL + "/map"} {
			if err := settings.Services.Set(options + ",contact=ops@example.org,rate=60000,timeout=" + timeout); err != nil {
				t.Fatal(err)
			}
		}
		return testindex.Open(t, dir, settings)
	}
	p := open("1m")
	wantHeard := func(want ...string) {
		t.Helper()
		lock.Lock()
		defer lock.Unlock()
		if slices.Sort(heard); !slices.Equal(heard, want) {
			t.Errorf("the services heard %q, want %q", heard, want)
		}
		heard = nil
	}

	given := []router.GivenMention{{Start: 0, End: 5, Type: "LOC"}, {Start: 7, End: 16, Type: "LOC"}, {Start: 21, End: 28, Type: "PER"}}
	got := links(t, p, router.Document{Text: "Cuzco, Ujerumani and Zorvath are secret words.", Mentions: given}, router.Options{})
	if diff := cmp.Diff([]string{"0-5 cuzco", "7-16 Q183", "21-28 null"}, got); diff != "" {
		t.Error(diff)
	}
	wantHeard("/en ujerumani", "/en zorvath", "/map ujerumani")

	if c, _ := best(t, p, router.NameOptions{Lang: "or"}, "ମହାନଗର"); c.Entity != "nyc" || !slices.Contains(c.Sources, "pivot") || !slices.Contains(c.Sources, "search") {
		t.Errorf("got %+v, want the article found in Hindi", c)
	}
	wantHeard("/hi महानगर", "/or ମହାନଗ", "/or ମହାନଗର")

	if c, degraded := best(t, open("50ms"), router.NameOptions{Type: "LOC"}, "Stalled"); c.Entity == "" || !slices.Equal(degraded, []string{"mediawiki", "nominatim"}) {
		t.Errorf("got %+v without %v, want a local answer that names both services", c, degraded)
	}
}
