// Package server runs the HTTP and gRPC listeners of any role, with health
// checks, metrics and a graceful stop.
package server

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"
	"google.golang.org/grpc/health"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/reflection"

	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/progress"
)

const (
	// readTimeout lets the largest request arrive over a slow link, and no client hold a connection for ever.
	headerTimeout, readTimeout, idleTimeout = 10 * time.Second, 2 * time.Minute, 5 * time.Minute
	// finishTimeout is how long requests under way get once the server stops.
	finishTimeout = 20 * time.Second
)

// Options say where to listen.
type Options struct {
	HTTP string
	// GRPC is "" for no gRPC listener.
	GRPC string
	// Drain is how long to go on serving after being told to stop, while clients learn of it.
	Drain time.Duration
}

// Server is made once its role is loaded, so it is ready as soon as it listens.
type Server struct {
	HTTP *http.ServeMux
	GRPC *grpc.Server

	options  Options
	metrics  metrics
	health   *health.Server
	draining atomic.Bool
}

// New makes a server that takes gRPC messages of up to maxMessageBytes. Register services, then call Run.
func New(options Options, maxMessageBytes int) *Server {
	s := &Server{HTTP: http.NewServeMux(), options: options, metrics: newMetrics(), health: health.NewServer()}
	s.GRPC = grpc.NewServer(grpc.MaxRecvMsgSize(maxMessageBytes), grpc.UnaryInterceptor(s.metrics.observeCall), grpc.WaitForHandlers(true))
	grpc_health_v1.RegisterHealthServer(s.GRPC, s.health)
	reflection.Register(s.GRPC)
	s.HTTP.Handle("GET /metrics", promhttp.HandlerFor(s.metrics.registry, promhttp.HandlerOpts{}))
	s.HTTP.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(w, "ok") })
	s.HTTP.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if s.draining.Load() {
			http.Error(w, "draining", http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok")
	})
	return s
}

// Report publishes the server's load, for the operator and as metrics.
func (s *Server) Report(read func() load.Report) {
	s.HTTP.HandleFunc("GET "+load.Path, func(w http.ResponseWriter, _ *http.Request) { _ = json.NewEncoder(w).Encode(read()) })
	s.metrics.observeLoad(read)
}

// Run serves until ctx ends. No handler is running when it returns, so what they use may be freed.
func (s *Server) Run(ctx context.Context) error {
	httpListener, err := listen(ctx, "HTTP", s.options.HTTP)
	if err != nil {
		return err
	}
	group, running := errgroup.WithContext(ctx)
	if s.options.GRPC != "" {
		grpcListener, err := listen(ctx, "gRPC", s.options.GRPC)
		if err != nil {
			return errors.Join(err, httpListener.Close())
		}
		group.Go(func() error { return s.GRPC.Serve(grpcListener) })
	}
	requests, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	web := &http.Server{
		Handler: s.metrics.observeRequests(s.HTTP), BaseContext: func(net.Listener) context.Context { return requests },
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
	}
	group.Go(func() error {
		if err := web.Serve(httpListener); !errors.Is(err, http.ErrServerClosed) {
			return err
		}
		return nil
	})

	<-running.Done()
	s.draining.Store(true)
	s.health.Shutdown()
	web.SetKeepAlivesEnabled(false)
	time.Sleep(s.options.Drain)
	overdue := time.AfterFunc(finishTimeout, func() {
		abandon()
		s.GRPC.Stop()
	})
	defer overdue.Stop()
	group.Go(func() error { return web.Shutdown(context.WithoutCancel(ctx)) })
	s.GRPC.GracefulStop()
	return group.Wait()
}

func listen(ctx context.Context, protocol, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot serve %s on %q: %w; choose another address, such as 127.0.0.1:0 for any free port", protocol, address, err)
	}
	progress.Printf(ctx, "Serving %s on %s", protocol, listener.Addr())
	return listener, nil
}
