package router

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/worker"
)

// FanOut is the searcher of a whole index. It asks all the shards at once, and
// fails if any does: an answer that lacks a shard would look right and be wrong.
type FanOut struct {
	IndexDigest string
	// Shards are in order.
	Shards []worker.Searcher
}

// Search implements worker.Searcher.
func (f FanOut) Search(ctx context.Context, request *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	parts := make([]*rpc.SearchResponse, len(f.Shards))
	err := f.each(ctx, func(ctx context.Context, i int, target *rpc.Target) (err error) {
		parts[i], err = f.Shards[i].Search(ctx,
			&rpc.SearchRequest{Target: target, Space: request.GetSpace(), Queries: request.GetQueries(), K: request.GetK()})
		return err
	})
	if err != nil {
		return nil, err
	}
	type hit struct {
		entity string
		score  float32
	}
	merged := &rpc.SearchResponse{Results: make([]*rpc.Neighbors, len(parts[0].GetResults()))}
	var hits []hit
	for query := range merged.Results {
		hits = hits[:0]
		for _, part := range parts {
			neighbors := part.GetResults()[query]
			for i, entity := range neighbors.GetEntities() {
				hits = append(hits, hit{entity, neighbors.GetScores()[i]})
			}
		}
		slices.SortFunc(hits, func(a, b hit) int { return cmp.Or(cmp.Compare(b.score, a.score), strings.Compare(a.entity, b.entity)) })
		best := &rpc.Neighbors{}
		for _, h := range hits[:min(len(hits), int(request.GetK()))] {
			best.Entities, best.Scores = append(best.Entities, h.entity), append(best.Scores, h.score)
		}
		merged.Results[query] = best
	}
	return merged, nil
}

// Compare implements worker.Searcher. Each shard hears only of its own entities.
func (f FanOut) Compare(ctx context.Context, request *rpc.CompareRequest) (*rpc.CompareResponse, error) {
	probes := request.GetProbes()
	requests := make([]rpc.CompareRequest, len(f.Shards))
	// slots[probe*shards+shard] is one more than the probe's place in that shard's request.
	slots := make([]int, len(probes)*len(f.Shards))
	for p, probe := range probes {
		for _, entity := range probe.GetEntities() {
			shard := index.ShardOf(entity, len(f.Shards))
			own, slot := &requests[shard], &slots[p*len(f.Shards)+shard]
			if *slot == 0 {
				own.Probes = append(own.Probes, &rpc.Probe{Vector: probe.GetVector(), Alone: probe.GetAlone(), NameVector: probe.GetNameVector(), About: probe.GetAbout()})
				*slot = len(own.Probes)
			}
			own.Probes[*slot-1].Entities = append(own.Probes[*slot-1].Entities, entity)
		}
	}
	parts := make([]*rpc.CompareResponse, len(f.Shards))
	err := f.each(ctx, func(ctx context.Context, i int, target *rpc.Target) (err error) {
		requests[i].Target = target
		parts[i], err = f.Shards[i].Compare(ctx, &requests[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	merged := &rpc.CompareResponse{Results: make([]*rpc.Matches, len(probes))}
	for p, probe := range probes {
		matches := make([]*rpc.Match, 0, len(probe.GetEntities()))
		for _, entity := range probe.GetEntities() {
			shard := index.ShardOf(entity, len(f.Shards))
			own := parts[shard].GetResults()[slots[p*len(f.Shards)+shard]-1]
			if len(own.GetMatches()) > 0 && own.Matches[0].GetEntity() == entity {
				matches, own.Matches = append(matches, own.Matches[0]), own.Matches[1:]
			}
		}
		merged.Results[p] = &rpc.Matches{Matches: matches}
	}
	return merged, nil
}

func (f FanOut) each(ctx context.Context, call func(ctx context.Context, shard int, target *rpc.Target) error) error {
	group, ctx := errgroup.WithContext(ctx)
	for i := range f.Shards {
		group.Go(func() error {
			if err := call(ctx, i, &rpc.Target{IndexDigest: f.IndexDigest, Shard: int32(i)}); err != nil {
				return fmt.Errorf("shard %d: %w", i, err)
			}
			return nil
		})
	}
	return group.Wait()
}
