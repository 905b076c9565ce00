package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"google.golang.org/grpc"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
)

const (
	// readTimeout lets the largest request arrive over a slow link, and no client hold a connection for ever.
	headerTimeout, readTimeout, idleTimeout = 10 * time.Second, 2 * time.Minute, 5 * time.Minute
	// finishTimeout is how long requests under way get once the server stops.
	finishTimeout = 20 * time.Second
)

// endpoint is a listener and its server. finish waits for the requests under way, and abort ends them.
type endpoint struct {
	name, address        string
	serve                func(net.Listener) error
	drain, finish, abort func()
}

// Run serves until ctx ends. No handler is running when it returns, so what they use may be freed.
func (s *Server) Run(ctx context.Context) error {
	defer s.stopTracing()
	endpoints := slices.DeleteFunc([]endpoint{
		httpEndpoint(ctx, "admin", s.options.Admin, s.Admin, nil),
		httpEndpoint(ctx, "HTTP", s.options.HTTP, s.public, s.tls),
		grpcEndpoint("gRPC", s.options.GRPC, s.GRPC),
		grpcEndpoint("the fleet", s.options.FleetGRPC, s.Fleet),
	}, func(e endpoint) bool { return e.address == "" })
	if len(endpoints) == 0 {
		return fault.Input("there is nowhere to listen; give --http or --grpc an address")
	}
	if s.invalid != nil {
		return s.invalid
	}

	listeners := make([]net.Listener, len(endpoints))
	for i, e := range endpoints {
		var err error
		if listeners[i], err = new(net.ListenConfig).Listen(ctx, "tcp", e.address); err != nil {
			return fmt.Errorf("cannot serve %s on %q: %w; choose another address, such as 127.0.0.1:0 for any free port", e.name, e.address, err)
		}
		defer listeners[i].Close()
	}
	group, running := errgroup.WithContext(ctx)
	for i, e := range endpoints {
		progress.Printf(ctx, "Serving %s on %s", e.name, listeners[i].Addr())
		group.Go(func() error {
			if err := e.serve(listeners[i]); !errors.Is(err, http.ErrServerClosed) && !errors.Is(err, grpc.ErrServerStopped) {
				return err
			}
			return nil
		})
	}

	<-running.Done()
	s.draining.Store(true)
	s.health.Shutdown()
	for _, e := range endpoints {
		e.drain()
	}
	time.Sleep(s.options.Drain)
	s.stop()
	for _, e := range endpoints {
		group.Go(func() error {
			defer time.AfterFunc(finishTimeout, e.abort).Stop()
			e.finish()
			return nil
		})
	}
	return group.Wait()
}

func grpcEndpoint(name, address string, server *grpc.Server) endpoint {
	return endpoint{name, address, server.Serve, func() {}, server.GracefulStop, server.Stop}
}

func httpEndpoint(ctx context.Context, name, address string, handler http.Handler, secure *tls.Config) endpoint {
	ctx = context.WithoutCancel(ctx)
	requests, abandon := context.WithCancel(ctx)
	var draining atomic.Bool
	var handlers sync.RWMutex
	web := &http.Server{
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if !handlers.TryRLock() {
				panic(http.ErrAbortHandler)
			}
			defer handlers.RUnlock()
			// Closing idle connections instead would lose the requests just then on their way.
			if draining.Load() {
				w.Header().Set("Connection", "close")
			}
			handler.ServeHTTP(w, r)
		}),
		BaseContext: func(net.Listener) context.Context { return requests }, TLSConfig: secure.Clone(),
		ReadHeaderTimeout: headerTimeout, ReadTimeout: readTimeout, IdleTimeout: idleTimeout,
	}
	e := endpoint{name, address, web.Serve, func() { draining.Store(true) }, nil, nil}
	if secure != nil {
		e.serve = func(listener net.Listener) error { return web.ServeTLS(listener, "", "") }
	}
	e.finish = func() {
		_ = web.Shutdown(ctx) // It can only fail to close a listener.
		handlers.Lock()       // After an abort, Shutdown does not wait for them.
	}
	e.abort = func() {
		abandon()
		_ = web.Close() // A client that does not read would block its handler for ever.
	}
	return e
}
