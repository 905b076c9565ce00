// Package server runs the HTTP and gRPC listeners of any role, with TLS, health
// checks, metrics, traces and a graceful stop.
package server

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"sync/atomic"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/reflection"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/fleettls"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/replicas"
	"github.com/linkfleet/linkfleet/internal/telemetry"
)

// Options say where to listen. An address that is "" gets no listener.
type Options struct {
	HTTP, GRPC string
	// Admin takes the metrics and the load report off HTTP. It has the health checks too, and never TLS.
	Admin string
	// TLSCert and TLSKey are PEM files, for HTTP and GRPC.
	TLSCert, TLSKey string
	// FleetTLS is the folder of the certificates that FleetGRPC, and a worker's GRPC, demand and present.
	FleetTLS  string
	FleetGRPC string
	// Drain is how long to go on serving after being told to stop, while clients learn of it.
	Drain time.Duration
}

// Server is made once its role is loaded, so it is ready as soon as it listens.
type Server struct {
	HTTP *http.ServeMux
	GRPC *grpc.Server
	// Fleet takes calls only from members of the fleet. It listens if Options.FleetGRPC is set.
	Fleet *grpc.Server
	// Admin is served at Options.Admin, or else at Options.HTTP.
	Admin *http.ServeMux

	options Options
	// invalid is what is wrong with the options, for Run to return.
	invalid error
	tls     *tls.Config
	// public has the health checks, and HTTP behind them.
	public   *http.ServeMux
	metrics  metrics
	health   *health.Server
	draining atomic.Bool
	// stopping ends when the drain does.
	stopping          context.Context
	stop, stopTracing func()
}

// New makes a server of the API, which takes gRPC messages of up to maxMessageBytes.
// The extra options are for GRPC alone. Register services, then call Run.
func New(options Options, maxMessageBytes int, extra ...grpc.ServerOption) *Server {
	s := newServer(options)
	if options.TLSCert != "" || options.TLSKey != "" {
		secure, err := fleettls.Public(options.TLSCert, options.TLSKey)
		s.tls, s.invalid = secure, errors.Join(s.invalid, err)
		extra = append(slices.Clip(extra), grpc.Creds(credentials.NewTLS(s.tls)))
	}
	if options.FleetGRPC != "" && options.FleetTLS == "" {
		s.invalid = fault.Input("--fleet-grpc asks for no token, so it needs certificates; add --fleet-tls")
	}
	s.GRPC, s.Fleet = s.newGRPC(maxMessageBytes, extra), s.newGRPC(maxMessageBytes, s.forFleet())
	return s
}

// NewWorker makes a server whose GRPC is for routers.
func NewWorker(options Options, extra ...grpc.ServerOption) *Server {
	s := newServer(options)
	s.GRPC = s.newGRPC(replicas.MaxMessageBytes, append(s.forFleet(), extra...))
	s.Fleet = s.GRPC
	return s
}

func newServer(options Options) *Server {
	s := &Server{HTTP: http.NewServeMux(), public: http.NewServeMux(), options: options, metrics: newMetrics(), health: health.NewServer()}
	s.stopping, s.stop = context.WithCancel(context.Background())
	s.stopTracing, s.invalid = telemetry.ExportTraces(context.Background())
	s.public.Handle("/", telemetry.TraceHTTP(s.metrics.observeRequests(s.HTTP)))
	s.handleProbes(s.public)
	if s.Admin = s.public; options.Admin != "" {
		s.Admin = http.NewServeMux()
		s.handleProbes(s.Admin)
	}
	s.Admin.Handle("GET /metrics", s.metrics.handler())
	return s
}

func (s *Server) handleProbes(mux *http.ServeMux) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if s.draining.Load() {
			http.Error(w, "draining", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
}

func (s *Server) forFleet() []grpc.ServerOption {
	member, err := fleettls.Credentials(s.options.FleetTLS)
	s.invalid = errors.Join(s.invalid, err)
	return []grpc.ServerOption{
		grpc.Creds(member), grpc.StaticStreamWindowSize(replicas.WindowBytes), grpc.StaticConnWindowSize(replicas.WindowBytes),
		// Goroutines that are kept need not grow their stacks again for each call.
		grpc.NumStreamWorkers(uint32(2 * runtime.GOMAXPROCS(0))),
	}
}

func (s *Server) newGRPC(maxMessageBytes int, extra []grpc.ServerOption) *grpc.Server {
	server := grpc.NewServer(append([]grpc.ServerOption{
		grpc.MaxRecvMsgSize(maxMessageBytes), grpc.WaitForHandlers(true), grpc.ConnectionTimeout(headerTimeout),
		grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: 5 * time.Second, PermitWithoutStream: true}),
		grpc.ChainUnaryInterceptor(s.metrics.observeCall), grpc.ChainStreamInterceptor(s.metrics.observeStream, s.endWithServer),
		telemetry.TraceServer(),
	}, extra...)...)
	grpc_health_v1.RegisterHealthServer(server, s.health)
	reflection.Register(server)
	return server
}

// Report publishes the server's load, for the operator and as metrics.
func (s *Server) Report(read func() load.Report) {
	s.Admin.HandleFunc("GET "+load.Path, func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(read()) })
	s.metrics.observeLoad(read)
}
