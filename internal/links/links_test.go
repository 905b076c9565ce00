package links

import (
	"archive/tar"
	"bytes"
	"context"
	"errors"
	"fmt"
	"html"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"

	"github.com/linkfleet/linkfleet/internal/fault"
)

type (
	files  = map[string]string
	reader = func(context.Context, []string, func(Link) error) error
)

func read(ctx context.Context, locations []string, visit func(Link) error) error {
	e := NewExtraction()
	defer e.Close()
	return e.Read(ctx, locations, visit)
}

func folder(t *testing.T, contents files) []string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range contents {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return []string{dir}
}

// wantLinks compares links in the form "lang anchor > targets ×count".
func wantLinks(t *testing.T, read reader, contents files, want ...string) {
	t.Helper()
	var got []string
	err := read(t.Context(), folder(t, contents), func(l Link) error {
		var pages strings.Builder
		for _, p := range l.Pages {
			pages.WriteString(p.Lang + ":" + p.Title + ";")
		}
		target := l.Entity + pages.String()
		got = append(got, strings.TrimSuffix(fmt.Sprintf("%s %s > %s ×%d", l.Lang, l.Anchor, target, l.Count), " ×1"))
		return nil
	})
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("%.80q: %v %s", contents, err, diff)
	}
}

const germanHeader = `<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.11/" xml:lang="de">
<siteinfo><base>https://de.wikipedia.org/wiki/Hauptseite</base><case>first-letter</case>
<namespaces><namespace key="0"/><namespace key="6">Datei</namespace><namespace key="14">Kategorie</namespace></namespaces></siteinfo>
`

func dump(pages ...string) string { return germanHeader + strings.Join(pages, "\n") + "</mediawiki>\n" }

func page(title string, revisions ...string) string {
	var text strings.Builder
	for _, revision := range revisions {
		text.WriteString("<revision><comment>[[Edit]]</comment><model>wikitext</model><text>" + html.EscapeString(revision) + "</text></revision>")
	}
	return "<page><title>" + title + "</title><ns>0</ns>" + text.String() + "</page>"
}

func redirect(from, to string) string {
	return strings.Replace(page(from, "#WEITERLEITUNG [["+to+"]] [[Ignored]]"), "</ns>", `</ns><redirect title="`+to+`"/>`, 1)
}

func TestRedirectsAndEditionsAcrossParts(t *testing.T) {
	wantLinks(t, read, files{
		"README.md": "Dumps",
		"dewiki1.xml-p1p9": dump(
			page("Rhein (Fluss)", "[[Old]]", "[[cöln|Stadt]] [[Loop]] [[Portalseite]] [[WP:NPOV]] [[Re:publica]] [[Alien: Covenant]]"),
			redirect("Cöln", "Colonia"), redirect("Loop", "Pool"), redirect("Pool", "Loop"), redirect("Portalseite", "Kategorie:Rhein"),
		),
		"dewiki2.xml-p10p20": dump(
			redirect("Colonia", "Köln"), page("Köln", "[[en:cologne]] [[fr:Rhénanie#Cologne]] [[Kategorie:Stadt]]"), page("Re:publica"),
			`<page><title>Diskussion:Köln</title><ns>1</ns><revision><text>[[Bonn]]</text></revision></page>`,
			`<page><title>Q365</title><ns>0</ns><revision><model>wikibase-item</model><text>[["a"]]</text></revision></page>`,
		),
	},
		"de Rhein > de:Rhein (Fluss);", "de Stadt > de:Köln;en:Cologne;", "de Re:publica > de:Re:publica;", "de Alien: Covenant > de:Alien: Covenant;",
		"de Cöln > de:Köln;en:Cologne;", "de Colonia > de:Köln;en:Cologne;", "de Köln > de:Köln;en:Cologne;", "de Re:publica > de:Re:publica;",
	)
}

func TestOldDumpInUTF16(t *testing.T) {
	text, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(`<?xml version="1.0" encoding="UTF-16"?>
<mediawiki xml:lang="en"><siteinfo><base>http://simple.wikipedia.org/wiki/Main_Page</base><case>case-sensitive</case></siteinfo>
<page><title>Talk:iPod</title><revision><text>[[Apple]]</text></revision></page>
<page><title>Ipod</title><redirect/><revision><text>#REDIRECT [[iPod]] [[Category:Spellings]]</text></revision></page></mediawiki>`)
	if err != nil {
		t.Fatal(err)
	}
	wantLinks(t, read, files{"old.XML": text}, "en Ipod > simple:iPod;")
}

