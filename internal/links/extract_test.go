package links

import (
	"encoding/json"
	"html"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/corpus"
)

const lakeArticle = `{{Infobox
|name = {{lang|de|See}}
|}}
[[File:See.jpg|thumb|Blick auf [[Konstanz]]]]
Der '''Bodensee''' ({{IPA|x}}) liegt bei [[Constance|Konstanz]]<ref>[[Konstanz]], S. 3</ref>, an [[Ufer]]n &amp; [https://example.org Wegen].
== Orte ==
* [[Konstanz]]
{| class="x"
| [[Konstanz]] || {{ja}}
|}
Ohne Verweis.
[[Category:See]] [[en:Lake Constance]]`

func TestDumpsBecomeEntitiesAndLinkedDocuments(t *testing.T) {
	page := func(title, more, text string) string {
		return "<page><title>" + title + "</title><ns>0</ns>" + more + "<revision><text>" + html.EscapeString(text) + "</text></revision></page>"
	}
	dir := t.TempDir()
	for name, content := range map[string]string{
		"de.xml": `<mediawiki xml:lang="de">` + page("Bodensee", "", lakeArticle) + page("Constance", `<redirect title="Konstanz (Stadt)"/>`, "") +
			page("Konstanz (Stadt)", "", "Größte Stadt der [[Bodensee]]ufer.") + "</mediawiki>",
		"en.xml":   `<mediawiki xml:lang="en">` + page("Lake Constance", "", "A lake.") + "</mediawiki>",
		"kb.jsonl": `{"id":"Q3834","label":"Konstanz","sitelinks":{"dewiki":"Konstanz_(Stadt)"}}`,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	e, err := Extract(t.Context(), []string{dir + "/de.xml", dir + "/en.xml"}, []string{dir + "/kb.jsonl"})
	if err != nil {
		t.Fatal(err)
	}
	defer e.Close()
	var got strings.Builder
	encoder := json.NewEncoder(&got)
	if err := e.Documents(t.Context(), func(d corpus.Document) error { return encoder.Encode(d) }); err != nil {
		t.Fatal(err)
	}
	for entity := range e.Entities() {
		_ = encoder.Encode(entity)
	}
	if diff := cmp.Diff(`{"id":"de:Bodensee#1","lang":"de","mentions":[{"start":23,"end":31,"entity":"Q3834"}],"text":"Der Bodensee liegt bei Konstanz, an Ufern \u0026 Wegen."}
{"id":"de:Konstanz (Stadt)#1","lang":"de","mentions":[{"start":17,"end":29,"entity":"en:Lake Constance"}],"text":"Größte Stadt der Bodenseeufer."}
{"id":"Q3834","labels":{"de":"Konstanz"},"aliases":{"de":["Constance"]},"descriptions":{"de":"Größte Stadt der Bodenseeufer."},"sitelinks":{"de":"Konstanz (Stadt)"},"popularity":1,"url":"https://de.wikipedia.org/wiki/Konstanz_%28Stadt%29"}
{"id":"en:Lake Constance","labels":{"de":"Bodensee","en":"Lake Constance"},"descriptions":{"de":"Der Bodensee liegt bei Konstanz, an Ufern \u0026 Wegen."},"sitelinks":{"de":"Bodensee","en":"Lake Constance"},"popularity":1,"url":"https://de.wikipedia.org/wiki/Bodensee"}
`, got.String()); diff != "" {
		t.Error(diff)
	}
}

func FuzzParagraphs(f *testing.F) {
	f.Add(lakeArticle)
	f.Add("[[a|{{b]]}}]] [[]]]] {{[[")
	w := newWiki("de", siteInfo{})
	f.Fuzz(func(t *testing.T, text string) {
		for p := range w.paragraphs(text) {
			for _, link := range p.Links {
				if link.Start >= link.End || link.End > len(p.Text) {
					t.Errorf("%+v is not a part of %q", link, p.Text)
				}
			}
		}
	})
}
