package monitoring

import (
	"context"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/prometheus/client_golang/prometheus"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/replicas"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/internal/server/servertest"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/gpuagent"
)

var (
	sample    = regexp.MustCompile(`(?m)^(\w+)(\{.*\})? `)
	described = regexp.MustCompile(`fqName: "(\w+)".*variableLabels: \{(.*)\}\}`)
	declared  = regexp.MustCompile(`NewDesc\("(\w+)",[^{]*\{([^}]*)\}`)
	word      = regexp.MustCompile(`\w+`)
)

// exportedMetrics has the labels of each metric: from a scrape of a server, from the agent's
// collector, and from the source of the operator's, which needs a cluster to run.
func exportedMetrics(t *testing.T) map[string][]string {
	t.Helper()
	exported := map[string][]string{}
	for _, m := range sample.FindAllStringSubmatch(scrapeAfterWork(t), -1) {
		exported[m[1]] = nil
		for _, label := range matcher.FindAllStringSubmatch(m[2], -1) {
			exported[m[1]] = append(exported[m[1]], label[1])
		}
	}
	descriptions := make(chan *prometheus.Desc, 100)
	new(gpuagent.Agent).Describe(descriptions)
	close(descriptions)
	for description := range descriptions {
		m := described.FindStringSubmatch(description.String())
		exported[m[1]] = strings.Split(m[2], ",")
	}
	source, err := os.ReadFile("../../controllers/metrics.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, m := range declared.FindAllStringSubmatch(string(source), -1) {
		exported[m[1]] = word.FindAllString(m[2], -1)
	}
	return exported
}

type downShard struct{ rpc.UnimplementedShardServer }

func (downShard) Search(context.Context, *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	return nil, status.Error(codes.Unavailable, "down")
}

// scrapeAfterWork does a little of everything, as a metric with labels appears only once it is used.
func scrapeAfterWork(t *testing.T) string {
	t.Helper()
	s := server.NewWorker(server.Options{HTTP: servertest.AnyPort, GRPC: servertest.AnyPort})
	s.Report(load.NewMeter(1).Report)
	rpc.RegisterShardServer(s.GRPC, downShard{})
	running := servertest.Start(t, s, 2)
	pool, err := replicas.Dial(running.GRPC, replicas.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer pool.Close()
	ctx, _ := router.AllowPartial(t.Context())
	if _, err := (router.FanOut{Shards: []worker.Searcher{&worker.Remote{Pool: pool}}}).Search(ctx, &rpc.SearchRequest{}); status.Code(err) != codes.Unavailable {
		t.Fatal(err)
	}
	servertest.Get(t, http.DefaultClient, "http://"+running.HTTP+"/v1/link")
	_, page := servertest.Get(t, http.DefaultClient, "http://"+running.HTTP+"/metrics")
	return page
}
