// Package api holds the faces of a pipeline: HTTP with JSON, and gRPC.
package api

import (
	"context"
	"errors"
	"net/http"
	"syscall"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/load"
)

// maxRequests is how many requests may be under way. More would only wait, and hold memory.
const maxRequests = 256

// service is what the faces share.
type service struct {
	linker   Linker
	slots    chan struct{}
	requests *load.Meter
}

// Register serves a pipeline on both protocols, and returns a way to read its load.
func Register(mux *http.ServeMux, server *grpc.Server, linker Linker) func() load.Report {
	s := newService(linker)
	mux.HandleFunc("POST /v1/link", s.serveLink)
	rpc.RegisterLinkerServer(server, grpcFace{service: s})
	return s.load
}

// RegisterFleet serves a linker to other routers. It asks for no token, so the server must require a client certificate.
func RegisterFleet(server *grpc.Server, linker Linker) {
	rpc.RegisterLinkerServer(server, grpcFace{service: newService(linker)})
}

func newService(linker Linker) *service {
	return &service{linker, make(chan struct{}, maxRequests), load.NewMeter(maxRequests)}
}

// load gives CPU time as the busy time: most of a request's own time is spent waiting for workers.
func (s *service) load() load.Report {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for other arguments.
	report := s.requests.Report()
	report.BusySeconds = time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds()
	return report
}

// admit takes a slot for a request, or refuses it at once.
func (s *service) admit() (release func(), err error) {
	select {
	case s.slots <- struct{}{}:
		end := s.requests.Begin()
		return func() { end(); <-s.slots }, nil
	default:
		return nil, status.Errorf(codes.ResourceExhausted, "%d requests are under way, which is the limit; try again shortly", maxRequests)
	}
}

// codeOf tells the caller's mistakes, overload, time-outs and lost workers apart.
func codeOf(err error) codes.Code {
	switch code := status.Code(err); {
	case fault.IsInput(err):
		return codes.InvalidArgument
	case errors.Is(err, context.Canceled):
		return codes.Canceled
	case errors.Is(err, context.DeadlineExceeded):
		return codes.DeadlineExceeded
	case code == codes.ResourceExhausted || code == codes.DeadlineExceeded || code == codes.Canceled || code == codes.Unavailable:
		return code
	case code == codes.FailedPrecondition: // A worker of another revision answered.
		return codes.Unavailable
	}
	return codes.Internal
}
