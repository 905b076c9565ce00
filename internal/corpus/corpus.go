// Package corpus reads labelled documents, for training, evaluation and link counts.
package corpus

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"slices"

	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/router"
)

// Document is a text and its marked names. Its given mentions have byte
// offsets, and are ordered by start.
type Document struct {
	router.Document
	// Entities has the right entity of each mention, or "" if it has none in the KB.
	Entities []string

	leeway *leeway
}

// Set is the documents of one file.
type Set struct {
	Name      string
	Documents []Document
}

// ReadAll parses each file at some locations, with Parse or ParseNames.
func ReadAll[S any](ctx context.Context, locations []string, parse func(string, io.Reader) (S, error)) (sets []S, err error) {
	err = textfile.Walk(ctx, locations, func(name string, r io.Reader) error {
		set, err := parse(name, r)
		sets = append(sets, set)
		return err
	})
	return sets, err
}

// Parse loads a JSON Lines file.
func Parse(name string, r io.Reader) (Set, error) {
	set := Set{Name: name}
	err := Each(name, r, func(d Document) error {
		set.Documents = append(set.Documents, d)
		return nil
	})
	return set, err
}

// Each streams the documents of one file.
func Each(name string, r io.Reader, visit func(Document) error) error {
	return textfile.Lines(name, r, func(number int, line []byte) error {
		if len(bytes.TrimSpace(line)) == 0 {
			return nil
		}
		document, err := parseLine(line)
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
		return visit(document)
	})
}

func parseLine(line []byte) (Document, error) {
	document, entities, err := parseBELA(line)
	if err == nil && entities == nil {
		document, entities, err = parseOwn(line)
	}
	written := Document{Document: document, Entities: entities}
	if err == nil && document.Mentions == nil && entities == nil {
		err = addELEVANT(&written, line)
	}
	if err != nil {
		return Document{}, err
	}
	given, err := written.GivenInBytes(router.CodePoints)
	if err != nil {
		return Document{}, err
	}
	order := make([]int, len(given))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(given[a].Start, given[b].Start) })
	labelled := Document{Document: document, Entities: make([]string, len(given)), leeway: written.leeway}
	labelled.Mentions = make([]router.GivenMention, len(given))
	for i, from := range order {
		labelled.Mentions[i], labelled.Entities[i] = given[from], written.Entities[from]
	}
	return labelled, nil
}

func parseOwn(line []byte) (d router.Document, entities []string, err error) {
	if d, err = router.ParseDocument(line); err != nil {
		return d, nil, err
	}
	var labels struct{ Mentions []struct{ Entity string } }
	if err := json.Unmarshal(line, &labels); err != nil {
		return d, nil, router.ExplainJSON(err, `an entity is an id in quotes, or null`)
	}
	for _, m := range labels.Mentions {
		entities = append(entities, m.Entity)
	}
	return d, entities, nil
}

// MarshalJSON writes the form that Parse reads.
func (d Document) MarshalJSON() ([]byte, error) {
	type mention struct {
		Start  int    `json:"start"`
		End    int    `json:"end"`
		Entity string `json:"entity,omitempty"`
	}
	ruler, mentions := router.NewRuler(d.Text, router.CodePoints), make([]mention, len(d.Mentions))
	for i, m := range d.Mentions {
		mentions[i] = mention{ruler.Offset(m.Start), ruler.Offset(m.End), d.Entities[i]}
	}
	return json.Marshal(map[string]any{"id": d.ID, "lang": d.Lang, "text": d.Text, "mentions": mentions})
}

// Unmarked is the document as a user would send it to have its names found.
func (d Document) Unmarked() router.Document {
	d.Mentions = nil
	return d.Document
}

// At reports whether a span is marked, and with which entity.
func (d Document) At(start, end int) (entity string, marked bool) {
	first, _ := slices.BinarySearchFunc(d.Mentions, start, func(m router.GivenMention, start int) int { return cmp.Compare(m.Start, start) })
	for i := first; i < len(d.Mentions) && d.Mentions[i].Start == start; i++ {
		if d.Mentions[i].End == end {
			return d.Entities[i], true
		}
	}
	return "", false
}

// Links counts the mentions that have an entity.
func (d Document) Links() (linked int) {
	for _, entity := range d.Entities {
		if entity != "" {
			linked++
		}
	}
	return linked
}

// Links counts the mentions that have an entity, and all of them.
func (s Set) Links() (linked, all int) {
	for _, d := range s.Documents {
		linked, all = linked+d.Links(), all+len(d.Entities)
	}
	return linked, all
}
