package api

import (
	"context"

	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
)

type grpcFace struct {
	rpc.UnimplementedLinkerServer
	*service
}

func (g grpcFace) Link(ctx context.Context, request *rpc.LinkRequest) (*rpc.LinkResponse, error) {
	release, err := g.admit()
	if err != nil {
		return nil, err
	}
	defer release()
	documents, options, err := requestFromProto(request)
	if err != nil {
		return nil, status.Error(codeOf(err), err.Error())
	}
	answer, err := g.linker.Link(ctx, documents, options)
	if err != nil {
		return nil, status.Error(codeOf(err), err.Error())
	}
	return answerToProto(answer), nil
}
