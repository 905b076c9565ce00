package links

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"iter"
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

// Extraction is what dumps of Wikipedia hold, and what BELA's training set was
// made of: each article is an entity, and each link is a use of one of its names.
type Extraction struct {
	graph    *graph
	ids      map[Page]string
	articles map[Page]*topic
	// byItem has the articles that name their item in Wikidata.
	byItem map[string][]Page
}

type topic struct {
	lead    string
	inLinks int
	// isEntity is set if the article should become an entity, and none stands for it yet.
	isEntity bool
}

// NewExtraction returns one of no dumps.
func NewExtraction() *Extraction {
	return &Extraction{newGraph(), map[Page]string{}, map[Page]*topic{}, map[string][]Page{}}
}

// Extract reads Wikipedia dumps with their prose. An article takes the id of the
// entity of a KB, if one is given, that has it as a sitelink, or else that of its
// Wikidata item. Otherwise it is named after its English equivalent or itself, as in de:Berlin.
func Extract(ctx context.Context, dumps, knowledgeBase []string) (*Extraction, error) {
	e := NewExtraction()
	err := textfile.WalkData(ctx, dumps, func(name string, r io.Reader) error { return readDump(ctx, name, r, true, e.adder(true)) })
	if err == nil && e.Empty() {
		err = fault.Input("found no articles in %s; give a dump such as dewiki-latest-pages-articles.xml.bz2", strings.Join(dumps, ", "))
	}
	if err == nil && len(knowledgeBase) > 0 {
		err = kb.Read(ctx, knowledgeBase, func(entity kb.Entity, _ kb.Place) error {
			for _, page := range e.articlesOn(entity) {
				e.ids[page] = entity.ID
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

// AddEntities reads a dump whose articles are to be entities.
func (e *Extraction) AddEntities(ctx context.Context, name string, r io.Reader) error {
	return readDump(ctx, name, r, false, e.adder(true))
}

// Empty reports whether no article has been read.
func (e *Extraction) Empty() bool { return len(e.articles) == 0 }

// Close removes the temporary file.
func (e *Extraction) Close() { e.graph.articles.Close() }

func (e *Extraction) adder(asEntities bool) func(article) error {
	return func(a article) error {
		// Snapshots repeat some articles, and a dump may be given both for entities and for links.
		if known := e.articles[a.Page]; known != nil || e.graph.redirects[a.Page] != (Page{}) && a.isRedirect {
			return nil
		}
		if !a.isRedirect && !a.isDisambiguation {
			e.articles[a.Page] = &topic{lead: a.lead, isEntity: asEntities}
			if a.item != "" {
				e.ids[a.Page], e.byItem[a.item] = a.item, append(e.byItem[a.item], a.Page)
			}
		}
		return e.graph.add(a)
	}
}

// articlesOn returns the articles about an entity, by edition.
func (e *Extraction) articlesOn(entity kb.Entity) []Page {
	pages := slices.Clone(e.byItem[entity.ID])
	for site, title := range entity.Sitelinks {
		if page := wikipedia.Sitelink(site, title); e.articles[page] != nil {
			pages = append(pages, page)
		}
	}
	slices.SortFunc(pages, comparePages)
	return slices.Compact(pages)
}

// Complete gives an entity of a KB the sitelinks and the description that it
// lacks, and keeps the articles about it from becoming entities of their own.
func (e *Extraction) Complete(entity *kb.Entity) {
	leads := map[string]string{}
	for _, page := range e.articlesOn(*entity) {
		t := e.articles[page]
		if t.isEntity = false; t.lead != "" {
			leads[page.Lang] = t.lead
		}
		if entity.Sitelinks == nil {
			entity.Sitelinks = map[string]string{}
		}
		entity.Sitelinks[page.Lang] = cmp.Or(entity.Sitelinks[page.Lang], page.Title)
	}
	if len(entity.Descriptions) == 0 && len(leads) > 0 {
		entity.Descriptions = leads
	}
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

// links visits every anchor, and counts the links to each article.
func (e *Extraction) links(ctx context.Context, visit func(Link) error) error {
	return e.graph.each(ctx, func(a article) error {
		for i, anchor := range a.Anchors {
			pages := e.graph.resolve(anchor.Target)
			if isTitle := i == 0; !isTitle && len(pages) > 0 && e.articles[pages[0]] != nil {
				e.articles[pages[0]].inLinks++
			}
			if err := visit(Link{Lang: a.Lang, Anchor: anchor.Text, Pages: pages, Count: 1}); err != nil {
				return err
			}
		}
		return nil
	})
}

// Documents visits the linked paragraphs that Extract read, and counts their links.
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

// Entities yields the articles, in id order. It comes after Documents or Read, which count their popularity.
func (e *Extraction) Entities() iter.Seq[kb.Entity] {
	articles, redirects := map[string][]Page{}, map[string][]Page{}
	for page, t := range e.articles {
		if _, id := e.entityAt(page); t.isEntity && id != "" {
			articles[id] = append(articles[id], page)
		}
	}
	for redirect := range e.graph.redirects {
		if _, id := e.entityAt(redirect); articles[id] != nil {
			redirects[id] = append(redirects[id], redirect)
		}
	}
	return func(yield func(kb.Entity) bool) {
		for _, id := range slices.Sorted(maps.Keys(articles)) {
			if !yield(e.entity(id, articles[id], redirects[id])) {
				return
			}
		}
	}
}

// entity joins the articles on one thing. Its description and address are from the edition that links to it most.
func (e *Extraction) entity(id string, articles, redirects []Page) kb.Entity {
	slices.SortFunc(articles, func(a, b Page) int { return cmp.Or(e.articles[b].inLinks-e.articles[a].inLinks, comparePages(a, b)) })
	entity := kb.Entity{ID: id, Labels: map[string]string{}, Aliases: map[string][]string{}, Sitelinks: map[string]string{}, URL: articles[0].URL()}
	for _, page := range articles {
		t := e.articles[page]
		if entity.Descriptions == nil && t.lead != "" {
			entity.Descriptions = map[string]string{page.Lang: t.lead}
		}
		for _, same := range e.graph.resolve(page) {
			entity.Labels[same.Lang], entity.Sitelinks[same.Lang] = wikipedia.Name(same.Title), same.Title
		}
		entity.Popularity += float64(t.inLinks)
	}
	slices.SortFunc(redirects, comparePages)
	for _, redirect := range redirects {
		entity.Aliases[redirect.Lang] = append(entity.Aliases[redirect.Lang], wikipedia.Name(redirect.Title))
	}
	return entity
}

func comparePages(a, b Page) int {
	return cmp.Or(strings.Compare(a.Lang, b.Lang), strings.Compare(a.Title, b.Title))
}
