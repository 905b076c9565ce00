// Package replicas makes the processes behind a name look like one that does not
// fail. It balances each call, retries it on another replica, hedges it when it
// is overdue, and ejects the replicas that fail or hang. Every call through a
// Pool must therefore be safe to repeat.
package replicas

import (
	"context"
	"fmt"
	"net"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/backoff"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/protobuf/proto"

	"github.com/linkfleet/linkfleet/internal/fleettls"
	"github.com/linkfleet/linkfleet/internal/telemetry"
)

const (
	// MaxMessageBytes bounds an answer. It is about the most that protobuf allows.
	MaxMessageBytes = 2000 << 20
	// DefaultTimeout ends a call whose caller set no deadline. The longest document takes far less.
	DefaultTimeout = 5 * time.Minute

	// silence is how long a host may leave packets unacknowledged. A node that vanishes sends no reset.
	silence = 3 * time.Second
	// pingInterval finds a process that has frozen on a host that has not. gRPC allows no less.
	pingInterval = 10 * time.Second
	// WindowBytes is how much may be in flight to a peer. A fixed window spares the pings that would measure the link.
	WindowBytes = 4 << 20
)

// Options adjust a Pool. The zero value dials without TLS, and neither holds nor hedges.
type Options struct {
	// FleetTLS is the folder of the fleet's certificates.
	FleetTLS string
	// Hold is how long a call waits while there is no replica.
	Hold time.Duration
	// Hedge sends an overdue call to a second replica. The two share the call's
	// options, so those must not collect headers or trailers.
	Hedge bool

	// Lookup and Connect stand in for DNS and TCP, if set.
	Lookup  func(ctx context.Context, host string) ([]string, error)
	Connect func(ctx context.Context, address string) (net.Conn, error)
}

// Pool is a grpc.ClientConnInterface.
type Pool struct {
	target  string
	options Options
	conn    *grpc.ClientConn
	roster  *roster
	budget  budget
	usual   usualTimes
	metrics poolMetrics
}

// Dial starts to connect to all the addresses of a target: a host and a port, or several with commas between.
func Dial(target string, options Options) (*Pool, error) {
	names, err := parseTarget(target)
	if err != nil {
		return nil, err
	}
	credentials, err := fleettls.Credentials(options.FleetTLS)
	if err != nil {
		return nil, err
	}
	if options.Lookup == nil {
		options.Lookup = net.DefaultResolver.LookupHost
	}
	if options.Connect == nil {
		options.Connect = connect
	}
	p := &Pool{target: target, options: options, metrics: metricsOf(target)}
	p.roster = &roster{metrics: p.metrics}
	p.conn, err = grpc.NewClient("dns:///"+net.JoinHostPort(names[0].host, names[0].port),
		grpc.WithTransportCredentials(credentials),
		grpc.WithContextDialer(options.Connect),
		grpc.WithResolvers(pollingDNS{names, options.Lookup, p.roster}),
		grpc.WithDefaultServiceConfig(`{"loadBalancingConfig": [{"`+balancerName+`": {}}]}`),
		grpc.WithConnectParams(grpc.ConnectParams{
			Backoff:           backoff.Config{BaseDelay: 100 * time.Millisecond, Multiplier: 2, Jitter: 0.2, MaxDelay: lookupInterval},
			MinConnectTimeout: 5 * time.Second,
		}),
		// The time-out is also the socket's TCP_USER_TIMEOUT.
		grpc.WithKeepaliveParams(keepalive.ClientParameters{Time: pingInterval, Timeout: silence}),
		grpc.WithIdleTimeout(0),
		grpc.WithStaticStreamWindowSize(WindowBytes), grpc.WithStaticConnWindowSize(WindowBytes),
		grpc.WithDefaultCallOptions(grpc.MaxCallRecvMsgSize(MaxMessageBytes)),
		telemetry.TraceClient())
	if err != nil {
		return nil, fmt.Errorf("dialling %q: %w", target, err)
	}
	p.conn.Connect()
	open.Store(p, nil)
	return p, nil
}

// connect has the kernel probe a quiet connection, so that its loss is noticed even while a call only waits.
func connect(ctx context.Context, address string) (net.Conn, error) {
	dialer := net.Dialer{KeepAliveConfig: net.KeepAliveConfig{Enable: true, Idle: time.Second, Interval: time.Second}}
	return dialer.DialContext(ctx, "tcp", address)
}

// Invoke implements grpc.ClientConnInterface. The caller's deadline and cancellation reach the replica.
func (p *Pool) Invoke(ctx context.Context, method string, request, reply any, options ...grpc.CallOption) error {
	if _, set := ctx.Deadline(); !set {
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, p.options.Hold+DefaultTimeout)
		defer cancel()
	}
	p.budget.earn()
	c := &call{pool: p, method: method, request: request, options: options}
	if !p.options.Hedge {
		return c.persist(ctx, reply)
	}
	c.usual = p.usual.of(method, request.(proto.Message))
	return c.race(ctx, reply.(proto.Message))
}

// NewStream implements grpc.ClientConnInterface. A stream is balanced, and then stays with its replica.
func (p *Pool) NewStream(ctx context.Context, description *grpc.StreamDesc, method string, options ...grpc.CallOption) (grpc.ClientStream, error) {
	return p.conn.NewStream(ctx, description, method, options...)
}

// Census counts the replicas.
func (p *Pool) Census() Census { return p.roster.census() }

// Close drops the connections, and fails the calls under way.
func (p *Pool) Close() {
	open.Delete(p)
	_ = p.conn.Close()
}
