package server_test

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection/grpc_reflection_v1"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/fleettls"
	"github.com/linkfleet/linkfleet/internal/fleettls/fleettlstest"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/replicas"
	"github.com/linkfleet/linkfleet/internal/server"
	"github.com/linkfleet/linkfleet/internal/server/servertest"
)

const anyPort = servertest.AnyPort

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func await(condition func() bool) {
	for !condition() {
		time.Sleep(5 * time.Millisecond)
	}
}

// oldEncoder is of a version that lacks Embed.
type oldEncoder struct {
	rpc.UnimplementedEncoderServer
	calls atomic.Int32
}

func (e *oldEncoder) Read(_ context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	e.calls.Add(1)
	return &rpc.ReadResponse{Spans: []*rpc.Span{{End: int32(len(request.GetText()))}}}, nil
}

// newEncoder has Embed, and sends a field that this version does not know.
type newEncoder struct{ oldEncoder }

var futureField = protowire.AppendString(protowire.AppendTag(nil, 999, protowire.BytesType), "new")

func (*newEncoder) Embed(context.Context, *rpc.EmbedRequest) (*rpc.EmbedResponse, error) {
	response := &rpc.EmbedResponse{Vectors: []float32{1}}
	response.ProtoReflect().SetUnknown(futureField)
	return response, nil
}

func startWorker(t *testing.T, encoder rpc.EncoderServer, options server.Options) servertest.Running {
	t.Helper()
	options.GRPC, options.Admin = anyPort, anyPort
	s := server.NewWorker(options)
	rpc.RegisterEncoderServer(s.GRPC, encoder)
	return servertest.Start(t, s, 2)
}

func dial(t *testing.T, target string, options replicas.Options) *replicas.Pool {
	t.Helper()
	pool := must(replicas.Dial(target, options))(t)
	t.Cleanup(pool.Close)
	return pool
}

func connect(t *testing.T, target string, security credentials.TransportCredentials) *grpc.ClientConn {
	t.Helper()
	conn := must(grpc.NewClient(target, grpc.WithTransportCredentials(security), grpc.WithNoProxy()))(t)
	t.Cleanup(func() { _ = conn.Close() })
	return conn
}

func check(t *testing.T, conn grpc.ClientConnInterface) error {
	t.Helper()
	_, err := grpc_health_v1.NewHealthClient(conn).Check(t.Context(), &grpc_health_v1.HealthCheckRequest{})
	return err
}

// trusting is the TLS of a client that knows a folder's certificate and has none of its own.
func trusting(t *testing.T, dir string) *tls.Config {
	t.Helper()
	config := &tls.Config{RootCAs: x509.NewCertPool(), ServerName: "fleet.linkfleet.internal"}
	config.RootCAs.AppendCertsFromPEM(must(os.ReadFile(filepath.Join(dir, fleettls.CertFile)))(t))
	return config
}

func TestOnlyMembersOfTheFleetGetIn(t *testing.T) {
	fleet := fleettlstest.New(t)
	router := servertest.Start(t, server.New(server.Options{FleetGRPC: anyPort, FleetTLS: fleet}, 1<<20), 1)
	for _, target := range []string{startWorker(t, &oldEncoder{}, server.Options{FleetTLS: fleet}).GRPC, router.Fleet} {
		if err := check(t, dial(t, target, replicas.Options{FleetTLS: fleet, Hold: time.Minute})); err != nil {
			t.Errorf("a member got %v", err)
		}
		for name, stranger := range map[string]credentials.TransportCredentials{
			"no TLS":         insecure.NewCredentials(),
			"no certificate": credentials.NewTLS(trusting(t, fleet)),
			"another fleet":  must(fleettls.Credentials(fleettlstest.New(t)))(t),
		} {
			if err := check(t, connect(t, target, stranger)); status.Code(err) != codes.Unavailable {
				t.Errorf("%s: %v", name, err)
			}
		}
	}
}

func TestOptionsThatWouldLeaveAPortOpenAreRefused(t *testing.T) {
	for _, s := range []*server.Server{
		server.New(server.Options{FleetGRPC: anyPort}, 1),
		server.New(server.Options{HTTP: anyPort, TLSCert: "absent.crt", TLSKey: "absent.key"}, 1),
		server.NewWorker(server.Options{GRPC: anyPort, FleetTLS: t.TempDir()}),
		server.New(server.Options{}, 1),
	} {
		if err := s.Run(t.Context()); !fault.IsInput(err) {
			t.Errorf("got %v", err)
		}
	}
}

func TestPublicTLSFollowsRenewalsAndAdminStaysApart(t *testing.T) {
	dir := fleettlstest.New(t)
	s := server.New(server.Options{
		HTTP: anyPort, GRPC: anyPort, Admin: anyPort, TLSCert: filepath.Join(dir, fleettls.CertFile), TLSKey: filepath.Join(dir, fleettls.KeyFile),
	}, 1<<20)
	s.Report(load.NewMeter(1).Report)
	running := servertest.Start(t, s, 3)
	for range 2 {
		secure := &http.Client{Transport: &http.Transport{TLSClientConfig: trusting(t, dir), DisableKeepAlives: true}}
		for path, public := range map[string]int{"/readyz": 200, "/healthz": 200, "/metrics": 404, load.Path: 404} {
			outside, _ := servertest.Get(t, secure, "https://"+running.HTTP+path)
			if inside, _ := servertest.Get(t, http.DefaultClient, "http://"+running.Admin+path); outside != public || inside != http.StatusOK {
				t.Errorf("%s: %d in public and %d on admin", path, outside, inside)
			}
		}
		if err := check(t, connect(t, running.GRPC, credentials.NewTLS(trusting(t, dir)))); err != nil {
			t.Error(err)
		}
		renewed, err := fleettls.Rotate(nil, time.Now())
		fleettlstest.Write(t, dir, must(renewed, err)(t))
	}
}

