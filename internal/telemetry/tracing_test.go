package telemetry_test

import (
	"bytes"
	"context"
	"encoding/hex"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	collector "go.opentelemetry.io/proto/otlp/collector/trace/v1"
	traces "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/replicas"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/internal/server/servertest"
	"github.com/linkfleet/linkfleet/internal/telemetry"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/worker"
)

const secret = "confidential"

// indiscreetShard quotes its user in an error.
type indiscreetShard struct{ rpc.UnimplementedShardServer }

func (indiscreetShard) Search(context.Context, *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	return &rpc.SearchResponse{}, nil
}

func (indiscreetShard) Compare(context.Context, *rpc.CompareRequest) (*rpc.CompareResponse, error) {
	return nil, status.Error(codes.DataLoss, secret)
}

func TestATraceFollowsTheFanOutAndHoldsNoText(t *testing.T) {
	var lock sync.Mutex
	var received []byte // Messages that are joined merge.
	endpoint := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		lock.Lock()
		defer lock.Unlock()
		received = append(received, body...)
	}))
	defer endpoint.Close()
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", endpoint.URL)
	t.Setenv("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL", "http/protobuf")

	s := server.NewWorker(server.Options{HTTP: servertest.AnyPort, GRPC: servertest.AnyPort})
	rpc.RegisterShardServer(s.GRPC, indiscreetShard{})
	running := servertest.Start(t, s, 2)
	pool, err := replicas.Dial(running.GRPC, replicas.Options{Hold: time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	shard := &worker.Remote{Pool: pool}
	s.HTTP.HandleFunc("/", func(_ http.ResponseWriter, r *http.Request) {
		_, _ = router.FanOut{Shards: []worker.Searcher{shard, shard}}.Search(r.Context(), &rpc.SearchRequest{})
		_, _ = router.FanOut{Shards: []worker.Searcher{shard}}.Compare(r.Context(), &rpc.CompareRequest{})
	})
	const callersTrace = "0123456789abcdef0123456789abcdef"
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+running.HTTP+"/"+secret+"?text="+secret, http.NoBody)
	request.Header = http.Header{"Traceparent": {"00-" + callersTrace + "-0123456789abcdef-01"}, "User-Agent": {secret}}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	_ = response.Body.Close()
	_, metrics := servertest.Get(t, http.DefaultClient, "http://"+running.HTTP+"/metrics")
	running.Stop()

	lock.Lock()
	defer lock.Unlock()
	if bytes.Contains(received, []byte(secret)) || strings.Contains(metrics, secret) {
		t.Error("the user's text was exported")
	}
	if want := `linkfleet_shard_call_duration_seconds_count{code="OK",shard="1",stage="search"}`; !strings.Contains(metrics, want) {
		t.Errorf("no %s", want)
	}
	const search, compare = "/linkfleet.v1.Shard/Search", "/linkfleet.v1.Shard/Compare"
	want := map[string]int{"search/shard" + search + search: 2, "compare/shard" + compare + compare: 1}
	if diff := cmp.Diff(want, leaves(t, received, callersTrace)); diff != "" {
		t.Error(diff)
	}
}

// leaves counts the paths of span names from below the root to each leaf.
func leaves(t *testing.T, export []byte, trace string) map[string]int {
	t.Helper()
	var request collector.ExportTraceServiceRequest
	if err := proto.Unmarshal(export, &request); err != nil {
		t.Fatal(err)
	}
	spans, parents := map[string]*traces.Span{}, map[string]bool{}
	for _, resource := range request.GetResourceSpans() {
		for _, scope := range resource.GetScopeSpans() {
			for _, span := range scope.GetSpans() {
				if hex.EncodeToString(span.GetTraceId()) != trace {
					t.Errorf("%s is in another trace", span.GetName())
				}
				spans[string(span.GetSpanId())], parents[string(span.GetParentSpanId())] = span, true
			}
		}
	}
	paths := map[string]int{}
	for id, span := range spans {
		path := ""
		for ; !parents[id] && spans[string(span.GetParentSpanId())] != nil; span = spans[string(span.GetParentSpanId())] {
			path = "/" + span.GetName() + path
		}
		if path != "" {
			paths[path[1:]]++
		}
	}
	return paths
}

func BenchmarkAStageWithNoTrace(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		telemetry.Time(b.Context(), "rank")()
	}
}
