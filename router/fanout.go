package router

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/telemetry"
	"github.com/linkfleet/linkfleet/worker"
)

// FanOut is the searcher of a whole index. It asks all the shards at once. Unless
// the caller used AllowPartial, it fails if any does: an answer that lacks a
// shard would look right and be wrong.
type FanOut struct {
	IndexDigest string
	// Shards are in order.
	Shards []worker.Searcher
}

// ShardError is the failure of one shard.
type ShardError struct {
	Shard int
	Err   error
}

func (e ShardError) Error() string { return fmt.Sprintf("shard %d: %v", e.Shard, e.Err) }
func (e ShardError) Unwrap() error { return e.Err }

// Search implements worker.Searcher.
func (f FanOut) Search(ctx context.Context, request *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	parts := make([]*rpc.SearchResponse, len(f.Shards))
	err := f.each(ctx, "search", func(ctx context.Context, i int, target *rpc.Target) error {
		part, err := f.Shards[i].Search(ctx,
			&rpc.SearchRequest{Target: target, Space: request.GetSpace(), Queries: request.GetQueries(), K: request.GetK()})
		if err != nil {
			return err
		}
		if slices.ContainsFunc(part.GetResults(), func(n *rpc.Neighbors) bool { return len(n.GetEntities()) != len(n.GetScores()) }) {
			return errMalformed
		}
		parts[i] = part
		return nil
	})
	if err != nil {
		return nil, err
	}
	parts = slices.DeleteFunc(parts, func(part *rpc.SearchResponse) bool { return part == nil })
	merged := &rpc.SearchResponse{Results: make([]*rpc.Neighbors, len(parts[0].GetResults()))}
	if slices.ContainsFunc(parts, func(part *rpc.SearchResponse) bool { return len(part.GetResults()) != len(merged.Results) }) {
		return nil, fmt.Errorf("a shard: %w", errMalformed)
	}
	lists := make([]*rpc.Neighbors, len(parts))
	for query := range merged.Results {
		for i, part := range parts {
			lists[i] = part.GetResults()[query]
		}
		merged.Results[query] = mergeBest(lists, int(request.GetK()))
	}
	return merged, nil
}

var errMalformed = status.Error(codes.Internal, "its answer does not fit the question; run the same version of linkfleet in routers and shards")

// mergeBest takes the first k of lists that are each best first, with ties by id.
func mergeBest(lists []*rpc.Neighbors, k int) *rpc.Neighbors {
	merged := &rpc.Neighbors{Entities: make([]string, 0, k), Scores: make([]float32, 0, k)}
	taken := make([]int, len(lists))
	for range k {
		best, entity, score := -1, "", float32(0)
		for i, list := range lists {
			at := taken[i]
			if at < len(list.GetScores()) && (best < 0 || list.Scores[at] > score || list.Scores[at] == score && list.Entities[at] < entity) {
				best, entity, score = i, list.Entities[at], list.Scores[at]
			}
		}
		if best < 0 {
			break
		}
		taken[best]++
		merged.Entities, merged.Scores = append(merged.Entities, entity), append(merged.Scores, score)
	}
	return merged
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
	err := f.each(ctx, "compare", func(ctx context.Context, i int, target *rpc.Target) error {
		requests[i].Target = target
		part, err := f.Shards[i].Compare(ctx, &requests[i])
		if err != nil {
			return err
		}
		if len(part.GetResults()) != len(requests[i].GetProbes()) {
			return errMalformed
		}
		parts[i] = part
		return nil
	})
	if err != nil {
		return nil, err
	}
	merged := &rpc.CompareResponse{Results: make([]*rpc.Matches, len(probes))}
	for p, probe := range probes {
		matches := make([]*rpc.Match, 0, len(probe.GetEntities()))
		for _, entity := range probe.GetEntities() {
			shard := index.ShardOf(entity, len(f.Shards))
			if parts[shard] == nil {
				continue
			}
			own := parts[shard].GetResults()[slots[p*len(f.Shards)+shard]-1]
			if len(own.GetMatches()) > 0 && own.Matches[0].GetEntity() == entity {
				matches, own.Matches = append(matches, own.Matches[0]), own.Matches[1:]
			}
		}
		merged.Results[p] = &rpc.Matches{Matches: matches}
	}
	return merged, nil
}

// each runs one stage on all the shards. If it succeeds, at least one has answered.
func (f FanOut) each(ctx context.Context, stage string, call func(ctx context.Context, shard int, target *rpc.Target) error) error {
	ctx, end := telemetry.Stage(ctx, stage)
	defer end()
	ask := func(ctx context.Context, shard int) error {
		ctx, end := telemetry.ShardCall(ctx, stage, shard)
		err := call(ctx, shard, &rpc.Target{IndexDigest: f.IndexDigest, Shard: int32(shard)})
		if end(err); err != nil {
			return ShardError{shard, err}
		}
		return nil
	}
	if partial, allowed := ctx.Value(coverageKey{}).(*coverage); allowed {
		return partial.gather(ctx, len(f.Shards), ask)
	}
	if len(f.Shards) == 1 {
		return ask(ctx, 0)
	}
	group, ctx := errgroup.WithContext(ctx)
	for shard := range f.Shards {
		group.Go(func() error { return ask(ctx, shard) })
	}
	return group.Wait()
}
