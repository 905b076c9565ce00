package api

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"

	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/router"
)

var indexFolder string

func TestMain(m *testing.M) {
	var err error
	if indexFolder, err = os.MkdirTemp("", "linkfleet-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(indexFolder)
	m.Run()
}

var openPipeline = sync.OnceValues(func() (*router.Pipeline, error) {
	options := indexer.Options{KB: []string{"testdata/kb.jsonl"}, Model: model.Default, Shards: 2}
	if _, err := indexer.Build(context.Background(), indexFolder, options); err != nil {
		return nil, err
	}
	return router.OpenEmbedded(context.Background(), indexFolder, router.Settings{})
})

// realLinker links against testdata/kb.jsonl, with the real model.
func realLinker(t testing.TB) Linker {
	t.Helper()
	pipeline, err := openPipeline()
	must(t, err)
	return Local(pipeline)
}

type linkerFunc func(context.Context, []router.Document, router.Options) (Answer, error)

func (f linkerFunc) Link(ctx context.Context, documents []router.Document, options router.Options) (Answer, error) {
	return f(ctx, documents, options)
}

// wholeText links each document from end to end, for tests of what surrounds the pipeline.
var wholeText = linkerFunc(func(_ context.Context, documents []router.Document, options router.Options) (Answer, error) {
	return Answer{Revision: "r1", Documents: each(documents, func(d router.Document) router.Linked {
		given := d.Mentions
		if given == nil {
			given = []router.GivenMention{{End: len([]rune(d.Text))}}
		}
		return router.Linked{ID: d.ID, Mentions: each(given, func(m router.GivenMention) router.Link {
			return router.Link{Start: m.Start, End: m.End, Text: d.Text, Entity: new("Q1")}
		})}
	})}, router.CheckRequest(documents, options)
})

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// served is an API on loopback listeners.
type served struct {
	*API
	t          *testing.T
	web        *httptest.Server
	connection *grpc.ClientConn
}

func serve(t *testing.T, linker Linker, access Access, adjust ...func(*API)) served {
	t.Helper()
	a, err := New(linker, access)
	must(t, err)
	for _, change := range adjust {
		change(a)
	}
	mux, server := http.NewServeMux(), grpc.NewServer()
	a.Register(mux, server)
	web := httptest.NewServer(mux)
	t.Cleanup(web.Close)
	return served{a, t, web, dial(t, server)}
}

func dial(t *testing.T, server *grpc.Server) *grpc.ClientConn {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(server.Stop)
	connection, err := grpc.NewClient(listener.Addr().String(), grpc.WithTransportCredentials(insecure.NewCredentials()))
	must(t, err)
	t.Cleanup(func() { connection.Close() })
	return connection
}

type response struct {
	status int
	header http.Header
	body   string
}

// do sends "METHOD /path", with headers as "Name: value".
func (s served) do(target, body string, headers ...string) response {
	s.t.Helper()
	method, path, _ := strings.Cut(target, " ")
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.web.URL+path, strings.NewReader(body))
	must(s.t, err)
	for _, header := range headers {
		name, value, _ := strings.Cut(header, ": ")
		if request.Header.Set(name, value); name == "Host" {
			request.Host = value
		}
	}
	got, err := s.web.Client().Do(request)
	must(s.t, err)
	defer got.Body.Close()
	content, err := io.ReadAll(got.Body)
	must(s.t, err)
	return response{got.StatusCode, got.Header, string(content)}
}

func decode[T any](t *testing.T, r response) (value T) {
	t.Helper()
	if err := json.Unmarshal([]byte(r.body), &value); err != nil || r.status != http.StatusOK || r.header.Get(revisionHeader) == "" {
		t.Fatalf("got %d %v %.500s: %v", r.status, r.header, r.body, err)
	}
	return value
}

func (r response) wantProblem(t *testing.T, want kind, detail string) {
	t.Helper()
	var got struct {
		Type, Detail string
		Status       int
	}
	err := json.Unmarshal([]byte(r.body), &got)
	if err != nil || r.status != want.status || got.Status != want.status || got.Type != "urn:linkfleet:problem:"+want.name ||
		r.header.Get("Content-Type") != "application/problem+json" || !strings.Contains(got.Detail, detail) {
		t.Errorf("got %d %.500s, want %d %s with %q", r.status, r.body, want.status, want.name, detail)
	}
}

const nifHead = "@prefix nif: <" + nifCore + "> .\n"

// oneOfEach is a good request to each HTTP face.
var oneOfEach = []struct{ face, target, body string }{
	{"", "POST /v1/link", `{"documents":[{"text":"Lima"}]}`},
	{spotlightFace, "GET /rest/annotate?text=Lima", ""},
	{nifFace, "POST /nif", nifHead + `<http://example.org/1> nif:isString "Lima" .`},
	{reconcileFace, "POST /reconcile", `queries={"a":{"query":"Lima"},"b":{"query":"Accra"}}`},
}

func TestEveryFaceMakesOneCallAndNamesItsRevision(t *testing.T) {
	calls := make(chan struct{}, 100)
	s := serve(t, linkerFunc(func(ctx context.Context, d []router.Document, o router.Options) (Answer, error) {
		calls <- struct{}{}
		return wholeText(ctx, d, o)
	}), Access{})
	for i, request := range oneOfEach {
		if got := s.do(request.target, request.body); got.status != http.StatusOK || got.header.Get(revisionHeader) != "r1" || len(calls) != i+1 {
			t.Errorf("%s: got %+v after %d calls", request.target, got, len(calls))
		}
	}
}

func TestTheLoadCountsUsersAndTheFleet(t *testing.T) {
	s, server := serve(t, wholeText, Access{}), grpc.NewServer()
	started, finish := make(chan struct{}), make(chan struct{})
	fleet := RegisterFleet(server, linkerFunc(func(context.Context, []router.Document, router.Options) (Answer, error) {
		close(started)
		<-finish
		return Answer{}, nil
	}))
	s.do("POST /v1/link", `{"documents":[]}`)
	var during load.Report
	go func() {
		<-started
		during = s.Load(fleet)
		close(finish)
	}()
	_, err := Remote(dial(t, server)).Link(t.Context(), nil, router.Options{})
	must(t, err)
	<-finish
	if after := s.Load(fleet); during.Running != 1 || during.Finished != 1 || after.Running != 0 || after.Finished != 2 {
		t.Errorf("during the fleet's call %+v, and after it %+v", during, after)
	}
}

func TestWrongPathsAndMethodsAreProblemsToo(t *testing.T) {
	s := serve(t, wholeText, Access{})
	s.do("GET /v2/link", "").wantProblem(t, notFound, "/v1/link")
	got := s.do("GET /v1/link", "")
	if got.wantProblem(t, wrongMethod, "POST"); got.header.Get("Allow") != "POST" {
		t.Errorf("Allow is %q", got.header.Get("Allow"))
	}
}
