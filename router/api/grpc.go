package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/router"
)

const (
	// MaxMessageBytes bounds a client's message. It is below the limit of HTTP because gRPC holds a
	// whole message before the queue can count it; a stream carries any amount.
	MaxMessageBytes = 8 << 20
	// MaxFleetMessageBytes has room for whatever another router has admitted.
	MaxFleetMessageBytes = 2 * router.MaxRequestBytes
)

// linkerService takes the place of the generated description, in which a unary handler starts only
// when its message has been read. Here a call with no token or no slot is refused before that.
var linkerService = grpc.ServiceDesc{
	ServiceName: rpc.Linker_ServiceDesc.ServiceName,
	HandlerType: (*any)(nil),
	Metadata:    rpc.Linker_ServiceDesc.Metadata,
	Streams: []grpc.StreamDesc{
		{StreamName: "Link", Handler: func(a any, call grpc.ServerStream) error { return a.(*API).serveCall(call) }},
		{StreamName: "LinkStream", ClientStreams: true, ServerStreams: true, Handler: func(a any, call grpc.ServerStream) error { return a.(*API).serveStream(call) }},
	},
}

func (a *API) serveCall(call grpc.ServerStream) error {
	if err := cmp.Or(a.authorizeCall(call.Context()), a.queue.hasRoom()); err != nil {
		return err
	}
	var request rpc.LinkRequest
	if err := call.RecvMsg(&request); err != nil {
		return err
	}
	return a.answerMessage(call, &request)
}

func (a *API) serveStream(call grpc.ServerStream) error {
	if err := a.authorizeCall(call.Context()); err != nil {
		return err
	}
	for {
		var request rpc.LinkRequest
		if err := call.RecvMsg(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		// A stream does not outlive its token.
		if err := a.authorizeCall(call.Context()); err != nil {
			return err
		}
		if err := a.answerMessage(call, &request); err != nil {
			return err
		}
	}
}

func (a *API) authorizeCall(ctx context.Context) error {
	return a.authorize(ctx, strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ","))
}

func (a *API) answerMessage(call grpc.ServerStream, request *rpc.LinkRequest) error {
	ticket := a.queue.ticket()
	defer ticket.close()
	documents, options, err := requestFromProto(request)
	if err := cmp.Or(err, ticket.grow(proto.Size(request))); err != nil {
		return classify(err)
	}
	answer, err := ticket.link(call.Context(), a.linker, documents, options)
	if err != nil {
		return classify(err)
	}
	return call.SendMsg(answerToProto(answer))
}