func TestEnterpriseSnapshot(t *testing.T) {
	const article = `{"name":"Köln","url":"https://de.wikipedia.org/wiki/K%C3%B6ln","in_language":{"identifier":"de"},` +
		`"redirects":[{"name":"Cöln"}],"article_body":{"wikitext":"am [[Rhein|Strom]] [[Kategorie:Stadt]]"}}`
	var snapshot bytes.Buffer
	archive := tar.NewWriter(&snapshot)
	if err := errors.Join(archive.AddFS(fstest.MapFS{"dewiki_0.ndjson": {Data: []byte(article)}, "._junk": {}}), archive.Close()); err != nil {
		t.Fatal(err)
	}
	for name, content := range (files{"a.ndjson": article + "\n" + article, "a.json": "[\n" + article + "]", "dewiki.tar": snapshot.String()}) {
		wantLinks(t, read, files{name: content}, "de Köln > de:Köln;", "de Strom > de:Rhein;", "de Cöln > de:Köln;")
	}
	for name, content := range (files{"a.ndjson": article + article[:50], "dewiki.tar": snapshot.String()[:1100]}) {
		if err := read(t.Context(), folder(t, files{name: content}), func(Link) error { return nil }); !fault.IsInput(err) || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("%s cut short gives %v", name, err)
		}
	}
}

func TestDocuments(t *testing.T) {
	wantLinks(t, read, files{"a.jsonl": `{"text":"Über Köln\nHbf nach X","lang":"de_AT","mentions":[{"start":5,"end":13,"entity":"Q1"},{"start":19,"end":20,"entity":null}]}`},
		"de-at Köln Hbf > Q1")
}

func TestQueryLogForms(t *testing.T) {
	for _, content := range []string{
		"query,entity,count\n\"paris, tx\",007,1234\nköln,Q365,1\n",
		"Searches in May;;\r\n\r\nClicks; Search term ;Entity_ID;Owner\r\n1.234;paris,  tx;007\r\n;köln;Q365;x\r\n3;no click;\r\n0;never;Q1\r\n;;\r\n1.238;Total;\r\n",
		"id\tquery\tentity\tcount\r1\tparis, tx\t007\t1,234\r2\tköln\tQ365\t1\r",
		"query|entity|count\nparis, tx|007|1 234,00\nquery|entity|count\nköln|Q365|1,000",
	} {
		wantLinks(t, ReadQueryLog, files{"log.csv": content}, " paris, tx > 007 ×1234", " köln > Q365")
	}
	wantLinks(t, ReadQueryLog, files{"log.csv": "query,entity,lang\nköln,Q365,DE"}, "de köln > Q365")
}

func TestRefusals(t *testing.T) {
	for _, test := range []struct {
		read                   reader
		name, content, message string
	}{
		{read, "a.xml", germanHeader + page("A"), "a.xml:4: malformed XML"},
		{read, "a.xml", dump(page("caf\xe9")), "a.xml:4: malformed XML (invalid UTF-8)"},
		{read, "a.xml", "<feed><doc/></feed>", "a.xml:1: expected <mediawiki"},
		{read, "a.xml", "", "a.xml:1: expected <mediawiki"},
		{read, "a.xml", dump(), "found no links"},
		{read, "a.jsonl", `{"text":"Berlin"}`, "found no links"},
		{read, "a.jsonl", `{"text":"B","mentions":[{"start":0,"end":6,"entity":"Q64"}]}`, "a.jsonl:1: "},
		{ReadQueryLog, "a.csv", "private,Q1,3\n", "a.csv: found no header"},
		{ReadQueryLog, "a.csv", "query,entity\nprivate,\n", "found no query with an entity"},
		{ReadQueryLog, "a.csv", "query,entity,count,clicks\n", "a.csv:1: two columns give the count"},
		{ReadQueryLog, "a.csv", "query,entity\nprivate, words,Q1\n", "a.csv:2: the row has 3 cells"},
		{ReadQueryLog, "a.csv", "query,entity\n\"private,Q1\nb,Q2\n", `a.csv:2: a cell starts with "`},
		{ReadQueryLog, "a.csv", "query,entity,count\na,b,private\n", "a.csv:2: the count is not"},
		{ReadQueryLog, "a.csv", "query,entity,count\nprivate,Q1,-1\n", "a.csv:2: the count is not"},
		{ReadQueryLog, "a.csv", "query,entity,count\nprivate,Q1,0.5\n", "a.csv:2: the count is not"},
		{ReadQueryLog, "a.csv", "query,entity,count\nprivate,Q1,NaN\n", "a.csv:2: the count is not"},
		{ReadQueryLog, "a.xlsx", "PK", "cannot be read as an Excel workbook"},
	} {
		err := test.read(t.Context(), folder(t, files{test.name: test.content}), func(Link) error { return nil })
		if !fault.IsInput(err) || !strings.Contains(err.Error(), test.message) || strings.Contains(err.Error(), "private") {
			t.Errorf("%.60q: got %v, want %s", test.content, err, test.message)
		}
	}
}

func TestVisitorsErrorComesBack(t *testing.T) {
	for name, read := range map[string]reader{"a.xml": read, "a.csv": ReadQueryLog} {
		content := files{"a.xml": dump(page("A")), "a.csv": "query,entity\na,b"}[name]
		err := read(t.Context(), folder(t, files{name: content}), func(Link) error { return io.ErrShortWrite })
		if !errors.Is(err, io.ErrShortWrite) || fault.IsInput(err) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
