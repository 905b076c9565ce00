package router

import (
	"bytes"
	"encoding/json"
	"errors"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Strings is a JSON list that refuses a null, which would otherwise pass for an empty string.
type Strings []string

// UnmarshalJSON implements json.Unmarshaler.
func (s *Strings) UnmarshalJSON(data []byte) error {
	var items []*string
	if err := json.Unmarshal(data, &items); err != nil || items == nil {
		return err
	}
	*s = make(Strings, len(items))
	for i, item := range items {
		if item == nil {
			return errors.New("a list of strings has a null")
		}
		(*s)[i] = *item
	}
	return nil
}

// ParseDocument reads a document's JSON. It allows fields that it does not
// know, so that records can be linked as they are stored.
func ParseDocument(data []byte) (Document, error) {
	var fields struct {
		ID       json.RawMessage
		Text     *string
		Lang     string
		Mentions []struct {
			// Data frames write whole numbers as 6.0.
			Start, End *float64
			Type       string
			Candidates Strings
		}
	}
	if err := json.Unmarshal(data, &fields); err != nil {
		return Document{}, ExplainJSON(err, `a document looks like {"id":"d1","text":"…","lang":"de"}`)
	}
	if fields.Text == nil {
		return Document{}, fault.Input(`the document has no "text"; it should look like {"id":"d1","text":"…"}`)
	}
	document := Document{Text: *fields.Text, Lang: fields.Lang}
	if len(fields.ID) > 0 && json.Unmarshal(fields.ID, &document.ID) != nil {
		if bytes.ContainsAny(fields.ID[:1], "{[tf") {
			return Document{}, fault.Input(`"id" must be a string or a number`)
		}
		document.ID = string(fields.ID)
	}
	if fields.Mentions != nil {
		document.Mentions = make([]GivenMention, len(fields.Mentions))
	}
	for i, m := range fields.Mentions {
		if m.Start == nil || m.End == nil || *m.Start != float64(int(*m.Start)) || *m.End != float64(int(*m.End)) {
			return Document{}, fault.Input(`mentions[%d] needs a "start" and an "end", as whole numbers`, i)
		}
		document.Mentions[i] = GivenMention{int(*m.Start), int(*m.End), m.Type, m.Candidates}
	}
	return document, nil
}

// ExplainJSON words a decoding error for users, who should not meet Go's type names.
func ExplainJSON(err error, remedy string) error {
	if mistyped, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		subject := "the value"
		if mistyped.Field != "" {
			subject = `"` + strings.ToLower(mistyped.Field) + `"`
		}
		return fault.Input("%s cannot be a JSON %s; %s", subject, mistyped.Value, remedy)
	}
	if malformed, ok := errors.AsType[*json.SyntaxError](err); ok {
		return fault.Input("malformed JSON at byte %d: %w; %s", malformed.Offset, err, remedy)
	}
	return fault.Input("%s; %s", strings.TrimPrefix(err.Error(), "json: "), remedy)
}
