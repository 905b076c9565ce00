package kb

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/fault"
)

func claim(target, rank string) string {
	return fmt.Sprintf(`{"mainsnak":{"snaktype":"value","datavalue":{"value":{"entity-type":"item","numeric-id":%s}}},`+
		`"qualifiers":{"P31":[{"datavalue":{"value":{"id":"Q4167410"}}}]},"rank":%q}`, target[1:], rank)
}

// wikidataItem has an English label and one statement.
func wikidataItem(id, label, property, target string, sites ...string) string {
	for i, site := range sites {
		sites[i] = fmt.Sprintf(`%q:{"title":%q}`, site, label)
	}
	return fmt.Sprintf(`{"type":"item","id":%q,"labels":{"en":{"language":"en","value":%q}},"aliases":[],"claims":{%q:[%s]},"sitelinks":{%s}}`,
		id, label, property, claim(target, "normal"), strings.Join(sites, ","))
}

var cologne = `{"type":"item","id":"Q365","labels":{"de":{"language":"de","value":"K\u00f6ln"},"zh-hant":{"language":"zh-hant","value":"科隆"},"tokipona":{"value":"x"}},` +
	`"descriptions":{"de":{"value":"Stadt"},"en":{"value":"city"},"fr":{"value":"ville"}},"aliases":{"de":[{"value":"Cöln"},{"value":"a|b"}]},` +
	`"claims":{"P17":[` + claim("Q183", "normal") + `],"P31":[` + claim("Q515", "preferred") + `,` + claim("Q5", "deprecated") + `,{"mainsnak":{"snaktype":"novalue"}}]},` +
	`"sitelinks":{"dewiki":{"title":"Köln","badges":[]},"frwiki":{"title":"Cologne (ville)"},"zh_yuewiki":{"title":"古龍"},"commonswiki":{"title":"Köln"},"enwikivoyage":{"title":"Cologne"}}}`

var wikidataItems = []string{
	cologne,
	wikidataItem("Q1", "Cologne", "P31", "Q4167410", "enwiki"),
	wikidataItem("Q2", "Category:Cologne", "P31", "Q999", "enwiki"),
	`{"type":"property","id":"P31","labels":{"en":{"language":"en","value":"instance of"}}}`,
	`{"type":"item","id":"Q3","labels":{},"claims":[]}`,
	wikidataItem("Q4", "Ada", "P31", "Q5", "enwiki"),
	wikidataItem("Q6", "A paper", "P31", "Q13442814"),
	wikidataItem("Q515", "city", "P279", "Q486972"),
	wikidataItem("Q486972", "settlement", "P279", "Q515"),
}

var wikidataDump = "[\n" + strings.Join(wikidataItems, ",\n") + "\n]\n"

func TestWikidataInEveryLayout(t *testing.T) {
	want := Entity{
		ID: "Q365", Labels: texts{"de": "Köln", "fr": "Cologne", "zh-hant": "科隆"}, Aliases: lists{"de": {"Cöln", "a|b"}}, Descriptions: texts{"en": "city"},
		Sitelinks: texts{"de": "Köln", "fr": "Cologne (ville)", "zh-yue": "古龍"}, Popularity: 3, Types: []string{"Q515"}, URL: "http://www.wikidata.org/entity/Q365",
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, []byte(wikidataDump), "", "  "); err != nil {
		t.Fatal(err)
	}
	var answered []string
	for i, item := range wikidataItems {
		answered = append(answered, fmt.Sprintf(`"%d":%s`, i, item))
	}
	for layout, content := range map[string]string{
		"dump": wikidataDump, "its head": strings.TrimSuffix(wikidataDump, "\n]\n") + ",\n", "lines": strings.Join(wikidataItems, "\r\n"),
		"indented": indented.String(), "one line": strings.ReplaceAll(wikidataDump, "\n", ""),
		"API": `{"entities":{` + strings.Join(answered, ",") + `},"success":1}`,
	} {
		got, _, err := parse(t.Context(), "dump.json", content)
		if err != nil || len(got) != 5 {
			t.Fatalf("%s: %v, %v", layout, got, err)
		}
		if diff := cmp.Diff(want, got[0]); diff != "" {
			t.Errorf("%s: %s", layout, diff)
		}
	}
}

