package outside

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

type wikidataReply struct {
	actionReply
	Success  int
	Search   []struct{ ID string }
	Entities map[string]struct {
		Sitelinks map[string]struct{ Title string }
	}
}

func (r wikidataReply) failure() error {
	if r.Error == nil && r.Success != 1 {
		return errNotItsJSON
	}
	return r.actionReply.failure()
}

// findInWikidata matches labels and aliases, whole or by their start.
func findInWikidata(ctx context.Context, c *client, q Query) ([]Hit, error) {
	edition := cmp.Or(q.Lang, "en") // Wikidata refuses a language that it does not know.
	var found wikidataReply
	if err := c.call(ctx, request{query: action("wbsearchentities", url.Values{
		"search": {q.Text}, "language": {edition}, "type": {"item"}, "limit": {strconv.Itoa(hitsWanted)},
	})}, &found); err != nil {
		return nil, err
	}
	hits, ids := make([]Hit, len(found.Search)), make([]string, len(found.Search))
	for i, item := range found.Search {
		hits[i].Wikidata, ids[i] = item.ID, item.ID
	}
	if !q.Sitelinks || len(hits) == 0 {
		return hits, nil
	}

	editions := slices.Compact([]string{edition, "en"})
	sites := make([]string, len(editions))
	for i, edition := range editions {
		sites[i] = strings.ReplaceAll(edition, "-", "_") + "wiki"
	}
	var linked wikidataReply
	err := c.call(ctx, request{query: action("wbgetentities", url.Values{
		"ids": {strings.Join(ids, "|")}, "props": {"sitelinks"}, "sitefilter": {strings.Join(sites, "|")},
	})}, &linked)
	for i, id := range ids {
		for j, site := range sites {
			if link, has := linked.Entities[id].Sitelinks[site]; has {
				hits[i].Pages = append(hits[i].Pages, wikipedia.Page{Lang: editions[j], Title: link.Title})
			}
		}
	}
	return hits, err
}
