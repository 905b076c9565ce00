package worker_test

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/testing/protocmp"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/encoder"
	"github.com/linkfleet/linkfleet/worker/shard"
)

func TestMain(m *testing.M) { testindex.Main(m) }

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func serve(t *testing.T, register func(*grpc.Server)) (remote *worker.Remote, stop func()) {
	t.Helper()
	listener := must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	server := grpc.NewServer(grpc.WaitForHandlers(true))
	register(server)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	remote = must(worker.Dial(listener.Addr().String(), 0, ""))(t)
	t.Cleanup(remote.Close)
	return remote, server.Stop
}

// fleet is one index's shards, in this process and behind gRPC.
type fleet struct {
	*index.Index
	local, remote []worker.Searcher
	stop          []func()
}

func openFleet(t *testing.T, dir string) fleet {
	t.Helper()
	f := fleet{Index: must(index.Open(t.Context(), dir))(t)}
	for i := range f.Shards {
		local := must(shard.Open(t.Context(), f.Index, i, worker.NewDevice(false)))(t)
		t.Cleanup(local.Close)
		remote, stop := serve(t, func(s *grpc.Server) { rpc.RegisterShardServer(s, local) })
		f.local, f.remote, f.stop = append(f.local, local), append(f.remote, remote), append(f.stop, stop)
	}
	return f
}

// crowdedKB has enough names for approximate search, and more namesakes than a search returns.
func crowdedKB(t *testing.T) []string {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	word := func() (w string) {
		for range 3 {
			w += string("bdgklmnprstv"[random.IntN(12)]) + string("aeiou"[random.IntN(5)])
		}
		return w
	}
	var lines []string
	for i := range 400 {
		label, aliases := word(), make([]string, 40)
		if i%8 == 0 {
			label = "Springfield"
		}
		for j := range aliases {
			aliases[j] = word()
		}
		lines = append(lines, fmt.Sprintf(`{"id":"e%03d","labels":{"en":%q},"aliases":{"en":["%s"]}}`, i, label, strings.Join(aliases, `","`)))
	}
	return testindex.File(t, "kb.jsonl", lines...)
}

