package api

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/router"
)

// Linker answers whole requests. A face makes one call for each of its own, so one revision answers it.
type Linker interface {
	Link(ctx context.Context, documents []router.Document, options router.Options) (Answer, error)
}

// Answer has a request's documents, in their order.
type Answer struct {
	Revision string `json:"revision"`
	// Threshold is the lowest score of a link: the request's, or else the revision's.
	Threshold float64         `json:"threshold"`
	Documents []router.Linked `json:"documents"`
	// MissingShards are those that a partial answer lacks.
	MissingShards []int `json:"missingShards,omitempty"`
}

// Local links with a pipeline of this process.
func Local(pipeline *router.Pipeline) Linker { return local{pipeline, newLanes(runtime.GOMAXPROCS(0))} }

type local struct {
	pipeline *router.Pipeline
	lanes    lanes
}

func (l local) Link(ctx context.Context, documents []router.Document, options router.Options) (Answer, error) {
	if err := router.CheckRequest(documents, options); err != nil {
		return Answer{}, err
	}
	link := l.linkDocuments
	if options.BareNames {
		link = l.linkNames
	}
	missing := func() []int { return nil }
	if options.Partial {
		ctx, missing = router.AllowPartial(ctx)
	}
	linked, err := link(ctx, documents, options)
	if err != nil {
		return Answer{}, err
	}
	if len(options.Types) > 0 {
		for i := range linked {
			linked[i].Mentions = keepTypes(linked[i].Mentions, options.Types, documents[i].Mentions != nil || options.BareNames)
		}
	}
	return Answer{l.pipeline.Revision(), l.threshold(options), linked, missing()}, nil
}

func (l local) linkDocuments(ctx context.Context, documents []router.Document, options router.Options) ([]router.Linked, error) {
	linked := make([]router.Linked, len(documents))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(router.Concurrency())
	for i, d := range documents {
		group.Go(func() error {
			return l.lanes.run(ctx, len(d.Text)+router.BytesPerMention*len(d.Mentions), func() (err error) {
				linked[i], err = l.pipeline.Link(ctx, d, options)
				return err
			})
		})
	}
	return linked, group.Wait()
}

func (l local) threshold(options router.Options) float64 {
	return *cmp.Or(options.Threshold, new(l.pipeline.Threshold()))
}

// keepTypes drops the links to entities of other types. A given span stays, with no entity.
func keepTypes(links []router.Link, wanted []string, given bool) []router.Link {
	kept := links[:0]
	for _, link := range links {
		if hasType(link.Types, wanted) {
			kept = append(kept, link)
		} else if given {
			kept = append(kept, router.Link{Start: link.Start, End: link.End, Text: link.Text, Score: link.Score, Candidates: link.Candidates})
		}
	}
	return kept
}

// hasType reports whether any of an entity's types is wanted.
func hasType(types, wanted []string) bool {
	return slices.ContainsFunc(types, func(t string) bool {
		return slices.ContainsFunc(wanted, func(w string) bool { return strings.EqualFold(t, w) })
	})
}
