package server

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/health/grpc_health_v1"
	"google.golang.org/grpc/status"
)

var errStopping = status.Error(codes.Unavailable, "the server is stopping; open a new stream, and send what was not answered again")

// endWithServer keeps a stream that could stay open for ever from holding up a stop.
// Its handler receives no more, and may still answer what it has received.
func (s *Server) endWithServer(service any, stream grpc.ServerStream, info *grpc.StreamServerInfo, handler grpc.StreamHandler) error {
	ctx, cancel := context.WithCancel(stream.Context())
	defer cancel()
	if info.FullMethod == grpc_health_v1.Health_Watch_FullMethodName {
		defer context.AfterFunc(s.stopping, cancel)()
	} else if !info.IsClientStream {
		return handler(service, stream)
	}
	return handler(service, &stoppableStream{stream, ctx, s.stopping})
}

type stoppableStream struct {
	grpc.ServerStream
	ctx, stopping context.Context
}

func (s *stoppableStream) Context() context.Context { return s.ctx }

// RecvMsg leaves a receive behind if the server stops. That ends when the handler returns.
func (s *stoppableStream) RecvMsg(message any) error {
	if s.stopping.Err() != nil {
		return errStopping
	}
	received := make(chan error, 1)
	go func() { received <- s.ServerStream.RecvMsg(message) }()
	select {
	case err := <-received:
		return err
	case <-s.stopping.Done():
		return errStopping
	}
}
