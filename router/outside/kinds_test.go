package outside

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// serve opens a service of some kind against a handler, and counts its calls.
func serve(t *testing.T, options, path string, handler http.HandlerFunc) (*Service, *atomic.Int64) {
	t.Helper()
	calls := new(atomic.Int64)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		calls.Add(1)
		handler(w, r)
	}))
	t.Cleanup(server.Close)
	return open(t, options+",url="+server.URL+path), calls
}

func open(t *testing.T, options string) *Service {
	t.Helper()
	var configs Configs
	if err := configs.Set("rate=600000,timeout=30s,contact=ops@example.org," + options); err != nil {
		t.Fatal(err)
	}
	s, err := Open(t.Context(), configs[0], nil)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func wantHits(t *testing.T, s *Service, q Query, want ...Hit) {
	t.Helper()
	got, err := s.Find(t.Context(), q)
	if diff := cmp.Diff(want, append([]Hit(nil), got...)); diff != "" || err != nil {
		t.Errorf("%q: error %v, difference %s", q.Text, err, diff)
	}
}

func wantFailure(t *testing.T, s *Service, text, want string) {
	t.Helper()
	if _, err := s.Find(t.Context(), Query{Text: text}); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), text) {
		t.Errorf("%q: error %v, want %q and not the query", text, err, want)
	}
}

func page(lang, title string) wikipedia.Page { return wikipedia.Page{Lang: lang, Title: title} }

func TestSearXNG(t *testing.T) {
	s, calls := serve(t, "kind=searxng", "/search", func(w http.ResponseWriter, r *http.Request) {
		switch r.FormValue("q") + " " + r.FormValue("pageno") + " " + r.FormValue("format") {
		case "ଭୁବନେଶ୍ୱର wikipedia 1 json":
			fmt.Fprint(w, `{"infoboxes":[{"id":"https://or.wikipedia.org/wiki/ଭ"}],"unresponsive_engines":[["qwant","timeout"]],"results":[
				{"url":"https://wikipedia.org.example/wiki/Fake"},{"url":null},{"url":"https://en.m.wikipedia.org/wiki/Temple_City"},{"url":"https://en.wikipedia.org/wiki/Temple_City#History"}]}`)
		case "deep wikipedia 1 json", "unlucky wikipedia 2 json":
			fmt.Fprint(w, `{"results":[{"url":"https://shop.example/"}],"unresponsive_engines":[]}`)
		case "deep wikipedia 2 json":
			fmt.Fprint(w, `{"results":[{"url":"https://en.wikipedia.org/wiki/Deep"}],"unresponsive_engines":[]}`)
		case "unlucky wikipedia 1 json":
			fmt.Fprint(w, `{"results":[],"unresponsive_engines":[["google","CAPTCHA"]]}`)
		case "forbidden wikipedia 1 json":
			w.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprint(w, `{"results":[],"infoboxes":[],"unresponsive_engines":[]}`)
		}
	})
	wantHits(t, s, Query{Lang: "or", Text: "ଭୁବନେଶ୍ୱର"}, hitAt(page("or", "ଭ")), hitAt(page("en", "Temple City")))
	wantHits(t, s, Query{Text: "!deep"}, hitAt(page("en", "Deep")))
	wantFailure(t, s, "forbidden", "search.formats")

	calls.Store(0)
	for range 2 {
		wantHits(t, s, Query{Text: "nothing"})
		wantFailure(t, s, "unlucky", "did not respond")
	}
	if calls.Load() != 3 {
		t.Errorf("%d calls, want an empty answer cached and a failure not", calls.Load())
	}
}

func TestMediaWiki(t *testing.T) {
	s, _ := serve(t, "kind=mediawiki", "/{lang}/api.php", func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path + " " + r.FormValue("gsrsearch") + " " + r.FormValue("llcontinue") {
		case "/sw/api.php insource london or x ":
			fmt.Fprint(w, `{"continue":{"llcontinue":"7|en","continue":"||pageprops"},"query":{"pages":[
				{"title":"Mto Thames","index":3},{"title":"London (maana)","index":2,"pageprops":{"disambiguation":""}},
				{"title":"Landan","index":1,"pageprops":{"wikibase_item":"Q84"}}]}}`)
		case "/sw/api.php insource london or x 7|en":
			fmt.Fprint(w, `{"batchcomplete":true,"continue":{"gsroffset":5,"continue":"gsroffset||"},"query":{"pages":[
				{"title":"Landan","index":1,"langlinks":[{"lang":"en","title":"London"}]}]}}`)
		case "/en/api.php hasty ":
			fmt.Fprint(w, `{"error":{"code":"ratelimited","info":"hasty"}}`)
		case "/en/api.php elsewhere ":
			fmt.Fprint(w, `{"message":"another API"}`)
		default:
			if r.UserAgent() == "Linkfleet/1 (ops@example.org)" && r.URL.Path == "/en/api.php" {
				fmt.Fprint(w, `{"batchcomplete":true}`)
			}
		}
	})
	wantHits(t, s, Query{Lang: "sw", Text: `insource:/"London" OR x*/`},
		Hit{Pages: []wikipedia.Page{page("sw", "Landan"), page("en", "London")}, Wikidata: "Q84", Name: "London"}, hitAt(page("sw", "Mto Thames")))
	wantHits(t, s, Query{Lang: "other.example/", Text: "nothing"})
	wantFailure(t, s, "elsewhere", "check its url")
	wantFailure(t, s, "hasty", "ratelimited")
	wantFailure(t, s, "afterwards", "paused")
}

