package kb

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
)

type (
	texts = map[string]string
	lists = map[string][]string
)

// parse reads one file's content, and returns its entities and their lines.
func parse(ctx context.Context, name, content string) ([]Entity, []int, error) {
	return Options{}.parse(ctx, name, content)
}

func (o Options) parse(ctx context.Context, name, content string) (entities []Entity, lines []int, err error) {
	k, err := newReader(ctx, o, func(e Entity, at Place) error {
		entities, lines = append(entities, e), append(lines, at.Line)
		return nil
	})
	if err != nil {
		return nil, nil, err
	}
	defer k.wikidata.close()
	if err = k.readFile(name, strings.NewReader(content)); err == nil && k.found > 0 {
		err = k.finish()
	}
	return entities, lines, err
}

func folder(t *testing.T, files texts) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Every one of these files holds the two entities of TestForms.
var forms = []struct {
	name, content string
	lines         []int
}{
	{"lines.jsonl", `{"id":"007","labels":{"en":"Bond","de":"James Bond"},"aliases":{"en":["Agent, 007","JB"]},"descriptions":{"en":"a \"spy\""},"popularity":1234.5}

{"id":"2","labels":{"mul":"東京"},"aliases":{},"descriptions":null,"popularity":0}`, []int{1, 3}},
	{"array.txt", `[
  {
    "ID": "007", "Label": " Bond ", "label_de": "James Bond", "aliases": ["Agent, 007", "JB", "", "JB"],
    "description": "a \"spy\"", "popularity": "1234.5", "born": {"year": [1953]}, "lang": "EN"
  },
  {"id": 2, "name": "東京"}
]`, []int{2, 6}},
	{"clean.csv", `id,label,description,aliases,lang,popularity
007,Bond,"a ""spy""","Agent, 007|JB",en,1234.5
2,東京,,,,
007,James Bond,,,de,
`, []int{2, 3}},
	{"excel.csv", "sep=;\r\nOur entities;;\r\n\r\n Lang ;ID;Label;Aliases;Description;Popularity;Owner;;\r\n;;;;;;\r\n" +
		"en;007;Bond;Agent, 007 | JB;\"a \"\"spy\"\"\";1.234,5;M;;\r\nDE;007;James Bond;;;1 234,5\r\n;2;東京\r\n;;;;\r\n", []int{6, 8}},
	{"wide.tsv", "\tid\tlabel (en)\tlabels.de\tlabel\talias_en\taliases_en\tdescription@en\tpopularity\r" +
		"0\t007\tBond\tJames Bond\t\tAgent, 007\tJB\ta \"spy\"\t1,234.5\r1\t2\t\t\t東京\r", []int{2, 3}},
	{"joined", `id, label, lang, alias 1, alias 2, description, popularity
007, Bond, en, "Agent, 007
JB", JB, "a ""spy""", "1,234.5"
id, label, lang, alias 1, alias 2, description, popularity
007, James Bond, de
2, 東京`, []int{2, 6}},
}

func TestForms(t *testing.T) {
	want := []Entity{
		{
			ID: "007", Labels: texts{"en": "Bond", "de": "James Bond"}, Aliases: lists{"en": {"Agent, 007", "JB"}},
			Descriptions: texts{"en": `a "spy"`}, Popularity: 1234.5,
		},
		{ID: "2", Labels: texts{"mul": "東京"}},
	}
	for _, form := range forms {
		got, lines, err := parse(t.Context(), form.name, form.content)
		slices.SortFunc(got, func(a, b Entity) int { return strings.Compare(a.ID, b.ID) }) // An entity comes at its last row.
		slices.Sort(lines)
		if diff := cmp.Diff(want, got) + cmp.Diff(form.lines, lines); diff != "" || err != nil {
			t.Errorf("%s: %v %s", form.name, err, diff)
		}
	}
}

func TestOptionalFields(t *testing.T) {
	want := []Entity{{ID: "a", Aliases: lists{"zh-hant": {"臺北"}}, Sitelinks: texts{"en": "Taipei"}, Types: []string{"city", "capital"}, URL: "urn:a"}}
	for _, content := range []string{
		`{"id":"a","aliases":{"zh_Hant":["臺北"]},"sitelinks":{"en":"Taipei"},"types":["city","capital"],"url":"urn:a"}`,
		"id,aliases,lang,sitelink_en,types,url\na,臺北,zh-Hant,Taipei,city|capital,urn:a",
	} {
		got, _, err := parse(t.Context(), "kb", content)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v %s", content, err, diff)
		}
	}
}

