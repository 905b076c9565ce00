package replicas_test

import (
	"context"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/replicas"
)

var hedging = replicas.Options{Hedge: true}

func TestNewReplicasGetTheirShareWithinSeconds(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 1, hedging)
		n.load(6, time.Second)
		n.add()
		n.add()
		n.load(6, 3*time.Second)
		takeCalls(n.nodes...)
		total := len(n.load(6, 2*time.Second))
		for i, node := range n.nodes {
			if calls := takeCalls(node); calls < total/4 {
				t.Errorf("replica %d got %d of %d calls", i, calls, total)
			}
		}
	})
}

func TestAReplicaThatFailsFastIsEjectedUntilItRecovers(t *testing.T) {
	for _, code := range []codes.Code{codes.Unavailable, codes.FailedPrecondition, codes.Unimplemented, codes.Internal, codes.Unknown} {
		synctest.Test(t, func(t *testing.T) {
			n := newNetwork(t, 2, replicas.Options{})
			n.nodes[0].failure.Store(status.New(code, "broken"))
			n.load(4, time.Second)
			takeCalls(n.nodes...)
			n.load(4, 8*time.Second)
			if calls := takeCalls(n.nodes[0]); calls > 4 || n.Census() != (replicas.Census{Ready: 1, Ejected: 1}) {
				t.Errorf("%v: it still got %d calls; %+v", code, calls, n.Census())
			}
			n.nodes[0].failure.Store(nil)
			time.Sleep(20 * time.Second)
			if n.load(4, time.Second); n.Census().Ready != 2 {
				t.Errorf("%v: after it recovered, %+v", code, n.Census())
			}
		})
	}
}

func TestACallThatAllRefuseEjectsNone(t *testing.T) {
	for code, attempts := range map[codes.Code]int{codes.InvalidArgument: 1, codes.Internal: 3, codes.Unavailable: 4} {
		synctest.Test(t, func(t *testing.T) {
			n := newNetwork(t, 3, hedging)
			for _, node := range n.nodes {
				node.failure.Store(status.New(code, "no"))
			}
			if err, calls := n.read(t.Context()), takeCalls(n.nodes...); status.Code(err) != code || calls != attempts || n.Census().Ready != 3 {
				t.Errorf("%v: %v after %d attempts; %+v", code, err, calls, n.Census())
			}
		})
	}
}

func TestLosingAReplicaFailsNoCall(t *testing.T) {
	for name, lose := range map[string]func(*node){
		"killed":   func(n *node) { n.server.Stop() },
		"drained":  func(n *node) { n.server.GracefulStop() },
		"hanging":  func(n *node) { n.extra.Store(int64(time.Hour)) },
		"vanished": func(n *node) { n.vanished.Store(true) },
	} {
		for _, clients := range []int{1, 32} {
			synctest.Test(t, func(t *testing.T) {
				n := newNetwork(t, 2, hedging)
				n.load(clients, 3*time.Second)
				time.AfterFunc(serviceTime/2, func() {
					n.dnsDown.Store(true)
					lose(n.nodes[0])
				})
				during, after := n.load(clients, 5*time.Second), n.load(clients, 15*time.Second)
				normal := time.Duration(clients+2) * serviceTime // One replica does the work of two.
				if slices.Max(during) > 5*time.Second || p99(after) > normal {
					t.Errorf("%s, %d clients: at worst %v, then p99 %v; want %v", name, clients, slices.Max(during), p99(after), normal)
				}
			})
		}
	}
}

func TestOneSlowReplicaDoesNotMoveP99(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 8, hedging)
		n.nodes[3].extra.Store(int64(9 * serviceTime))
		n.load(4, 5*time.Second)
		if got := p99(n.load(4, 5*time.Second)); got != serviceTime {
			t.Errorf("p99 is %v, want %v", got, serviceTime)
		}
	})
}

func TestOverloadIsNotAmplified(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 3, hedging)
		n.load(1, time.Second)
		takeCalls(n.nodes...)
		const duration = 10 * time.Second
		answered, capacity := len(n.load(150, duration)), int(3*duration/serviceTime)
		if calls := takeCalls(n.nodes...); calls > answered*105/100+20 || answered < capacity || n.Census().Ready != 3 {
			t.Errorf("%d attempts for %d answers, with room for %d; %+v", calls, answered, capacity, n.Census())
		}

		for _, node := range n.nodes {
			node.failure.Store(status.New(codes.ResourceExhausted, "full"))
		}
		for range 400 {
			if err := n.read(t.Context()); status.Code(err) != codes.ResourceExhausted {
				t.Fatal(err)
			}
		}
		if calls := takeCalls(n.nodes...); calls > 430 || n.Census().Ready != 3 {
			t.Errorf("%d attempts for 400 refusals; %+v", calls, n.Census())
		}
	})
}

func TestDeadlinesAndCancellationReachTheReplica(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		n := newNetwork(t, 1, hedging)
		only := n.nodes[0]
		only.extra.Store(int64(time.Hour))
		short, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		for _, test := range []struct {
			ctx  context.Context
			want time.Duration
		}{{short, time.Second}, {t.Context(), replicas.DefaultTimeout}} {
			began := time.Now()
			if err := n.read(test.ctx); status.Code(err) != codes.DeadlineExceeded || only.deadline.Load().Sub(began) != test.want {
				t.Errorf("%v, with a deadline after %v; want %v", err, only.deadline.Load().Sub(began), test.want)
			}
		}
		abandoned, cancel := context.WithCancel(t.Context())
		time.AfterFunc(time.Second, cancel)
		err := n.read(abandoned)
		if synctest.Wait(); status.Code(err) != codes.Canceled || only.cancelled.Load() != 3 {
			t.Errorf("%v, and the replica gave up %d of 3 calls", err, only.cancelled.Load())
		}
	})
}

func TestACallWaitsForAFirstReplicaOnlyIfHeld(t *testing.T) {
	for hold, want := range map[time.Duration]codes.Code{0: codes.Unavailable, 10 * time.Second: codes.Unavailable, time.Minute: codes.OK} {
		synctest.Test(t, func(t *testing.T) {
			n := newNetwork(t, 0, replicas.Options{Hold: hold, Hedge: true})
			defer time.AfterFunc(30*time.Second, n.add).Stop()
			began := time.Now()
			if err := n.read(t.Context()); status.Code(err) != want || time.Since(began) > hold+200*time.Millisecond {
				t.Errorf("holding for %v gave %v after %v", hold, err, time.Since(began))
			}
		})
	}
}

func TestATargetNeedsAHostAndAPort(t *testing.T) {
	for _, target := range []string{"", "shard-0", "http://shard-0:9090", ":9090", "a:1,"} {
		if _, err := replicas.Dial(target, replicas.Options{}); !fault.IsInput(err) {
			t.Errorf("%q gave %v", target, err)
		}
	}
}