func TestOpenStreamsDoNotHoldUpAStop(t *testing.T) {
	running := startWorker(t, &oldEncoder{}, server.Options{})
	conn := connect(t, running.GRPC, insecure.NewCredentials())
	watch := must(grpc_health_v1.NewHealthClient(conn).Watch(t.Context(), &grpc_health_v1.HealthCheckRequest{}))(t)
	must(watch.Recv())(t)
	chat := must(grpc_reflection_v1.NewServerReflectionClient(conn).ServerReflectionInfo(t.Context()))(t)
	must(0, chat.Send(&grpc_reflection_v1.ServerReflectionRequest{MessageRequest: &grpc_reflection_v1.ServerReflectionRequest_ListServices{}}))(t)
	must(chat.Recv())(t)
	running.Stop()
	// Had the server waited until it cut the connection, neither would have heard from its handler.
	if _, err := chat.Recv(); status.Code(err) != codes.Unavailable || !strings.Contains(err.Error(), "the server is stopping") {
		t.Errorf("the stream ended with %v", err)
	}
	var err error
	for err == nil {
		_, err = watch.Recv()
	}
	if status.Code(err) != codes.Canceled {
		t.Errorf("the watch ended with %v", err)
	}
}

// The addresses of stopped workers are never withdrawn here, as if endpoint updates were late.
func TestStoppingWorkersUnderLoadFailsNoCall(t *testing.T) {
	fleet := fleettlstest.New(t)
	var workers []servertest.Running
	var targets []string
	last := &oldEncoder{}
	for _, encoder := range []*oldEncoder{{}, {}, last} {
		workers = append(workers, startWorker(t, encoder, server.Options{FleetTLS: fleet, Drain: 50 * time.Millisecond}))
		targets = append(targets, workers[len(workers)-1].GRPC)
	}
	pool := dial(t, strings.Join(targets, ","), replicas.Options{FleetTLS: fleet, Hedge: true})
	await(func() bool { return pool.Census().Ready == len(workers) })
	var clients sync.WaitGroup
	var done atomic.Bool
	for client := range 4 {
		clients.Go(func() {
			for text := strings.Repeat("a", client+1); !done.Load(); {
				if read, err := rpc.NewEncoderClient(pool).Read(t.Context(), &rpc.ReadRequest{Text: text}); err != nil || int(read.GetSpans()[0].GetEnd()) != len(text) {
					t.Errorf("%v, %v", read, err)
					return
				}
			}
		})
	}
	for _, worker := range workers[:2] {
		worker.Stop()
		before := last.calls.Load()
		await(func() bool { return last.calls.Load() > before+50 || t.Failed() })
	}
	done.Store(true)
	clients.Wait()
}

func TestADrainingServerAnswersAndTellsClientsToLeave(t *testing.T) {
	const drain = 500 * time.Millisecond
	s := server.New(server.Options{HTTP: anyPort, Drain: drain}, 1<<20)
	entered, release := make(chan struct{}), make(chan struct{})
	s.HTTP.HandleFunc("/slow", func(w http.ResponseWriter, _ *http.Request) {
		close(entered)
		<-release
		_, _ = fmt.Fprint(w, "answered")
	})
	running := servertest.Start(t, s, 1)
	go func() {
		<-entered
		go running.Stop()
		defer close(release)
		// On a busy machine the drain may be over before it is seen, and the listener closed.
		await(func() bool {
			request, _ := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+running.HTTP+"/readyz", http.NoBody)
			response, err := http.DefaultClient.Do(request)
			if err != nil {
				return true
			}
			defer response.Body.Close()
			return response.StatusCode == http.StatusServiceUnavailable && response.Close
		})
	}()
	if _, body := servertest.Get(t, http.DefaultClient, "http://"+running.HTTP+"/slow"); body != "answered" {
		t.Errorf("a request under way got %q", body)
	}
}

func TestRoutersAndWorkersOfNeighbouringVersionsWorkTogether(t *testing.T) {
	older, newer := startWorker(t, &oldEncoder{}, server.Options{}), startWorker(t, &newEncoder{}, server.Options{})
	onlyOld := rpc.NewEncoderClient(dial(t, older.GRPC, replicas.Options{Hedge: true, Hold: time.Minute}))
	request := &rpc.ReadRequest{Text: "Paris"}
	request.ProtoReflect().SetUnknown(futureField)
	if read, err := onlyOld.Read(t.Context(), request); err != nil || read.GetSpans()[0].GetEnd() != 5 {
		t.Errorf("a new field for an old worker: %v, %v", read, err)
	}
	if _, err := onlyOld.Embed(t.Context(), &rpc.EmbedRequest{}); status.Code(err) != codes.Unimplemented {
		t.Errorf("a call that no replica has: %v", err)
	}
	mixed := dial(t, older.GRPC+","+newer.GRPC, replicas.Options{Hedge: true})
	await(func() bool { return mixed.Census().Ready == 2 })
	for range 20 {
		if embedded, err := rpc.NewEncoderClient(mixed).Embed(t.Context(), &rpc.EmbedRequest{}); err != nil || len(embedded.GetVectors()) != 1 {
			t.Fatalf("a call that one replica has: %v, %v", embedded, err)
		}
	}
}
