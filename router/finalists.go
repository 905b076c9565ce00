package router

import (
	"context"
	"maps"
	"slices"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/worker"
)

// finalists are the entities of an answer, each with the places that await its
// details. Dozens of candidates lose to each, and theirs are never read.
type finalists map[string][]func(*rpc.Details)

func (f finalists) addLink(link *Link, shards []index.Shard) {
	f.addCandidates(link.Candidates)
	if link.Entity != nil && !shards[index.ShardOf(*link.Entity, len(shards))].Plain {
		f[*link.Entity] = append(f[*link.Entity], func(d *rpc.Details) {
			link.Types, link.URL, link.Title = d.GetTypes(), d.GetUrl(), d.GetTitle()
		})
	}
}

func (f finalists) addCandidates(listed []Candidate) {
	for i := range listed {
		c := &listed[i]
		f[c.Entity] = append(f[c.Entity], func(d *rpc.Details) {
			c.Description, c.Types, c.URL = d.GetDescription(), d.GetTypes(), d.GetUrl()
		})
	}
}

func (f finalists) describe(ctx context.Context, searcher worker.Searcher) error {
	if len(f) == 0 {
		return nil
	}
	response, err := searcher.Compare(ctx, &rpc.CompareRequest{Probes: []*rpc.Probe{{Entities: slices.Sorted(maps.Keys(f))}}})
	if err != nil {
		return err
	}
	for _, match := range response.GetResults()[0].GetMatches() {
		for _, fill := range f[match.GetEntity()] {
			fill(match.GetDetails())
		}
	}
	return nil
}
