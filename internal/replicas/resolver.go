package replicas

import (
	"context"
	"errors"
	"net"
	"strings"
	"time"

	"google.golang.org/grpc/attributes"
	"google.golang.org/grpc/resolver"

	"github.com/linkfleet/linkfleet/internal/fault"
)

const (
	// lookupInterval is how soon a new replica gets calls.
	lookupInterval = 2 * time.Second
	lookupTimeout  = 5 * time.Second
)

// pollingDNS replaces gRPC's resolver, which looks a name up again only when a
// connection breaks, so never sees replicas that were added, and which waits up
// to two minutes after finding none.
type pollingDNS struct {
	names  []dnsName
	lookup func(ctx context.Context, host string) ([]string, error)
	// roster reaches the balancer with the addresses.
	roster *roster
}

type dnsName struct{ host, port string }

func parseTarget(target string) (names []dnsName, err error) {
	for name := range strings.SplitSeq(strings.TrimPrefix(target, "dns:///"), ",") {
		host, port, err := net.SplitHostPort(strings.TrimSpace(name))
		if err != nil || host == "" || port == "" || strings.Contains(name, "/") {
			return nil, fault.Input("%q is not a host and a port, such as shard-0:9090, or several with commas between", target)
		}
		names = append(names, dnsName{host, port})
	}
	return names, nil
}

func (pollingDNS) Scheme() string { return "dns" }

func (d pollingDNS) Build(_ resolver.Target, client resolver.ClientConn, _ resolver.BuildOptions) (resolver.Resolver, error) {
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		for known := make([][]string, len(d.names)); ctx.Err() == nil; {
			if endpoints, err := d.resolve(ctx, known); len(endpoints) == 0 {
				client.ReportError(err)
			} else { // If this fails, the next round tries again.
				_ = client.UpdateState(resolver.State{Endpoints: endpoints, Attributes: attributes.New(rosterKey{}, d.roster)})
			}
			select {
			case <-ctx.Done():
			case <-time.After(lookupInterval):
			}
		}
	}()
	return polling(stop), nil
}

// resolve updates the addresses known for each name. A name that does not resolve keeps them: it may be DNS that is down.
func (d pollingDNS) resolve(ctx context.Context, known [][]string) (endpoints []resolver.Endpoint, failure error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	failure = errors.New("the name has no address")
	for i, name := range d.names {
		if addresses, err := d.lookup(ctx, name.host); err != nil {
			failure = err
		} else if len(addresses) > 0 {
			known[i] = addresses
		}
		for _, address := range known[i] {
			endpoints = append(endpoints, resolver.Endpoint{Addresses: []resolver.Address{{Addr: net.JoinHostPort(address, name.port)}}})
		}
	}
	return endpoints, failure
}

type polling context.CancelFunc

func (polling) ResolveNow(resolver.ResolveNowOptions) {}
func (p polling) Close()                              { p() }
