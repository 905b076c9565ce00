package fleet

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"google.golang.org/protobuf/proto"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fleettls/fleettlstest"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/encoder"
	"github.com/linkfleet/linkfleet/worker/shard"
)

func TestMain(m *testing.M) { testindex.Main(m) }

// simulated serves one call at a time, each in a fixed time and with no work: it repeats what a real worker once answered.
type simulated struct {
	rpc.UnimplementedEncoderServer
	rpc.UnimplementedShardServer
	encoder worker.Encoder
	shard   worker.Searcher
	answers *sync.Map
	service time.Duration
	busy    chan struct{}
}

func replay[Request proto.Message, Response any](ctx context.Context, s *simulated, request Request, compute func(context.Context, Request) (Response, error)) (response Response, err error) {
	select {
	case s.busy <- struct{}{}:
		defer func() { <-s.busy }()
	case <-ctx.Done():
		return response, ctx.Err()
	}
	time.Sleep(s.service) // Like an inference, it cannot be cancelled.
	key, _ := proto.Marshal(request)
	if known, found := s.answers.Load(string(key)); found {
		return known.(Response), nil
	}
	if response, err = compute(ctx, request); err == nil {
		s.answers.Store(string(key), response)
	}
	return response, err
}

func (s *simulated) Read(ctx context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	return replay(ctx, s, request, s.encoder.Read)
}

func (s *simulated) Search(ctx context.Context, request *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	return replay(ctx, s, request, s.shard.Search)
}

func (s *simulated) Compare(ctx context.Context, request *rpc.CompareRequest) (*rpc.CompareResponse, error) {
	return replay(ctx, s, request, s.shard.Compare)
}

// shape is a simulated fleet.
type shape struct {
	encoders, shards, shardReplicas int
	encoderTime, shardTime          time.Duration
	// slowdown multiplies the time of the first encoder.
	slowdown int
}

// start returns a function that links a sentence with the real router.
func (f shape) start(b *testing.B) (link func() error) {
	b.Helper()
	ctx, device, fleetTLS := b.Context(), worker.NewDevice(false), fleettlstest.New(b)
	check := func(err error) {
		if err != nil {
			b.Fatal(err)
		}
	}
	from, err := index.Open(ctx, testindex.Example(b, f.shards))
	check(err)
	model, err := encoder.Open(ctx, from, device)
	check(err)
	b.Cleanup(model.Close)
	var answers sync.Map
	workers := router.Workers{Encoder: serve(b, fleetTLS, f.encoders, func(s *server.Server, replica int) {
		own := &simulated{encoder: model, answers: &answers, service: f.encoderTime, busy: make(chan struct{}, 1)}
		if replica == 0 {
			own.service *= time.Duration(cmp.Or(f.slowdown, 1))
		}
		rpc.RegisterEncoderServer(s.GRPC, own)
	})}
	for number := range f.shards {
		part, err := shard.Open(ctx, from, number, device)
		check(err)
		b.Cleanup(part.Close)
		workers.Shards = append(workers.Shards, serve(b, fleetTLS, cmp.Or(f.shardReplicas, 1), func(s *server.Server, _ int) {
			rpc.RegisterShardServer(s.GRPC, &simulated{shard: part, answers: &answers, service: f.shardTime, busy: make(chan struct{}, 1)})
		}))
	}
	pipeline, err := router.New(ctx, from, workers, router.Settings{})
	check(err)
	b.Cleanup(pipeline.Close)
	link = func() error {
		// The misspelt name needs a search, which a known one skips.
		linked, err := pipeline.Link(ctx, router.Document{Text: "We read Anton Tchekhov on the train to Warsaw."}, router.Options{})
		if err == nil && len(linked.Mentions) != 2 {
			return fmt.Errorf("linked %+v", linked)
		}
		return err
	}
	check(link())
	return link
}

func report(b *testing.B, link func() error, clients, calls int) {
	b.Helper()
	for b.Loop() {
		measured, rate := measure(b, clients, calls, link)
		b.ReportMetric(rate, "requests/s")
		b.ReportMetric(measured.milliseconds(50), "p50-ms")
		b.ReportMetric(measured.milliseconds(99), "p99-ms")
	}
}

// BenchmarkSimulatedEncoders keeps encoders of 200 ms busy, so each can answer 5 requests a second.
func BenchmarkSimulatedEncoders(b *testing.B) {
	for _, replicas := range []int{1, 8, 64} {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			report(b, shape{encoders: replicas, shards: 1, encoderTime: 200 * time.Millisecond}.start(b), 2*replicas, 20)
		})
	}
}

// BenchmarkSimulatedShardReplicas does so with the replicas of four shards of 50 ms.
func BenchmarkSimulatedShardReplicas(b *testing.B) {
	for _, replicas := range []int{1, 8} {
		b.Run(fmt.Sprint(replicas), func(b *testing.B) {
			report(b, shape{encoders: 1, shards: 4, shardReplicas: replicas, shardTime: 50 * time.Millisecond}.start(b), 3*replicas, 20)
		})
	}
}

// BenchmarkSimulatedShards shows what more shards of 20 ms add to one client's wait.
func BenchmarkSimulatedShards(b *testing.B) {
	for _, shards := range []int{1, 8, 64} {
		b.Run(fmt.Sprint(shards), func(b *testing.B) {
			report(b, shape{encoders: 1, shards: shards, shardTime: 20 * time.Millisecond}.start(b), 1, 100)
		})
	}
}

// BenchmarkSimulatedWholeFleet has 64 encoders and 64 shards. Its encoders take a second, so that two cores can carry all the calls.
func BenchmarkSimulatedWholeFleet(b *testing.B) {
	report(b, shape{encoders: 64, shards: 64, encoderTime: time.Second}.start(b), 128, 10)
}

// BenchmarkSimulatedSlowReplica has eight encoders of 50 ms at half load, after ten seconds in which the router gets to know them.
func BenchmarkSimulatedSlowReplica(b *testing.B) {
	for name, slowdown := range map[string]int{"none": 1, "tenfold": 10} {
		b.Run(name, func(b *testing.B) {
			link := shape{encoders: 8, shards: 1, encoderTime: 50 * time.Millisecond, slowdown: slowdown}.start(b)
			measure(b, 4, 200, link)
			report(b, link, 4, 300)
		})
	}
}
