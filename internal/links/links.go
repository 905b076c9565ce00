// Package links reads evidence of which entity people mean by a name: linked
// documents, Wikipedia dumps and search logs.
package links

import (
	"cmp"
	"context"
	"io"
	"strings"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// maxAnchor is in bytes. A longer text is a sentence, not a name.
const maxAnchor = 1 << 10

// Link says that a text meant one thing, Count times. The same link may come again.
type Link struct {
	// Lang is the language of Anchor, in lower case, or "" if it is not known.
	Lang, Anchor string
	// Entity is set unless the link comes from a dump.
	Entity string
	// Pages are a dump's target after redirects, and then the same article in other editions.
	Pages []Page
	Count int
}

// Page is a Wikipedia article.
type Page = wikipedia.Page

// Read calls visit with each link of the documents (JSON Lines) and Wikipedia
// dumps at locations, and of the dumps read before, and fails if there is none.
// The links of dumps come last, since any part of a dump may redirect the links of another.
func (e *Extraction) Read(ctx context.Context, locations []string, visit func(Link) error) error {
	out := sink{visit: visit}
	err := textfile.WalkData(ctx, locations, func(name string, r io.Reader) error {
		start, r, err := textfile.Peek(r)
		switch {
		case err != nil:
			return err
		// The parts of a large dump end in .xml-p1p41242 and the like.
		case wikipedia.FormatOf(start) != wikipedia.NotADump || strings.HasPrefix(textfile.Ext(name), ".xml"):
			return readDump(ctx, name, r, false, e.adder(false))
		}
		return corpus.Each(name, r, out.addDocument)
	})
	if err == nil {
		err = e.links(ctx, out.add)
	}
	if err == nil && out.added == 0 {
		return fault.Input("found no links in %s; give documents whose mentions have an entity, or a dump of Wikipedia", cmp.Or(strings.Join(locations, ", "), "the dumps"))
	}
	return err
}

// sink passes on the links that can be of use, in one form.
type sink struct {
	visit func(Link) error
	added int
}

func (s *sink) add(link Link) error {
	link.Anchor = strings.Join(strings.Fields(link.Anchor), " ")
	if link.Anchor == "" || len(link.Anchor) > maxAnchor || link.Count == 0 || link.Entity == "" && len(link.Pages) == 0 {
		return nil
	}
	link.Lang = strings.ReplaceAll(strings.ToLower(link.Lang), "_", "-")
	s.added++
	return s.visit(link)
}

func (s *sink) addDocument(d corpus.Document) error {
	for i, m := range d.Mentions {
		if err := s.add(Link{Lang: d.Lang, Anchor: d.Text[m.Start:m.End], Entity: d.Entities[i], Count: 1}); err != nil {
			return err
		}
	}
	return nil
}
