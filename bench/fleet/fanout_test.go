// Package fleet measures the router over simulated workers, through real gRPC on
// loopback. The workers share the router's process, and so its cores.
//
//	go test ./bench/fleet -run '^$' -bench . -benchtime 1x
package fleet

import (
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fleettls/fleettlstest"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/internal/server/servertest"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/worker"
)

// serve starts the replicas of a worker, with mutual TLS, and dials them as a router does.
func serve(b *testing.B, fleetTLS string, replicas int, register func(s *server.Server, replica int)) *worker.Remote {
	b.Helper()
	var addresses []string
	for replica := range replicas {
		s := server.NewWorker(server.Options{GRPC: servertest.AnyPort, FleetTLS: fleetTLS})
		register(s, replica)
		addresses = append(addresses, servertest.Start(b, s, 1).GRPC)
	}
	remote, err := worker.Dial(strings.Join(addresses, ","), 0, fleetTLS)
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(remote.Close)
	for remote.Census().Ready < replicas {
		time.Sleep(time.Millisecond)
	}
	return remote
}

// latencies are sorted.
type latencies []time.Duration

func (l latencies) milliseconds(percentile int) float64 {
	return l[len(l)*percentile/100].Seconds() * 1000
}

// measure has some clients each make so many calls, and returns their latencies and rate.
func measure(b *testing.B, clients, calls int, call func() error) (all latencies, perSecond float64) {
	b.Helper()
	all, began := make(latencies, clients*calls), time.Now()
	var group sync.WaitGroup
	for own := range slices.Chunk(all, calls) {
		group.Go(func() {
			for i := range own {
				began := time.Now()
				if err := call(); err != nil {
					b.Error(err)
					return
				}
				own[i] = time.Since(began)
			}
		})
	}
	group.Wait()
	perSecond = float64(len(all)) / time.Since(began).Seconds()
	slices.Sort(all)
	return all, perSecond
}

type instantShard struct {
	rpc.UnimplementedShardServer
	answer *rpc.SearchResponse
}

func (s instantShard) Search(context.Context, *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	return s.answer, nil
}

// BenchmarkFanOut gives what a search of 16 shards takes beyond a call to one, for the names of a sentence.
func BenchmarkFanOut(b *testing.B) {
	const shards, queries, k, calls = 16, 3, 12, 5000
	fleetTLS := fleettlstest.New(b)
	var all router.FanOut
	for shard := range shards {
		answer := &rpc.SearchResponse{}
		for range queries {
			best := &rpc.Neighbors{}
			for rank := range k {
				best.Entities, best.Scores = append(best.Entities, fmt.Sprintf("Q%d%04d", shard, rank)), append(best.Scores, -float32(rank*shards+shard))
			}
			answer.Results = append(answer.Results, best)
		}
		all.Shards = append(all.Shards, serve(b, fleetTLS, 1, func(s *server.Server, _ int) { rpc.RegisterShardServer(s.GRPC, instantShard{answer: answer}) }))
	}
	request := &rpc.SearchRequest{Queries: make([]float32, queries*names.Dim), K: k}
	search := func(searcher worker.Searcher) latencies {
		measured, _ := measure(b, 1, calls, func() error {
			_, err := searcher.Search(b.Context(), request)
			return err
		})
		return measured
	}
	// The floor that the command gives a router's heap. Here the shards' garbage counts against it too.
	ballast := make([]byte, 32<<20)
	defer runtime.KeepAlive(ballast)
	search(all)
	for b.Loop() {
		one, merged := search(all.Shards[0]), search(all)
		b.ReportMetric(merged.milliseconds(50), "p50-ms")
		b.ReportMetric(merged.milliseconds(99), "p99-ms")
		b.ReportMetric(merged.milliseconds(99)-one.milliseconds(99), "added-p99-ms")
	}
}
