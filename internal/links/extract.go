package links

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/internal/wikipedia"
	"github.com/linkfleet/linkfleet/router"
)

// longestDescription, in characters, is more than the encoder reads of one.
const longestDescription = 300

// Extraction is what BELA's training set was made of: each article is an
// entity, and each paragraph with a link to one is a linked document.
type Extraction struct {
	graph    *graph
	ids      map[Page]string
	articles map[Page]*topic
}

type topic struct {
	lead    string
	inLinks int
}

// Extract reads Wikipedia dumps. An article takes the id of the entity of a KB,
// if one is given, that has it as a sitelink. Otherwise it is named after its
// English equivalent or itself, as in de:Berlin.
func Extract(ctx context.Context, dumps, knowledgeBase []string) (*Extraction, error) {
	e := &Extraction{newGraph(), map[Page]string{}, map[Page]*topic{}}
	err := textfile.WalkData(ctx, dumps, func(name string, r io.Reader) error { return readDump(ctx, name, r, true, e.add) })
	if err == nil && len(e.articles) == 0 {
		err = fault.Input("found no articles in %s; give a dump such as dewiki-latest-pages-articles.xml.bz2", strings.Join(dumps, ", "))
	}
	if err == nil && len(knowledgeBase) > 0 {
		err = kb.Read(ctx, knowledgeBase, func(entity kb.Entity, _ kb.Place) error {
			for site, title := range entity.Sitelinks {
				if page := wikipedia.Sitelink(site, title); e.articles[page] != nil {
					e.ids[page] = entity.ID
				}
			}
			return nil
		})
	}
	if err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

// Close removes the temporary file.
func (e *Extraction) Close() { e.graph.close() }

func (e *Extraction) add(a article) error {
	if a.Anchors = nil; !a.isRedirect {
		t := &topic{}
		if len(a.Paragraphs) > 0 {
			t.lead = fmt.Sprintf("%.*s", longestDescription, a.Paragraphs[0].Text)
		}
		e.articles[a.Page] = t
	}
	return e.graph.add(a)
}

// entityAt returns the article that a page leads to and its id, which is "" if the dumps lack it.
func (e *Extraction) entityAt(page Page) (Page, string) {
	pages := e.graph.resolve(page)
	if len(pages) == 0 || e.articles[pages[0]] == nil {
		return Page{}, ""
	}
	named := pages[max(0, slices.IndexFunc(pages, func(p Page) bool { return p.Lang == "en" }))]
	return pages[0], cmp.Or(e.ids[pages[0]], e.ids[named], named.Lang+":"+named.Title)
}

// Documents visits the linked paragraphs. It counts their links, so it comes before Entities.
func (e *Extraction) Documents(ctx context.Context, visit func(corpus.Document) error) error {
	return e.graph.each(ctx, func(a article) error {
		for i, p := range a.Paragraphs {
			d := corpus.Document{Document: router.Document{ID: fmt.Sprintf("%s:%s#%d", a.Page.Lang, a.Page.Title, i+1), Lang: a.Lang, Text: p.Text}}
			for _, link := range p.Links {
				if page, id := e.entityAt(link.Target); id != "" && link.End-link.Start <= maxAnchor {
					e.articles[page].inLinks++
					d.Mentions, d.Entities = append(d.Mentions, router.GivenMention{Start: link.Start, End: link.End}), append(d.Entities, id)
				}
			}
			if len(d.Mentions) > 0 {
				if err := visit(d); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// Entities returns the articles, in id order. A description is the first
// paragraph in the language that links to the entity most.
func (e *Extraction) Entities() []kb.Entity {
	entities := map[string]*kb.Entity{}
	byLinks := func(a, b Page) int { return cmp.Or(e.articles[b].inLinks-e.articles[a].inLinks, comparePages(a, b)) }
	for _, page := range slices.SortedFunc(maps.Keys(e.articles), byLinks) {
		_, id := e.entityAt(page)
		if entities[id] == nil {
			entities[id] = &kb.Entity{ID: id, Labels: map[string]string{}, Aliases: map[string][]string{}, Sitelinks: map[string]string{}}
		}
		entity, t := entities[id], e.articles[page]
		if entity.Descriptions == nil && t.lead != "" {
			entity.Descriptions = map[string]string{page.Lang: t.lead}
		}
		for _, same := range e.graph.resolve(page) {
			entity.Labels[same.Lang], entity.Sitelinks[same.Lang] = wikipedia.Name(same.Title), same.Title
		}
		entity.Popularity += float64(t.inLinks)
	}
	for _, redirect := range slices.SortedFunc(maps.Keys(e.graph.redirects), comparePages) {
		if _, id := e.entityAt(redirect); id != "" {
			entities[id].Aliases[redirect.Lang] = append(entities[id].Aliases[redirect.Lang], wikipedia.Name(redirect.Title))
		}
	}
	var sorted []kb.Entity
	for _, id := range slices.Sorted(maps.Keys(entities)) {
		sorted = append(sorted, *entities[id])
	}
	return sorted
}

func comparePages(a, b Page) int {
	return cmp.Or(strings.Compare(a.Lang, b.Lang), strings.Compare(a.Title, b.Title))
}
