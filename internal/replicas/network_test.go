package replicas_test

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/keepalive"
	"google.golang.org/grpc/status"
	"google.golang.org/grpc/test/bufconn"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/replicas"
)

// The tests run real gRPC over connections in memory, under the clock of
// testing/synctest. So their times are exact, however busy the machine is.

const serviceTime = 20 * time.Millisecond

// node is a replica that works on one call at a time.
type node struct {
	rpc.UnimplementedEncoderServer
	server   *grpc.Server
	listener *bufconn.Listener
	core     chan struct{}

	calls, cancelled atomic.Int32
	extra            atomic.Int64
	failure          atomic.Pointer[status.Status]
	vanished         atomic.Bool
	deadline         atomic.Pointer[time.Time]
}

func (n *node) Read(ctx context.Context, request *rpc.ReadRequest) (*rpc.ReadResponse, error) {
	n.calls.Add(1)
	if deadline, set := ctx.Deadline(); set {
		n.deadline.Store(&deadline)
	}
	if err := n.failure.Load().Err(); err != nil {
		return nil, err
	}
	select {
	case n.core <- struct{}{}:
		defer func() { <-n.core }()
		select {
		case <-time.After(serviceTime + time.Duration(n.extra.Load())):
			return &rpc.ReadResponse{Spans: []*rpc.Span{{End: int32(len(request.GetText()))}}}, nil
		case <-ctx.Done():
		}
	case <-ctx.Done():
	}
	n.cancelled.Add(1)
	return nil, ctx.Err()
}

// lossyConn drops what is sent either way once its node has vanished.
type lossyConn struct {
	net.Conn
	node *node
}

func (c lossyConn) Write(p []byte) (int, error) {
	if c.node.vanished.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func (c lossyConn) Read(p []byte) (int, error) {
	for {
		if n, err := c.Conn.Read(p); err != nil || !c.node.vanished.Load() {
			return n, err
		}
	}
}

type network struct {
	*replicas.Pool
	t       *testing.T
	lock    sync.Mutex
	nodes   []*node
	dnsDown atomic.Bool
}

func newNetwork(t *testing.T, nodes int, options replicas.Options) *network {
	t.Helper()
	n := &network{t: t}
	for range nodes {
		n.add()
	}
	options.Lookup, options.Connect = n.lookup, n.connect
	var err error
	if n.Pool, err = replicas.Dial("dns:///encoder:9090", options); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(n.Close)
	time.Sleep(time.Second)
	return n
}

func (n *network) add() {
	added := &node{listener: bufconn.Listen(1 << 16), core: make(chan struct{}, 1)}
	added.server = grpc.NewServer(grpc.KeepaliveEnforcementPolicy(keepalive.EnforcementPolicy{MinTime: time.Second}))
	rpc.RegisterEncoderServer(added.server, added)
	go func() { _ = added.server.Serve(added.listener) }()
	n.t.Cleanup(added.server.Stop)
	n.lock.Lock()
	defer n.lock.Unlock()
	n.nodes = append(n.nodes, added)
}

func (n *network) lookup(context.Context, string) (addresses []string, err error) {
	n.lock.Lock()
	defer n.lock.Unlock()
	if n.dnsDown.Load() || len(n.nodes) == 0 {
		return nil, errors.New("no such host")
	}
	for i := range n.nodes {
		addresses = append(addresses, fmt.Sprint("node", i))
	}
	return addresses, nil
}

func (n *network) connect(ctx context.Context, address string) (net.Conn, error) {
	var i int
	if _, err := fmt.Sscanf(address, "node%d:9090", &i); err != nil {
		return nil, err
	}
	n.lock.Lock()
	to := n.nodes[i]
	n.lock.Unlock()
	conn, err := to.listener.DialContext(ctx)
	if err != nil {
		return nil, err
	}
	return lossyConn{conn, to}, nil
}

func (n *network) read(ctx context.Context) error {
	response, err := rpc.NewEncoderClient(n).Read(ctx, &rpc.ReadRequest{Text: "Paris"})
	if spans := response.GetSpans(); err == nil && (len(spans) != 1 || spans[0].GetEnd() != 5) {
		return fmt.Errorf("a wrong answer: %v", response)
	}
	return err
}

// load has some clients call without a pause, fails the test if a call fails, and returns the sorted latencies.
func (n *network) load(clients int, duration time.Duration) (latencies []time.Duration) {
	var group sync.WaitGroup
	var lock sync.Mutex
	end := time.Now().Add(duration)
	for range clients {
		group.Go(func() {
			for time.Now().Before(end) {
				began := time.Now()
				if err := n.read(n.t.Context()); err != nil {
					n.t.Error(err)
					return
				}
				lock.Lock()
				latencies = append(latencies, time.Since(began))
				lock.Unlock()
			}
		})
	}
	group.Wait()
	slices.Sort(latencies)
	return latencies
}

// takeCalls returns how many calls the nodes have had since it was last asked.
func takeCalls(nodes ...*node) (calls int) {
	for _, n := range nodes {
		calls += int(n.calls.Swap(0))
	}
	return calls
}

func p99(sorted []time.Duration) time.Duration { return sorted[len(sorted)*99/100] }
