package api

import (
	"context"
	"errors"
	"io"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	"github.com/linkfleet/linkfleet/api/rpc"
)

// linkerService takes the place of the generated description, in which a unary handler starts only
// when its message has been read. Here a call with no token or no slot is refused before that.
var linkerService = grpc.ServiceDesc{
	ServiceName: rpc.Linker_ServiceDesc.ServiceName,
	HandlerType: (*any)(nil),
	Metadata:    rpc.Linker_ServiceDesc.Metadata,
	Streams: []grpc.StreamDesc{
		{StreamName: "Link", Handler: func(a any, call grpc.ServerStream) error { return a.(*API).serveMessage(call, true) }},
		{StreamName: "LinkStream", ClientStreams: true, ServerStreams: true, Handler: func(a any, call grpc.ServerStream) error { return a.(*API).serveStream(call) }},
	},
}

func (a *API) serveStream(call grpc.ServerStream) error {
	for {
		if err := a.serveMessage(call, false); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// serveMessage checks the token for each message, so a stream does not outlive it.
func (a *API) serveMessage(call grpc.ServerStream, unary bool) error {
	ctx := call.Context()
	if err := a.authorize(ctx, strings.Join(metadata.ValueFromIncomingContext(ctx, "authorization"), ",")); err != nil {
		return err
	}
	if unary { // A stream's next message may be hours away.
		if err := a.queue.hasRoom(); err != nil {
			return err
		}
	}
	var request rpc.LinkRequest
	if err := call.RecvMsg(&request); err != nil {
		return err
	}
	response, err := a.answerMessage(ctx, &request)
	if err != nil {
		return classify(err)
	}
	return call.SendMsg(response)
}

func (a *API) answerMessage(ctx context.Context, request *rpc.LinkRequest) (*rpc.LinkResponse, error) {
	ticket := a.queue.ticket()
	defer ticket.close()
	if err := ticket.grow(proto.Size(request)); err != nil {
		return nil, err
	}
	documents, options, err := requestFromProto(request)
	if err != nil {
		return nil, err
	}
	answer, err := ticket.link(ctx, a.linker, documents, options)
	return answerToProto(answer), err
}