const good = `{"id":"a","label":"A"}` + "\n"

// Each file is refused with a message that starts as given, after the file's name.
var refused = []struct{ content, message string }{
	{good + `{"id":"b","label":"B"` + "\n" + good, ":2: malformed JSON"},
	{good + "\n\nnonsense\n", ":4: malformed JSON"},
	{good + `{"id":"b","lab`, ":2: malformed JSON"},
	{"[" + good, ":2: malformed JSON"},
	{good + `"b"`, ":2: expected an entity"},
	{`[["a","A"]]`, ":1: expected an entity"},
	{good + "{\"id\":\"b\",\"label\":\"caf\xe9\"}", ":2: invalid UTF-8"},
	{`{"label":"A"}`, ":1: the entity has no id"},
	{`{"id":"a","labels":{"en":" "}}`, `:1: entity "a" has no name`},
	{`{"id":"a","labels":{"en":"A","en":"B"}}`, `:1: "en" is given twice`},
	{`{"id":"a","labels":{"en":{"value":"A"}}}`, `:1: "labels/en" has the wrong form`},
	{`[{"id":"a","labels":["A"]}]`, `:1: "labels" has the wrong form`},
	{`{"id":"a","lables":{"en":"A"}}`, `:1: "lables" looks like a misspelling of "labels"`},
	{`{"id":"a","labels":{"English":"A"}}`, `:1: "English" is not a language code`},
	{`{"id":"a","label":"A","popularity":-1}`, `:1: popularity "-1" is not`},
	{`{"id":"a","label":"A","popularity":1e999}`, `:1: popularity "1e999" is not`},
	{"a,A\nb,B\n", ": found no header"},
	{"id,label,aliasses\n", `:1: "aliasses" looks like a misspelling of "aliases"`},
	{"id,label,name\n", ":1: two columns give the label"},
	{"id,label,\na,Paris, Texas\n", ":2: the row has 3 cells but the header has 2"},
	{"id,label\na,A\n,B\n", ":3: the row has no id"},
	{"id,label\na,A\nTotal: 1\n", `:3: entity "Total: 1" has no name`},
	{"id,label\na,A\nb,B\na,C\n", `:4: id "a" is also on line 2: one id has two values for label`},
	{"id\tlabel\na\t\"Heroes\nb\tB\n", `:2: a cell starts with "`},
	{"id,label,description\na,5\" disk,\"old\nb,B,new\n", `:2: a cell starts with "`},
	{"id,label\na,caf\xe9\n", ":2: invalid UTF-8"},
	{"id,label,aliases\na,A,['B']\n", `:2: aliases "['B']" is a list in brackets`},
	{"id;label;popularity\na;A;1.234\n", `:2: popularity "1.234" could be`},
	{"id,label,popularity\na,A,\"1,234\"\n", `:2: popularity "1,234" could be`},
	{"id,label\n4.00638E+12,A\n", `:2: id "4.00638E+12" is a long number`},
	{"id,label\na,#REF!\n", `:2: label is #REF!`},
	{"id,label,popularity\na,A,NaN\n", `:2: popularity "NaN" is not`},
}

func wantRefusal(t *testing.T, content, message string) {
	t.Helper()
	if _, _, err := parse(t.Context(), "kb", content); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), "kb"+message) {
		t.Errorf("%.80q: got %v, want %s", content, err, message)
	}
}

func TestRefusals(t *testing.T) {
	for _, test := range refused {
		wantRefusal(t, test.content, test.message)
	}
}

func TestLimits(t *testing.T) {
	wantRefusal(t, "id,label\na,"+strings.Repeat("x", maxName+1), `:2: label "xxx`)
	wantRefusal(t, "id,aliases\na,"+strings.Repeat("x|", maxValues), ":2: the entity has more than")
	wantRefusal(t, `{"aliases":[`+strings.Repeat(`"x",`, maxValues+1), ":1: the entity has more than")
	wantRefusal(t, `{"other":"`+strings.Repeat("x", 65<<20), ":1: the entity is larger than 64 MiB")
	wantRefusal(t, `{"other":`+strings.Repeat("[", 1<<20), ":1: malformed JSON: exceeded max depth")
}

