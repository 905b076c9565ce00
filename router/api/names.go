package api

import (
	"context"
	"slices"
	"unicode/utf8"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

// batchNames share inferences and searches.
const batchNames = 32

// linkNames answers each text with one link over all of it, from the ranker of names that have no context.
func (l local) linkNames(ctx context.Context, documents []router.Document, options router.Options) ([]router.Linked, error) {
	byLanguage := map[string][]int{}
	for i, d := range documents {
		if d.Mentions != nil || utf8.RuneCountInString(d.Text) > router.MaxSpanCharacters {
			return nil, fault.Input("documents[%d]: a bare name has no mentions, and at most %d characters; send only the name", i, router.MaxSpanCharacters)
		}
		byLanguage[d.Lang] = append(byLanguage[d.Lang], i)
	}
	linked := make([]router.Linked, len(documents))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(router.Concurrency())
	for lang, all := range byLanguage {
		for places := range slices.Chunk(all, batchNames) {
			group.Go(func() error {
				names := each(places, func(place int) string { return documents[place].Text })
				var listings []router.Listing
				err := l.lanes.run(ctx, router.BytesPerMention*len(names), func() (err error) {
					listings, err = l.pipeline.Candidates(ctx, names, router.NameOptions{Lang: lang, K: max(options.Candidates, 1)})
					return err
				})
				for i, listing := range listings {
					link := linkOf(listing, l.threshold(options), options)
					linked[places[i]] = router.Linked{ID: documents[places[i]].ID, Mentions: []router.Link{link}, Degraded: listing.Degraded}
				}
				return err
			})
		}
	}
	return linked, group.Wait()
}

func linkOf(listing router.Listing, threshold float64, options router.Options) router.Link {
	link := router.Link{End: router.NewRuler(listing.Name, options.Offsets).Len(), Text: listing.Name}
	if len(listing.Candidates) == 0 {
		return link
	}
	best := listing.Candidates[0]
	if link.Score = best.Score; best.Score >= threshold {
		link.Entity, link.Label, link.Sources, link.Types, link.URL = &best.Entity, best.Label, best.Sources, best.Types, best.URL
	}
	if options.Candidates > 0 {
		link.Candidates = listing.Candidates
	}
	return link
}