func TestSearcherContract(t *testing.T) {
	kb := crowdedKB(t)
	one := openFleet(t, testindex.Build(t, indexer.Options{KB: kb, Shards: 1}))
	three := openFleet(t, testindex.Build(t, indexer.Options{KB: kb, Shards: 3}))
	target := &rpc.Target{IndexDigest: one.Digest()}

	texts := []string{"Springfield", "Springfeld", "balamo", "kitesu", "Tavoli", "norabe"}
	e := must(encoder.Open(t.Context(), one.Index, worker.NewDevice(false)))(t)
	defer e.Close()
	queries := map[rpc.Space][]float32{
		rpc.Space_SPACE_ENTITIES: must(e.Embed(t.Context(), &rpc.EmbedRequest{ModelDigest: one.ModelDigest, Texts: texts}))(t).GetVectors(),
		rpc.Space_SPACE_NAMES:    make([]float32, len(texts)*names.Dim),
	}
	nameEncoder := must(names.ParseEncoder(names.Shipped()))(t)
	for i, text := range texts {
		nameEncoder.Encode(names.Romanize(text), linalg.Row(queries[rpc.Space_SPACE_NAMES], names.Dim, i))
	}
	vector := queries[rpc.Space_SPACE_ENTITIES][:one.Dimension]
	comparison := &rpc.CompareRequest{Target: target, Probes: []*rpc.Probe{
		{Vector: vector, Alone: vector, About: true, NameVector: queries[rpc.Space_SPACE_NAMES][:names.Dim], Entities: []string{"e008", "absent", "e003", "e001", "e002"}},
		{Vector: vector, Alone: vector, About: true, NameVector: queries[rpc.Space_SPACE_NAMES][:names.Dim]},
	}}

	for name, searcher := range map[string]worker.Searcher{
		"local":         one.local[0],
		"remote":        one.remote[0],
		"merged":        router.FanOut{IndexDigest: three.Digest(), Shards: three.local},
		"merged remote": router.FanOut{IndexDigest: three.Digest(), Shards: three.remote},
	} {
		t.Run(name, func(t *testing.T) {
			for space, vectors := range queries {
				request := &rpc.SearchRequest{Target: target, Space: space, Queries: vectors, K: 5}
				got := must(searcher.Search(t.Context(), request))(t)
				if diff := gocmp.Diff([]string{"e000", "e008", "e016", "e024", "e032"}, got.GetResults()[0].GetEntities()); diff != "" {
					t.Errorf("%v: namesakes are not in id order: %s", space, diff)
				}
				for i, result := range got.GetResults() {
					if len(result.GetEntities()) != 5 || !slices.IsSortedFunc(result.GetScores(), func(a, b float32) int { return cmp.Compare(b, a) }) {
						t.Errorf("%v: %q got %v, want five, best first", space, texts[i], result)
					}
				}
				if diff := gocmp.Diff(must(one.local[0].Search(t.Context(), request))(t), got, protocmp.Transform()); diff != "" {
					t.Errorf("%v: differs from one local shard: %s", space, diff)
				}
			}

			compared := must(searcher.Compare(t.Context(), comparison))(t)
			if diff := gocmp.Diff(must(one.local[0].Compare(t.Context(), comparison))(t), compared, protocmp.Transform()); diff != "" {
				t.Errorf("comparison differs from one local shard: %s", diff)
			}
			matches := compared.GetResults()[0].GetMatches()
			if len(matches) != 4 || matches[1].GetEntity() != "e003" || matches[0].GetLabel() != "Springfield" ||
				matches[0].GetCosine() < 0.999 || matches[0].GetNameCosine() < 0.999 {
				t.Errorf("matches = %v, want the four that exist, in order, the first exact", matches)
			}

			for _, bad := range []*rpc.SearchRequest{{Target: target, Queries: vector}, {Target: target, Queries: vector[1:], K: 1}} {
				if _, err := searcher.Search(t.Context(), bad); status.Code(err) != codes.InvalidArgument {
					t.Errorf("k %d with %d values: error %v, want InvalidArgument", bad.GetK(), len(bad.GetQueries()), err)
				}
			}
			cancelled, cancel := context.WithCancel(t.Context())
			cancel()
			if _, err := searcher.Search(cancelled, &rpc.SearchRequest{Target: target, Queries: vector, K: 1}); err == nil {
				t.Error("a cancelled search succeeded")
			}
		})
	}
}

func TestFleetLinksAsOneProcessAndFailsWithoutAShard(t *testing.T) {
	f := openFleet(t, testindex.Example(t, 2))
	e := must(encoder.Open(t.Context(), f.Index, worker.NewDevice(false)))(t)
	t.Cleanup(e.Close)
	remoteEncoder, _ := serve(t, func(s *grpc.Server) { rpc.RegisterEncoderServer(s, e) })
	open := func(shards ...worker.Searcher) *router.Pipeline {
		pipeline := must(router.New(t.Context(), f.Index, router.Workers{Encoder: remoteEncoder, Shards: shards}, router.Settings{}))(t)
		t.Cleanup(pipeline.Close)
		return pipeline
	}
	document := router.Document{Text: "Антон Чехов жил в Москве. Marie Curie left Warsaw for Paris."}
	want := must(testindex.Open(t, testindex.Example(t, 2), router.Settings{}).Link(t.Context(), document, router.Options{}))(t)
	pipeline := open(f.remote...)
	if diff := gocmp.Diff(want, must(pipeline.Link(t.Context(), document, router.Options{}))(t)); diff != "" || len(want.Mentions) < 4 {
		t.Errorf("%d links; the fleet differs from one process: %s", len(want.Mentions), diff)
	}

	if err := open(f.remote[1], f.remote[0]).Check(t.Context()); status.Code(err) != codes.FailedPrecondition {
		t.Errorf("shards in the wrong order: error %v, want FailedPrecondition", err)
	}
	_, err := remoteEncoder.Read(t.Context(), &rpc.ReadRequest{ModelDigest: "another", Text: "Paris"})
	if status.Code(err) != codes.FailedPrecondition || !strings.Contains(err.Error(), "built with model another") {
		t.Errorf("wrong model: error %v", err)
	}
	f.stop[1]()
	if _, err := pipeline.Link(t.Context(), document, router.Options{}); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "shard 1") {
		t.Errorf("a shard is down: error %v, want Unavailable naming shard 1", err)
	}
}