func TestWikidata(t *testing.T) {
	s, _ := serve(t, "kind=wikidata", "/w/api.php", func(w http.ResponseWriter, r *http.Request) {
		switch r.FormValue("language") + r.FormValue("sitefilter") + " " + r.FormValue("search") + r.FormValue("ids") {
		case "am ለንደን":
			fmt.Fprint(w, `{"search":[{"id":"Q84"},{"id":"Q92561"}],"search-continue":5,"success":1}`)
		case "amwiki|enwiki Q84|Q92561":
			fmt.Fprint(w, `{"entities":{"Q84":{"sitelinks":{"enwiki":{"title":"London"}}},"Q92561":{"sitelinks":{}}},"success":1}`)
		case "en nothing":
			fmt.Fprint(w, `{"search":[],"success":1}`)
		default:
			fmt.Fprint(w, `{"error":{"code":"badvalue"}}`)
		}
	})
	wantHits(t, s, Query{Lang: "am", Text: "ለንደን", Sitelinks: true}, Hit{Wikidata: "Q84", Pages: []wikipedia.Page{page("en", "London")}}, Hit{Wikidata: "Q92561"})
	wantHits(t, s, Query{Lang: "am", Text: "ለንደን"}, Hit{Wikidata: "Q84"}, Hit{Wikidata: "Q92561"})
	wantHits(t, s, Query{Lang: "xx", Text: "nothing"})
	wantFailure(t, s, "refused", "badvalue")
}

func TestNominatim(t *testing.T) {
	s, _ := serve(t, "kind=nominatim", "/search?countrycodes=et", func(w http.ResponseWriter, r *http.Request) {
		switch r.FormValue("q") + " " + r.FormValue("countrycodes") {
		case "መቐለ et":
			fmt.Fprint(w, `[{"display_name":"Mekele, Tigray, Ethiopia","extratags":{"wikidata":"Q208948","wikipedia":"en:Mekelle"}},{"display_name":"Mekele Hotel","extratags":null}]`)
		case "blocked et":
			w.WriteHeader(http.StatusForbidden)
		default:
			fmt.Fprint(w, `[]`)
		}
	})
	wantHits(t, s, Query{Text: "መቐለ"}, Hit{Pages: []wikipedia.Page{page("en", "Mekelle")}, Wikidata: "Q208948", Name: "Mekele"}, Hit{Name: "Mekele Hotel"})
	wantHits(t, s, Query{Text: "nothing"})
	wantFailure(t, s, "blocked", "403")
}

func TestPlacesIsNeverCached(t *testing.T) {
	t.Setenv(KeyVariable("places"), "secret\n")
	s, calls := serve(t, "kind=places", "/v1/places:searchText", func(w http.ResponseWriter, r *http.Request) {
		var body struct{ TextQuery string }
		switch err := json.NewDecoder(r.Body).Decode(&body); {
		case err != nil || r.Header.Get("X-Goog-Api-Key") != "secret" || r.Header.Get("X-Goog-Fieldmask") == "" || r.Header.Get("Authorization") != "":
			w.WriteHeader(http.StatusBadRequest)
		case body.TextQuery == "kigali":
			fmt.Fprint(w, `{"places":[{"displayName":{"text":"Kigali","languageCode":"en"}}],"nextPageToken":"more"}`)
		case body.TextQuery == "excess":
			w.WriteHeader(http.StatusTooManyRequests)
			fmt.Fprint(w, `{"error":{"code":429,"message":"excess","status":"RESOURCE_EXHAUSTED"}}`)
		default:
			fmt.Fprint(w, `{}`)
		}
	})
	wantHits(t, s, Query{Text: "Kigali"}, Hit{Name: "Kigali"})
	wantHits(t, s, Query{Text: "Kigali"}, Hit{Name: "Kigali"})
	wantHits(t, s, Query{Text: "nothing"})
	wantFailure(t, s, "excess", "lower the rate")
	wantFailure(t, s, "afterwards", "paused")
	if calls.Load() != 4 {
		t.Errorf("%d calls, want 4", calls.Load())
	}
}

func TestNothingGoesWhereItWasNotSent(t *testing.T) {
	other, elsewhere := serve(t, "kind=searxng", "", func(http.ResponseWriter, *http.Request) {})
	s, _ := serve(t, "kind=searxng", "", func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.FormValue("q"), "dropped") {
			panic(http.ErrAbortHandler)
		}
		http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
	})
	wantFailure(t, s, "dropped", "EOF")
	if wantFailure(t, s, "moved", "307"); elsewhere.Load() > 0 {
		t.Error("the redirect was followed")
	}
}

func TestBadOptionsNameTheRemedy(t *testing.T) {
	for options, want := range map[string]string{
		"kind=bing,url=https://a.example":                  "choose from mediawiki, nominatim",
		"kind=searxng":                                     "needs the url",
		"kind=searxng,url=searx.example":                   "needs the url",
		"kind=searxng,url=https://me:pw@a.example":         "LINKFLEET_SEARXNG_KEY",
		"kind=places,key=abc":                              "LINKFLEET_PLACES_KEY",
		"kind=wikidata,url=https://a.example":              "add contact=",
		"kind=searxng,url=https://a.example,rate=0.5":      "whole number",
		"kind=searxng,url=https://a.example,timeout=2":     "such as 2s",
		"kind=searxng,url=https://a.example,ratelimit=100": "not an option",
	} {
		if err := new(Configs).Set(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", options, err, want)
		}
	}
}
