package replicas

import (
	"google.golang.org/grpc/balancer"
	"google.golang.org/grpc/balancer/endpointsharding"
	"google.golang.org/grpc/balancer/pickfirst"
	"google.golang.org/grpc/connectivity"
)

// gRPC keeps a connection to each address, and the roster chooses among them.
// gRPC's own policies cannot send a retry to another replica, and it has no hedging.
const balancerName = "linkfleet_replicas"

func init() { balancer.Register(builder{}) }

type (
	builder    struct{}
	rosterKey  struct{}
	attemptKey struct{}
)

func (builder) Name() string { return balancerName }

func (builder) Build(conn balancer.ClientConn, options balancer.BuildOptions) balancer.Balancer {
	b := &rosterBalancer{ClientConn: conn}
	b.Balancer = endpointsharding.NewBalancer(b, options, balancer.Get(pickfirst.Name).Build, endpointsharding.Options{})
	return b
}

type rosterBalancer struct {
	balancer.ClientConn
	balancer.Balancer
	roster *roster
}

func (b *rosterBalancer) UpdateClientConnState(state balancer.ClientConnState) error {
	if b.roster == nil { // No connection exists yet, so nothing else reads it.
		b.roster = state.ResolverState.Attributes.Value(rosterKey{}).(*roster)
	}
	return b.Balancer.UpdateClientConnState(balancer.ClientConnState{ResolverState: state.ResolverState})
}

func (b *rosterBalancer) UpdateState(state balancer.State) {
	if b.roster != nil {
		connections := map[string]balancer.Picker{}
		for _, child := range endpointsharding.ChildStatesFromPicker(state.Picker) {
			address := child.Endpoint.Addresses[0].Addr
			if connections[address] = nil; child.State.ConnectivityState == connectivity.Ready {
				connections[address] = child.State.Picker
			}
		}
		b.roster.update(connections)
		state.Picker = picker{b.roster, state.Picker}
	}
	b.ClientConn.UpdateState(state)
}

type picker struct {
	roster *roster
	// unconnected waits for a connection, or says why there is none.
	unconnected balancer.Picker
}

func (p picker) Pick(info balancer.PickInfo) (balancer.PickResult, error) {
	a, unary := info.Ctx.Value(attemptKey{}).(*attempt)
	if !unary {
		a = &attempt{call: &call{}}
	}
	connection, done := p.roster.assign(a)
	if connection == nil {
		return p.unconnected.Pick(info)
	}
	result, err := connection.Pick(info)
	if err != nil {
		done()
		return result, err
	}
	result.Done = func(balancer.DoneInfo) { done() }
	return result, nil
}
