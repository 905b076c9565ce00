package outside

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// actionReply is what all replies of MediaWiki's Action API share. Errors come with status 200.
type actionReply struct {
	Error *struct{ Code string }
}

// failure leaves out the error's text, which may repeat the query.
func (r actionReply) failure() error {
	if r.Error == nil {
		return nil
	}
	err := fmt.Errorf("it reported the error %.40q", r.Error.Code)
	if r.Error.Code == "ratelimited" || r.Error.Code == "maxlag" {
		return slowDownError{err, openFor}
	}
	return err
}

func action(name string, parameters url.Values) url.Values {
	maps.Copy(parameters, url.Values{"action": {name}, "format": {"json"}, "formatversion": {"2"}})
	return parameters
}

type searchReply struct {
	actionReply
	BatchComplete bool
	Continue      map[string]any
	Query         struct{ Pages []searchPage }
}

type searchPage struct {
	Title     string
	Index     int
	LangLinks []struct{ Lang, Title string }
	PageProps struct {
		WikibaseItem   string  `json:"wikibase_item"`
		Disambiguation *string `json:"disambiguation"`
	}
}

func (r searchReply) failure() error {
	if r.Error == nil && !r.BatchComplete && r.Continue == nil {
		return errNotItsJSON
	}
	return r.actionReply.failure()
}

// findInMediaWiki gets the titles, their English pages and their Wikidata ids in one query.
func findInMediaWiki(ctx context.Context, c *client, q Query) ([]Hit, error) {
	const mostReplies = 4
	pages := map[string]*searchPage{}
	for next, replies := map[string]any{}, 0; replies < mostReplies; replies++ {
		parameters := action("query", url.Values{
			"generator": {"search"}, "gsrsearch": {q.Text}, "gsrlimit": {strconv.Itoa(hitsWanted)}, "gsrnamespace": {"0"}, "redirects": {"1"},
			"prop": {"langlinks|pageprops"}, "lllang": {"en"}, "lllimit": {"max"}, "ppprop": {"wikibase_item|disambiguation"},
		})
		for name, value := range next {
			parameters.Set(name, fmt.Sprint(value))
		}
		var reply searchReply
		if err := c.call(ctx, request{edition: q.Lang, query: parameters}, &reply); err != nil {
			return nil, err
		}
		for _, page := range reply.Query.Pages {
			if known := pages[page.Title]; known != nil {
				page.LangLinks, page.PageProps = append(known.LangLinks, page.LangLinks...), cmp.Or(known.PageProps, page.PageProps)
			}
			pages[page.Title] = &page
		}
		// Until the batch is complete, continuing brings more of these pages' properties. After, it brings worse hits.
		if next = reply.Continue; reply.BatchComplete {
			break
		}
	}
	var hits []Hit
	for _, page := range slices.SortedFunc(maps.Values(pages), func(a, b *searchPage) int {
		return cmp.Or(cmp.Compare(a.Index, b.Index), cmp.Compare(a.Title, b.Title))
	}) {
		if page.PageProps.Disambiguation != nil {
			continue
		}
		hit := hitAt(wikipedia.Page{Lang: c.editionFor(q.Lang), Title: page.Title})
		for _, link := range page.LangLinks {
			hit = hitAt(hit.Pages[0], wikipedia.Page{Lang: link.Lang, Title: link.Title})
		}
		hit.Wikidata = page.PageProps.WikibaseItem
		hits = append(hits, hit)
	}
	return hits, nil
}

// hitAt is a hit for an article. Its name is the last title, for KBs without sitelinks.
func hitAt(pages ...wikipedia.Page) Hit { return Hit{Pages: pages, Name: pages[len(pages)-1].Title} }
