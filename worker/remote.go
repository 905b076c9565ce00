package worker

import (
	"context"
	"fmt"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials/insecure"
	_ "google.golang.org/grpc/health" // Lets the balancer leave out replicas that say they are not serving.
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
)

// serviceConfig spreads calls, not connections, over a target's replicas, and
// retries on another when one is gone. Every worker call is safe to repeat.
const serviceConfig = `{
	"loadBalancingConfig": [{"round_robin": {}}],
	"healthCheckConfig": {"serviceName": ""},
	"methodConfig": [{"name": [{}], "retryPolicy": {"maxAttempts": 3, "initialBackoff": "0.02s", "maxBackoff": "0.2s",
		"backoffMultiplier": 3, "retryableStatusCodes": ["UNAVAILABLE"]}}]
}`

// Remote is an Encoder or a Searcher in other processes.
type Remote struct {
	conn *grpc.ClientConn
}

// Dial prepares to call the replicas behind a gRPC target, such as dns:///shard-0:9090.
// While there is none, a call waits for up to hold.
func Dial(target string, hold time.Duration) (*Remote, error) {
	conn, err := grpc.NewClient(target,
		grpc.WithTransportCredentials(insecure.NewCredentials()),
		grpc.WithNoProxy(),
		grpc.WithUnaryInterceptor(holding(hold)),
		grpc.WithResolvers(pollingDNS{}),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: lookupInterval},
			MinConnectTimeout: 5 * time.Second,
		}),
		grpc.WithDefaultServiceConfig(serviceConfig),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessageBytes)))
	if err != nil {
		return nil, fmt.Errorf("worker %q: %w", target, err)
	}
	return &Remote{conn}, nil
}

func holding(hold time.Duration) grpc.UnaryClientInterceptor {
	const pause = 100 * time.Millisecond
	return func(ctx context.Context, method string, request, reply any, conn *grpc.ClientConn, invoke grpc.UnaryInvoker, options ...grpc.CallOption) error {
		for deadline := time.Now().Add(hold); ; {
			err := invoke(ctx, method, request, reply, conn, options...)
			if status.Code(err) != codes.Unavailable || !time.Now().Before(deadline) {
				return err
			}
			select {
			case <-ctx.Done():
				return ctx.Err()
			case <-time.After(pause):
			}
		}
	}
}

// Close drops the connections.
func (r *Remote) Close() { _ = r.conn.Close() }

// Read implements Encoder.
func (r *Remote) Read(ctx context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	return rpc.NewEncoderClient(r.conn).Read(ctx, request)
}

// Embed implements Encoder.
func (r *Remote) Embed(ctx context.Context, request *rpc.EmbedRequest) (*rpc.EmbedResponse, error) {
	return rpc.NewEncoderClient(r.conn).Embed(ctx, request)
}

// Search implements Searcher.
func (r *Remote) Search(ctx context.Context, request *rpc.SearchRequest) (*rpc.SearchResponse, error) {
	return rpc.NewShardClient(r.conn).Search(ctx, request)
}

// Compare implements Searcher.
func (r *Remote) Compare(ctx context.Context, request *rpc.CompareRequest) (*rpc.CompareResponse, error) {
	return rpc.NewShardClient(r.conn).Compare(ctx, request)
}
