// Package api holds the faces of a pipeline: HTTP with JSON, and gRPC.
package api

import (
	"context"
	"errors"
	"net/http"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

// maxRequests is how many requests may be under way. More would only wait, and hold memory.
const maxRequests = 256

// service is what the faces share.
type service struct {
	pipeline *router.Pipeline
	slots    chan struct{}
}

// Register serves a pipeline on both protocols.
func Register(mux *http.ServeMux, server *grpc.Server, pipeline *router.Pipeline) {
	s := &service{pipeline, make(chan struct{}, maxRequests)}
	mux.HandleFunc("POST /v1/link", s.serveLink)
	rpc.RegisterLinkerServer(server, grpcFace{service: s})
}

// admit takes a slot for a request, or refuses it at once.
func (s *service) admit() (release func(), err error) {
	select {
	case s.slots <- struct{}{}:
		return func() { <-s.slots }, nil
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
