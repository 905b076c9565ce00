package api

import (
	"context"
	"math"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

// Remote links with another router. Its answers and kinds of error are those of that router's Local.
func Remote(connection grpc.ClientConnInterface) Linker {
	return remote{rpc.NewLinkerClient(connection)}
}

type remote struct{ client rpc.LinkerClient }

func (r remote) Link(ctx context.Context, documents []router.Document, options router.Options) (Answer, error) {
	// Protobuf can carry neither broken UTF-8 nor a number that overflows.
	if err := router.CheckRequest(documents, options); err != nil {
		return Answer{}, err
	}
	response, err := r.client.Link(ctx, requestToProto(documents, options), grpc.MaxCallRecvMsgSize(math.MaxInt32))
	if status.Code(err) == codes.InvalidArgument {
		return Answer{}, fault.Input("%s", status.Convert(err).Message())
	}
	if err != nil {
		return Answer{}, err
	}
	return answerFromProto(response), nil
}
