package outside

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

var errEnginesDown = errors.New("some of its engines did not respond")

type searxngReply struct {
	Results []struct{ URL string }
	// Its Wikipedia engine answers with an infobox, whose id is the article's address.
	Infoboxes           []struct{ ID string }
	UnresponsiveEngines []any `json:"unresponsive_engines"`
}

func (r searxngReply) failure() error {
	switch {
	case r.Results == nil:
		return errNotItsJSON
	case len(r.Results)+len(r.Infoboxes) == 0 && len(r.UnresponsiveEngines) > 0:
		return errEnginesDown
	}
	return nil
}

// findInSearXNG searches the web, and keeps the articles of any Wikipedia. It
// adds a word and not site:, which only some of the engines behind it obey.
func findInSearXNG(ctx context.Context, c *client, q Query) ([]Hit, error) {
	const mostPages = 2
	var hits []Hit
	for page := 1; page <= mostPages && len(hits) == 0; page++ {
		var reply searxngReply
		if err := c.call(ctx, request{query: url.Values{
			"q": {q.Text + " wikipedia"}, "format": {"json"}, "language": {"all"}, "pageno": {strconv.Itoa(page)},
		}}, &reply); err != nil {
			return nil, err
		}
		add := func(address string) {
			article, isArticle := wikipedia.PageAt(address)
			if isArticle && !slices.ContainsFunc(hits, func(h Hit) bool { return h.Pages[0] == article }) {
				hits = append(hits, hitAt(article))
			}
		}
		for _, box := range reply.Infoboxes {
			add(box.ID)
		}
		for _, result := range reply.Results {
			add(result.URL)
		}
		if len(hits) == 0 && len(reply.UnresponsiveEngines) > 0 {
			return nil, errEnginesDown // They may have had the article.
		}
		if len(reply.Results) == 0 {
			break
		}
	}
	return hits, nil
}
