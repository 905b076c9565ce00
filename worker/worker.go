// Package worker defines what a router asks of its leaves. Workers call nobody
// and keep no state between calls.
//
// The methods have the signatures of the gRPC services, so a local worker is
// its own server, and the embedded pipeline is the same code as the fleet.
package worker

import (
	"context"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/replicas"
)

// Encoder runs the transformer.
type Encoder interface {
	Read(context.Context, *rpc.ReadRequest) (*rpc.ReadResponse, error)
	Embed(context.Context, *rpc.EmbedRequest) (*rpc.EmbedResponse, error)
}

// Searcher is a shard, near or far, or all of them together.
type Searcher interface {
	Search(context.Context, *rpc.SearchRequest) (*rpc.SearchResponse, error)
	Compare(context.Context, *rpc.CompareRequest) (*rpc.CompareResponse, error)
}

// MaxMessageBytes bounds one call between a router and a worker: some 200,000 spans of the widest preset.
const MaxMessageBytes = replicas.MaxMessageBytes
