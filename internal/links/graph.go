package links

import (
	"context"
	"strings"

	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/spill"
)

// maxRedirects ends a loop. Real chains have two or three steps.
const maxRedirects = 16

// graph holds the articles of dumps until all their redirects are known. Anchors
// wait in a temporary file, since decompressing a dump twice would take far longer.
type graph struct {
	redirects   map[Page]Page
	equivalents map[Page][]Page
	// prefixed are the pages whose title could be taken for another namespace's.
	prefixed map[Page]bool

	articles spill.List[article]
}

func newGraph() *graph {
	return &graph{redirects: map[Page]Page{}, equivalents: map[Page][]Page{}, prefixed: map[Page]bool{}}
}

func (g *graph) add(a article) error {
	if a.isRedirect {
		g.redirects[a.Page] = detach(a.redirect)
	}
	for _, page := range a.equivalents {
		g.equivalents[a.Page] = append(g.equivalents[a.Page], detach(page))
	}
	if hasPrefix(a.Page.Title) {
		g.prefixed[a.Page] = true
	}
	return g.articles.Add(a)
}

// detach keeps a title from holding the whole text that it was cut from in memory.
func detach(p Page) Page { return Page{Lang: p.Lang, Title: strings.Clone(p.Title)} }

// hasPrefix tells "WP:NPOV" and "doi:10.1000/1" from "Alien: Covenant". A dump
// lists neither the aliases of its namespaces nor the other sites that it links to.
func hasPrefix(title string) bool {
	_, rest, found := strings.Cut(title, ":")
	return found && !strings.HasPrefix(rest, " ")
}

// each visits the articles that were added.
func (g *graph) each(ctx context.Context, visit func(article) error) error {
	bar := progress.Start(ctx, "Counting the links of articles", g.articles.Len())
	defer bar.Done()
	return g.articles.Each(ctx, func(a article) error {
		bar.Add(1)
		return visit(a)
	})
}

// resolve returns the article that a page stands for, and then its equivalents.
// It returns none if the page leads into a loop or out of the articles.
func (g *graph) resolve(page Page) []Page {
	for range maxRedirects {
		if page == (Page{}) || hasPrefix(page.Title) && !g.prefixed[page] {
			break
		}
		next, redirected := g.redirects[page]
		if !redirected {
			return append([]Page{page}, g.equivalents[page]...)
		}
		page = next
	}
	return nil
}
