package corpus

import (
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/internal/fault"
)

var forms = []string{
	`{"id":"7","text":"Å ist kälter als New York","mentions":[{"start":17.0,"end":25,"entity":"Q60"},{"start":0,"end":1,"entity":null}]}`,
	`{"document_id":7,"original_text":"Å ist kälter als New York","gt_entities":[[0,0,"Q60","wiki",17,8],[0,0,null,"wiki",0,1]]}`,
	`{"data_example_id":"7","text":["Å","ist","kälter","als","New","York"],"gt_entities":[[4,2,"Q60","wiki"],[0,1,null,"wiki"]]}`,
	`{"id":7,"text":"Å ist kälter als New York","labels":[{"start_char":17,"end_char":25,"entity_reference":"http://www.wikidata.org/entity/Q60"},{"start_char":0,"end_char":1,"entity_reference":"NIL"}]}`,
	`{"id":7,"text":"Å ist kälter als New York","evaluation_span":[0,25],"labels":[{"id":0,"span":[17,25],"entity_id":"Q60","parent":null},` +
		`{"id":1,"span":[21,25],"entity_id":"Q42462","parent":0},{"id":2,"span":[0,1],"entity_id":"Unknown1"},{"id":3,"span":[6,12],"entity_id":"Q1","optional":true}]}`,
}

func TestEveryFormGivesTheSameDocument(t *testing.T) {
	for _, line := range forms {
		d, err := parseLine([]byte(line))
		if entity, _ := d.At(19, 27); err != nil || d.ID != "7" || entity != "Q60" || d.Text[19:27] != "New York" || d.Links() != 1 || d.Mentions[0].End != 2 {
			t.Errorf("%s gives %+v and error %v", line, d, err)
		}
	}
}

func TestBadLinesAreNamed(t *testing.T) {
	for line, want := range map[string]string{
		`{"original_text":"Oslo","gt_entities":[[0,0,"Q1","wiki"]]}`:                               "gt_entities[0] has no offset",
		`{"original_text":"Oslo","gt_entities":[[0,0,"Q1","wiki",2,9]]}`:                           "outside the text",
		`{"text":["Oslo"],"gt_entities":[[1,1,"Q1","wiki"]]}`:                                      "gt_entities[0] has no offset",
		`{"text":"Oslo","labels":[{"span":[0],"entity_id":"Q1"}]}`:                                 "labels[0] has no start and end",
		`{"text":"Oslo","labels":[{"span":[0,4],"entity_id":"http://dbpedia.org/resource/Oslo"}]}`: "by a title",
		`{"gt_entities":[]}`: "has no text",
		`{"text":"Oslo","mentions":[{"start":0,"end":4,"entity":585}]}`: "an id in quotes",
	} {
		if _, err := Parse("gold.jsonl", strings.NewReader("\n"+line)); !fault.IsInput(err) || !strings.HasPrefix(err.Error(), "gold.jsonl:2: ") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: error %v, want %q", line, err, want)
		}
	}
}

func TestNamesAsASpreadsheetQuotesThem(t *testing.T) {
	set, err := ParseNames("de.tsv", strings.NewReader("\"Köln\"\t\"Q365\"\n\n\"Weird Al\" Yankovic \t Q8349\tmore\n"))
	if got := strings.Join(append(set.Names, set.Entities...), "|"); err != nil || set.Lang != "de" || got != `Köln|"Weird Al" Yankovic|Q365|Q8349` {
		t.Errorf("got %s in %q, and error %v", got, set.Lang, err)
	}
}

func FuzzParseLine(f *testing.F) {
	for _, line := range forms {
		f.Add(line)
	}
	f.Fuzz(func(t *testing.T, line string) {
		d, err := parseLine([]byte(line))
		if err != nil && !fault.IsInput(err) || len(d.Mentions) != len(d.Entities) {
			t.Errorf("got %+v and error %v", d, err)
		}
	})
}
