package shard_test

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"google.golang.org/protobuf/proto"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/shard"
)

func TestMain(m *testing.M) { testindex.Main(m) }

func TestSearchesOfAnySizeGiveTheSameAnswersInSharedBatches(t *testing.T) {
	from, err := index.Open(t.Context(), testindex.Example(t, 1))
	if err != nil {
		t.Fatal(err)
	}
	defer from.Close()
	plain, errPlain := shard.Open(t.Context(), from, 0, worker.NewDevice(false))
	batched, errBatched := shard.Open(t.Context(), from, 0, worker.NewDevice(false))
	if err := errors.Join(errPlain, errBatched, batched.SearchAsOnGPU()); err != nil {
		t.Fatal(err)
	}
	defer plain.Close()
	defer batched.Close()

	var searches sync.WaitGroup
	for i, size := range []struct{ queries, k int32 }{{1, 1}, {3, 10}, {1500, 5}, {2, shard.MaxK}, {40, 12}, {1, 300}} {
		for space, dim := range map[rpc.Space]int{rpc.Space_SPACE_ENTITIES: from.Dimension, rpc.Space_SPACE_NAMES: names.Dim} {
			request := &rpc.SearchRequest{Target: &rpc.Target{IndexDigest: from.Digest()}, Space: space, K: size.k}
			random := rand.New(rand.NewPCG(1, uint64(i)))
			for range int(size.queries) * dim {
				request.Queries = append(request.Queries, float32(random.NormFloat64()))
			}
			searches.Go(func() {
				want, errWant := plain.Search(t.Context(), request)
				got, errGot := batched.Search(t.Context(), request)
				if err := errors.Join(errWant, errGot); err != nil || !proto.Equal(want, got) {
					t.Errorf("%+v in %v: the answers differ, with error %v", size, space, err)
				}
			})
		}
	}
	searches.Wait()
}
