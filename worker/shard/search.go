package shard

import (
	"cmp"
	"context"
	"slices"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/linalg"
)

const (
	// MaxK is the most neighbours that a search returns.
	MaxK = 2000
	// maxFetch ends the widening of a search whose scores are nearly all equal.
	maxFetch = 8 * MaxK
)

// Search implements worker.Searcher.
func (s *Shard) Search(ctx context.Context, request *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	if err := s.check(request.GetTarget()); err != nil {
		return nil, err
	}
	k := int(request.GetK())
	// The first fetch is wide enough for most queries: entities share labels, and have several names.
	space, fetch := vectorSpace{s.entities, func(row int) int { return row }}, k+k/2+1
	if request.GetSpace() == rpc.Space_SPACE_NAMES {
		space, fetch = vectorSpace{s.names, s.table.RowOfName}, 3*k
	} else if s.imported != nil {
		space.rowOf = s.imported.Row
	}
	queries, dim := request.GetQueries(), space.vectors.Dim()
	if k < 1 || k > MaxK || len(queries)%dim != 0 {
		return nil, status.Errorf(codes.InvalidArgument,
			"a search needs k from 1 to %d and vectors of %d values, not k = %d and %d values", MaxK, dim, k, len(queries))
	}
	results := make([]*rpc.Neighbors, len(queries)/dim)
	pending := make([]int, len(results))
	for i := range pending {
		pending[i] = i
	}
	for ; len(pending) > 0; fetch *= 4 {
		var scores []float32
		var labels []int64
		if err := s.device.Do(ctx, func() (err error) {
			scores, labels, err = space.vectors.Search(queries, fetch)
			return err
		}); err != nil {
			return nil, err
		}
		var unsettled []int
		queries = nil
		for i, query := range pending {
			hits, settled := space.nearest(linalg.Row(scores, fetch, i), linalg.Row(labels, fetch, i), k)
			if !settled && fetch < maxFetch {
				unsettled, queries = append(unsettled, query), append(queries, linalg.Row(request.GetQueries(), dim, query)...)
				continue
			}
			results[query] = &rpc.Neighbors{Entities: make([]string, len(hits)), Scores: make([]float32, len(hits))}
			for j, hit := range hits {
				results[query].Entities[j], results[query].Scores[j] = s.table.ID(hit.row), hit.score
			}
		}
		pending = unsettled
	}
	return &rpc.SearchResponse{Results: results}, nil
}

// vectorSpace is a FAISS index and the entity that each of its vectors belongs to.
type vectorSpace struct {
	vectors vectorIndex
	rowOf   func(label int) int
}

type hit struct {
	row   int
	score float32
}

// nearest picks the k best entities from FAISS's answer, with ties in id order.
// FAISS cuts ties arbitrarily, so they are settled only if the answer is
// complete or goes on below them. That makes the merged top k of any number of
// shards the same.
func (s vectorSpace) nearest(scores []float32, labels []int64, k int) (hits []hit, settled bool) {
	seen := make(map[int]bool, k)
	for i, label := range labels {
		if label < 0 || len(hits) >= k && scores[i] < hits[k-1].score {
			settled = true
			break
		}
		if row := s.rowOf(int(label)); !seen[row] {
			seen[row] = true
			hits = append(hits, hit{row, scores[i]})
		}
	}
	slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.row, b.row)) })
	return hits[:min(k, len(hits))], settled
}