func TestWikidataFilters(t *testing.T) {
	for want, filter := range map[string]WikidataFilter{
		"Q365 Q4":              {MinSitelinks: 1},
		"Q365":                 {Classes: []string{"Q486972"}, MinSitelinks: 1},
		"Q365 Q6":              {Classes: []string{"Q515", "q13442814"}},
		"Q4 Q515 Q486972":      {ExcludeClasses: []string{"Q13442814", "Q486972"}},
		"Q365 map[zh-hant:科隆]": {Languages: []string{"ZH"}},
	} {
		entities, _, err := Options{Wikidata: filter}.parse(t.Context(), "dump.json", wikidataDump)
		var got []string
		for _, e := range entities {
			if got = append(got, e.ID); filter.Languages != nil {
				got = append(got, fmt.Sprint(e.Labels))
			}
		}
		if strings.Join(got, " ") != want || err != nil {
			t.Errorf("%+v keeps %v, want %s: %v", filter, got, want, err)
		}
	}
}

func TestWikidataRefusals(t *testing.T) {
	for _, test := range []struct {
		filter        WikidataFilter
		content, want string
	}{
		{WikidataFilter{}, wikidataDump[:len(cologne)+40], "kb:3: malformed JSON"},
		{WikidataFilter{MinSitelinks: 1}, wikidataDump[:len(cologne)+40], "kb:3: malformed JSON"},
		{WikidataFilter{}, cologne + "\n" + cologne + cologne, "kb:2: expected one Wikidata item"},
		{WikidataFilter{}, cologne + "\n" + strings.Repeat("x", 66<<20), "kb:2: the entity is larger"},
		{WikidataFilter{MinSitelinks: 9}, wikidataDump, "no item of Wikidata is kept"},
		{WikidataFilter{Classes: []string{"human"}}, wikidataDump, `"human" is not a Wikidata class`},
		{WikidataFilter{Languages: []string{"German"}}, wikidataDump, `"German" is not a language code`},
		{WikidataFilter{MinSitelinks: 1}, good, "the knowledge base has no Wikidata dump"},
	} {
		if _, _, err := (Options{Wikidata: test.filter}).parse(t.Context(), "kb", test.content); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), test.want) {
			t.Errorf("got %v, want %s", err, test.want)
		}
	}
}

func TestWikidataKeepsOrderAndLinesAcrossChunks(t *testing.T) {
	var dump strings.Builder
	var want []int
	for line := 1; dump.Len() < 4*chunkBytes; line++ {
		padding := strings.Repeat(" ", line%7*line%2000)
		if line == 50 {
			padding = strings.Repeat(" ", 2*chunkBytes)
		}
		fmt.Fprintln(&dump, wikidataItem(fmt.Sprint("Q", line), "A", "P31", "Q5"), padding)
		want = append(want, line)
	}
	entities, lines, err := parse(t.Context(), "kb", dump.String())
	if err != nil || !slices.Equal(lines, want) || slices.ContainsFunc(lines, func(line int) bool { return entities[line-1].ID != fmt.Sprint("Q", line) }) {
		t.Errorf("read %d of %d items: %v", len(lines), len(want), err)
	}
}

// BenchmarkWikidata reads items that are mostly statements, as real ones are.
func BenchmarkWikidata(b *testing.B) {
	item := strings.Replace(cologne, `"P17":[`, `"P17":[`+strings.Repeat(claim("Q183", "normal")+",", 80), 1)
	dump := strings.Repeat(item+"\n", 2000)
	b.SetBytes(int64(len(dump)))
	for b.Loop() {
		k, _ := newReader(b.Context(), Options{}, func(Entity, Place) error { return nil })
		if err := k.readFile("dump.json", strings.NewReader(dump)); err != nil {
			b.Fatal(err)
		}
	}
}
