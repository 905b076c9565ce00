package indexer

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/kb"
)

const snapshot = `{"name":"Köln","url":"https://de.wikipedia.org/wiki/K%C3%B6ln","abstract":"Eine Stadt.\nMehr.","in_language":{"identifier":"de"},"main_entity":{"identifier":"Q365"},"redirects":[{"name":"Cöln"}],"article_body":{"wikitext":"am [[Rhein|Strom]]"}}
{"name":"Rhein","url":"https://de.wikipedia.org/wiki/Rhein","in_language":{"identifier":"de"},"article_body":{"wikitext":"{{Fluss}}\nEin Fluss bei [[Cöln]].\n== Lauf ==\nLang."}}
{"name":"Rhein","url":"https://de.wikipedia.org/wiki/Rhein","in_language":{"identifier":"de"},"article_body":{"wikitext":"[[Köln]]"}}
{"name":"Bank","url":"https://de.wikipedia.org/wiki/Bank","in_language":{"identifier":"de"},"article_body":{"wikitext":"{{Begriffsklärung}}"}}
{"name":"Kategorie:Fluss","url":"https://de.wikipedia.org/wiki/Kategorie:Fluss","namespace":{"identifier":14}}
`

func TestWikipediaAsEntitiesAndAsLinks(t *testing.T) {
	dump, own := filepath.Join(t.TempDir(), "dewiki_0.ndjson"), filepath.Join(t.TempDir(), "own.csv")
	for path, content := range map[string]string{dump: snapshot, own: "id,label\nQ365,Cologne"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	de := func(text string) map[string]string { return map[string]string{"de": text} }
	cologne := kb.Entity{
		ID: "Q365", Labels: de("Köln"), Aliases: map[string][]string{"de": {"Cöln"}}, Descriptions: de("Eine Stadt."), Sitelinks: de("Köln"),
		Popularity: 1, URL: "https://de.wikipedia.org/wiki/K%C3%B6ln",
	}
	rhine := kb.Entity{
		ID: "de:Rhein", Labels: de("Rhein"), Descriptions: de("Ein Fluss bei Cöln."), Sitelinks: de("Rhein"), Popularity: 1, URL: "https://de.wikipedia.org/wiki/Rhein",
	}
	completed := kb.Entity{ID: "Q365", Labels: map[string]string{"mul": "Cologne"}, Descriptions: de("Eine Stadt."), Sitelinks: de("Köln")}
	for _, test := range []struct {
		options Options
		want    []kb.Entity
	}{
		{Options{KB: []string{dump}}, []kb.Entity{cologne, rhine}},
		{Options{KB: []string{own}, Links: []string{dump}}, []kb.Entity{completed}},
		{Options{KB: []string{dump, own}, Links: []string{dump}}, []kb.Entity{completed, rhine}},
	} {
		read, err := readSources(t.Context(), test.options)
		if err != nil {
			t.Fatal(err)
		}
		var got []kb.Entity
		err = read.each(t.Context(), func(e kb.Entity) error { got = append(got, e); return nil })
		if diff := cmp.Diff(test.want, got); diff != "" || err != nil {
			t.Errorf("%v: %v %s", test.options, err, diff)
		}
		uses := map[string]int{}
		for u, count := range read.anchors.counts {
			uses[u.folded] += count
		}
		if uses["strom"] != 1 || uses["rhein"] != 1 {
			t.Errorf("%v: the anchors are %v", test.options, uses)
		}
		read.close()
	}
}
