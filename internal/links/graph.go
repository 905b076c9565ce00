package links

import (
	"cmp"
	"context"
	"encoding/gob"
	"io"
	"os"
	"strings"

	"github.com/klauspost/compress/s2"

	"github.com/linkfleet/linkfleet/internal/progress"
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

	spool      *os.File
	compressor *s2.Writer
	encoder    *gob.Encoder
	articles   int64
}

func newGraph() *graph {
	return &graph{redirects: map[Page]Page{}, equivalents: map[Page][]Page{}, prefixed: map[Page]bool{}}
}

func (g *graph) add(a article) error {
	if g.spool == nil {
		spool, err := os.CreateTemp("", "linkfleet-links-")
		if err != nil {
			return err
		}
		g.spool, g.compressor = spool, s2.NewWriter(spool, s2.WriterConcurrency(1))
		g.encoder = gob.NewEncoder(g.compressor)
		// Without a name, the file goes with the process, however that ends.
		if err := os.Remove(spool.Name()); err != nil {
			return err
		}
	}
	if a.isRedirect {
		g.redirects[a.Page] = detach(a.redirect)
	}
	for _, page := range a.equivalents {
		g.equivalents[a.Page] = append(g.equivalents[a.Page], detach(page))
	}
	if hasPrefix(a.Page.Title) {
		g.prefixed[a.Page] = true
	}
	g.articles++
	return g.encoder.Encode(a)
}

// detach keeps a title from holding the whole text that it was cut from in memory.
func detach(p Page) Page { return Page{Lang: p.Lang, Title: strings.Clone(p.Title)} }

// hasPrefix tells "WP:NPOV" and "doi:10.1000/1" from "Alien: Covenant". A dump
// lists neither the aliases of its namespaces nor the other sites that it links to.
func hasPrefix(title string) bool {
	_, rest, found := strings.Cut(title, ":")
	return found && !strings.HasPrefix(rest, " ")
}

// links calls visit with every anchor that was added.
func (g *graph) links(ctx context.Context, visit func(Link) error) error {
	return g.each(ctx, func(a article) error {
		for _, anchor := range a.Anchors {
			if err := visit(Link{Lang: a.Lang, Anchor: anchor.Text, Pages: g.resolve(anchor.Target), Count: 1}); err != nil {
				return err
			}
		}
		return nil
	})
}

// each visits the articles that were added. None may be added afterwards.
func (g *graph) each(ctx context.Context, visit func(article) error) error {
	if g.spool == nil {
		return nil
	}
	if err := g.compressor.Close(); err != nil {
		return err
	}
	if _, err := g.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	bar := progress.Start(ctx, "Counting the links of articles", g.articles)
	defer bar.Done()
	decoder := gob.NewDecoder(s2.NewReader(g.spool))
	for range g.articles {
		var a article
		if err := cmp.Or(ctx.Err(), decoder.Decode(&a)); err != nil {
			return err
		}
		if err := visit(a); err != nil {
			return err
		}
		bar.Add(1)
	}
	return nil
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

func (g *graph) close() {
	if g.spool != nil {
		g.spool.Close()
	}
}
