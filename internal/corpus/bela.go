package corpus

import (
	"cmp"
	"encoding/json"
	"strings"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

const belaRemedy = `BELA's documents look like {"original_text":"Oslo is cold","gt_entities":[[0,0,"Q585","wiki",0,4]]}`

// parseBELA reads a line of the data sets that were released with BELA. For any other line, entities is nil.
func parseBELA(line []byte) (d router.Document, entities []string, err error) {
	var fields struct {
		DocumentID json.RawMessage `json:"document_id"`
		ExampleID  json.RawMessage `json:"data_example_id"`
		Lang       string
		Original   *string `json:"original_text"`
		// Words are the text in the older form, whose offsets count them.
		Words  json.RawMessage `json:"text"`
		Tuples [][]any         `json:"gt_entities"`
	}
	err = json.Unmarshal(line, &fields)
	if fields.Tuples == nil {
		return d, nil, nil
	} else if err != nil {
		return d, nil, router.ExplainJSON(err, belaRemedy)
	}
	d = router.Document{ID: strings.Trim(cmp.Or(string(fields.DocumentID), string(fields.ExampleID)), `"`), Lang: fields.Lang}
	var words []string
	if fields.Original != nil {
		d.Text = *fields.Original
	} else if err := json.Unmarshal(fields.Words, &words); err == nil {
		d.Text = strings.Join(words, " ")
	} else {
		return d, nil, fault.Input("the document has no text; %s", belaRemedy)
	}
	starts := []int{0}
	for i, word := range words {
		starts = append(starts, starts[i]+utf8.RuneCountInString(word)+1)
	}

	entities = make([]string, len(fields.Tuples))
	for i, tuple := range fields.Tuples {
		tuple = append(tuple, make([]any, 6)...)
		at := tuple[4:]
		if fields.Original == nil {
			at = tuple
		}
		offset, hasOffset := at[0].(float64)
		length, hasLength := at[1].(float64)
		entities[i], _ = tuple[2].(string)
		m := router.GivenMention{Start: int(offset), End: int(offset + length)}
		if !hasOffset || !hasLength || fields.Original == nil && (m.Start < 0 || m.End < m.Start || m.End > len(words)) {
			return d, nil, fault.Input("gt_entities[%d] has no offset and length within the text; %s", i, belaRemedy)
		}
		if fields.Original == nil {
			m.Start, m.End = starts[m.Start], starts[m.End]-1
		}
		d.Mentions = append(d.Mentions, m)
	}
	return d, entities, nil
}
