package candidates

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/worker"
)

const (
	// How many neighbours each space proposes for a mention, and for a name whose candidates are listed.
	linkedNames, linkedEntities = 12, 10
	listedNames, listedEntities = 50, 20
	// DenseModelEntities is for a model that has no other source. Codes rank close rivals too roughly to trust their first ten.
	DenseModelEntities = 50
	// leastCertainty spares the search for a span that no candidate could lift to a link.
	leastCertainty = 0.1
)

// searches are the kNN sources. Neither depends on what the other finds, so they share one round trip to the shards.
type searches []nearest

func (s searches) propose(ctx context.Context, batch Batch) error {
	askers, responses := make([][][]*Mention, len(s)), make([]*rpc.SearchResponse, len(s))
	group, ctx := errgroup.WithContext(ctx)
	for i, n := range s {
		var request *rpc.SearchRequest
		if request, askers[i] = n.request(batch); len(askers[i]) > 0 {
			group.Go(func() (err error) {
				responses[i], err = n.searcher.Search(ctx, request)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, n := range s {
		n.deliver(responses[i], askers[i])
	}
	return nil
}

// nearest is a kNN source: Transliteration over name vectors, or Dense over entity vectors.
type nearest struct {
	searcher worker.Searcher
	id       Sources
	// always searches for any span that has a token.
	always bool
}

// request also lists, for each of its queries, the mentions that ask it.
func (n nearest) request(batch Batch) (*rpc.SearchRequest, [][]*Mention) {
	request, listed := &rpc.SearchRequest{Space: rpc.Space_SPACE_ENTITIES, K: linkedEntities}, listedEntities
	if n.id == Transliteration {
		request, listed = &rpc.SearchRequest{Space: rpc.Space_SPACE_NAMES, K: linkedNames}, listedNames
	}
	if n.always {
		request.K, listed = DenseModelEntities, DenseModelEntities
	}
	if batch.Wanted > 0 {
		request.K = int32(max(listed, batch.Wanted))
	}
	var askers [][]*Mention
	queryOf := map[string]int{}
	for _, m := range batch.Mentions {
		if !batch.searches(m) && (!n.always || m.Text == "" || m.GetVector() == nil) {
			continue
		}
		query := m.GetVector()
		if n.id == Transliteration {
			if m.Romanized == "" {
				continue
			}
			if at, asked := queryOf[m.Romanized]; asked {
				askers[at] = append(askers[at], m)
				continue
			}
			query, queryOf[m.Romanized] = m.nameVector, len(askers)
		}
		request.Queries, askers = append(request.Queries, query...), append(askers, []*Mention{m})
		if n.id == Dense && m.Alone != nil {
			request.Queries, askers = append(request.Queries, m.Alone...), append(askers, []*Mention{m})
		}
	}
	return request, askers
}

func (n nearest) deliver(response *rpc.SearchResponse, askers [][]*Mention) {
	for i, mentions := range askers {
		for _, m := range mentions {
			entities := response.GetResults()[i].GetEntities()
			for _, entity := range entities {
				m.propose(entity, n.id)
			}
			if n.id == Transliteration {
				m.soundsLike = entities
			}
		}
	}
}

// Without returns the mention as the sources would have left it had the KB
// lacked some entities, in a batch that is thorough or not. Its own must have been.
func (m *Mention) Without(lacks func(*Candidate) bool, thorough bool) *Mention {
	rest := *m
	rest.Candidates = slices.DeleteFunc(slices.Clone(m.Candidates), lacks)
	if thorough || rest.needsSearch() {
		return &rest
	}
	for i, c := range rest.Candidates {
		rest.Candidates[i] = new(*c)
		if rest.Candidates[i].Sources &^= Part | Transliteration | Dense; !c.Sources.Has(Word) {
			rest.Candidates[i].Rarity = 0
		}
	}
	rest.Candidates = slices.DeleteFunc(rest.Candidates, func(c *Candidate) bool { return c.Sources == 0 })
	return &rest
}

// needsSearch reports whether kNN could change the mention's link.
func (m *Mention) needsSearch() bool { return !m.Known() && m.Certainty() >= leastCertainty }
