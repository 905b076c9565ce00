package api

import (
	"context"
	"slices"
	"testing"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/encoder"
	"github.com/linkfleet/linkfleet/worker/shard"
)

type lostShard struct{}

var errLost = status.Error(codes.Unavailable, "connection refused")

func (lostShard) Search(context.Context, *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	return nil, errLost
}

func (lostShard) Compare(context.Context, *rpc.CompareRequest) (*rpc.CompareResponse, error) {
	return nil, errLost
}

func TestALostShardIsAnErrorUnlessTheCallerOptsIn(t *testing.T) {
	realLinker(t) // It builds the index.
	from, err := index.Open(t.Context(), indexFolder)
	must(t, err)
	t.Cleanup(func() { from.Close() })
	device, kept := worker.NewDevice(false), index.ShardOf("Q2868", 2)
	reader, err := encoder.Open(t.Context(), from, device)
	must(t, err)
	t.Cleanup(reader.Close)
	part, err := shard.Open(t.Context(), from, kept, device)
	must(t, err)
	t.Cleanup(part.Close)
	over := func(shards []worker.Searcher) served {
		pipeline, err := router.New(t.Context(), from, router.Workers{Encoder: reader, Shards: shards}, router.Settings{})
		must(t, err)
		t.Cleanup(pipeline.Close)
		return serve(t, throughFleet(t, Local(pipeline)), Access{})
	}
	const strict, lenient = `{"documents":[{"text":"I live in Lima."}]}`, `{"documents":[{"text":"I live in Lima."}],"partial":true}`
	shards := []worker.Searcher{lostShard{}, lostShard{}}
	over(slices.Clone(shards)).do("POST /v1/link", lenient).wantProblem(t, missingShard, "")
	shards[kept] = part
	s := over(shards)
	s.do("POST /v1/link", strict).wantProblem(t, missingShard, "connection refused")
	if answer := decode[Answer](t, s.do("POST /v1/link", lenient)); summary(answer) != "10-14 Q2868 |" || !slices.Equal(answer.MissingShards, []int{1 - kept}) {
		t.Errorf("got %+v", answer)
	}
}
