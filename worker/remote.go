package worker

import (
	"context"
	"time"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/replicas"
)

// Remote is an Encoder or a Searcher in other processes.
type Remote struct {
	*replicas.Pool
}

// Dial prepares to call the replicas behind a target, such as shard-0:9090. While there is
// none, a call waits for up to hold. fleetTLS is the folder of the fleet's certificates, or "".
func Dial(target string, hold time.Duration, fleetTLS string) (*Remote, error) {
	pool, err := replicas.Dial(target, replicas.Options{FleetTLS: fleetTLS, Hold: hold, Hedge: true})
	if err != nil {
		return nil, err
	}
	return &Remote{pool}, nil
}

// Read implements Encoder.
func (r *Remote) Read(ctx context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	return rpc.NewEncoderClient(r.Pool).Read(ctx, request)
}

// Embed implements Encoder.
func (r *Remote) Embed(ctx context.Context, request *rpc.EmbedRequest) (*rpc.EmbedResponse, error) {
	return rpc.NewEncoderClient(r.Pool).Embed(ctx, request)
}

// Search implements Searcher.
func (r *Remote) Search(ctx context.Context, request *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	return rpc.NewShardClient(r.Pool).Search(ctx, request)
}

// Compare implements Searcher.
func (r *Remote) Compare(ctx context.Context, request *rpc.CompareRequest) (*rpc.CompareResponse, error) {
	return rpc.NewShardClient(r.Pool).Compare(ctx, request)
}