func TestColumnSettlesAnAmbiguousNumber(t *testing.T) {
	for other, want := range map[string]float64{"1.234.567": 12345, "0,5": 12345, "0.5": 12.345, "1,234,567": 12.345} {
		got, _, err := parse(t.Context(), "kb", "id\tlabel\tpopularity\na\tA\t12.345\nb\tB\t"+other)
		if err != nil || got[0].Popularity != want {
			t.Errorf("beside %s: %v, %v", other, got, err)
		}
	}
}

func TestReadFolder(t *testing.T) {
	dir := folder(t, texts{
		"README.md": "# Data", "LICENSE": "Terms", "_SUCCESS": "", "~$b.xlsx": "lock",
		"a.jsonl": good, "empty.csv": "id,label\n", "license.csv": "Licences\nid,label,steward\nmit,MIT,none\n",
	})
	log, err := os.Create(filepath.Join(t.TempDir(), "log"))
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	err = Read(progress.To(t.Context(), log), []string{dir}, func(e Entity, at Place) error {
		_, err := io.WriteString(log, e.ID+" at "+at.String()+"\n")
		return err
	})
	got, _ := os.ReadFile(log.Name())
	want := `Skipping LICENSE: not a data file
Skipping README.md: not a data file
Skipping _SUCCESS: not a data file
a at a.jsonl:1
empty.csv holds no entities
license.csv:2: taking this line as the header, and the 1 above it as a title
license.csv:2: ignoring "steward", which is not a field of an entity; --column can map it to one
mit at license.csv:3
Skipping ~$b.xlsx: not a data file
`
	if diff := cmp.Diff(want, strings.ReplaceAll(string(got), dir+"/", "")); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func TestReadFails(t *testing.T) {
	for want, files := range map[string]texts{
		"the knowledge base is empty":         {"README": "Soon", "a.json": "[]", "b.csv": "\n"},
		"save it as .xlsx":                    {"a.jsonl": good, "b.ods": "PK"},
		"cannot be read as an Excel workbook": {"b.xlsx": "PK"},
		"cannot be read as Parquet":           {"b.parquet": "PAR1"},
		"only Turtle and N-Triples":           {"b.rdf": "<?xml version='1.0'?><rdf:RDF/>"},
		"`linkfleet wikipedia`":               {"b.xml": "<mediawiki>"},
		"found no header":                     {"a.jsonl": good, "cities.txt": "Berlin"},
	} {
		err := Read(t.Context(), []string{folder(t, files)}, func(Entity, Place) error { return nil })
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	for _, form := range forms {
		err := Read(t.Context(), []string{folder(t, texts{form.name: form.content})}, func(Entity, Place) error { return io.ErrShortWrite })
		if !errors.Is(err, io.ErrShortWrite) || fault.IsInput(err) {
			t.Errorf("%s: the visitor's error came back as %v", form.name, err)
		}
	}
}

func TestExamplesHaveDistinctIDs(t *testing.T) {
	seen := map[string]bool{}
	err := Read(t.Context(), []string{"../../examples/kb"}, func(e Entity, at Place) error {
		if seen[e.ID] {
			t.Errorf("%s: %s again", at, e.ID)
		}
		seen[e.ID] = true
		return nil
	})
	if err != nil {
		t.Error(err)
	}
}

// Any file is either refused as bad input, or gives named entities that survive
// being written as JSON Lines and read again.
func FuzzRead(f *testing.F) {
	for _, form := range forms {
		f.Add(form.content)
	}
	for _, test := range refused {
		f.Add(test.content)
	}
	for _, content := range []string{wikidataDump, vocabulary} {
		f.Add(content)
	}
	f.Fuzz(func(t *testing.T, content string) {
		entities, _, err := parse(t.Context(), "kb", content)
		if err != nil && !fault.IsInput(err) {
			t.Fatal(err)
		}
		var written bytes.Buffer
		for _, e := range entities {
			if err := json.NewEncoder(&written).Encode(e); err != nil || e.ID == "" || e.Label() == "" {
				t.Fatal(e, err)
			}
		}
		again, _, err := parse(t.Context(), "kb.jsonl", written.String())
		if diff := cmp.Diff(entities, again); diff != "" || err != nil {
			t.Error(err, diff)
		}
	})
}
