package worker

import (
	"context"
	"net"
	"time"

	"google.golang.org/grpc/resolver"
)

// lookupInterval is how soon a new replica gets calls.
const lookupInterval = 2 * time.Second

// pollingDNS replaces gRPC's resolver, which looks a name up again only when a
// connection breaks, so never sees replicas that were added, and which waits up
// to two minutes after finding none.
type pollingDNS struct{}

func (pollingDNS) Scheme() string { return "dns" }

func (pollingDNS) Build(target resolver.Target, client resolver.ClientConn, _ resolver.BuildOptions) (resolver.Resolver, error) {
	host, port, err := net.SplitHostPort(target.Endpoint())
	if err != nil {
		return nil, err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for found := false; ctx.Err() == nil; {
			addresses, err := net.DefaultResolver.LookupHost(ctx, host)
			if err == nil {
				var state resolver.State
				for _, address := range addresses {
					state.Endpoints = append(state.Endpoints, resolver.Endpoint{Addresses: []resolver.Address{{Addr: net.JoinHostPort(address, port)}}})
				}
				found = true
				_ = client.UpdateState(state) // The next round tries again.
			} else if !found { // Otherwise the known replicas stay: it may be DNS that is down.
				client.ReportError(err)
			}
			select {
			case <-ctx.Done():
			case <-time.After(lookupInterval):
			}
		}
	}()
	return polling(stop), nil
}

type polling context.CancelFunc

func (polling) ResolveNow(resolver.ResolveNowOptions) {}
func (p polling) Close()                              { p() }
