package outside

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// These run on synctest's clock, so minutes take no time.

func pass(g *gate, call func() error) error {
	ctx, cancel := context.WithTimeout(context.Background(), defaultTimeout)
	defer cancel()
	return g.pass(ctx, call)
}

func TestBreakerOpensAndLetsOneProbeThrough(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := newGate(6000, nil, func(string) {})
		var calls atomic.Int64
		var healthy atomic.Bool
		burst := func() int64 {
			calls.Store(0)
			var callers sync.WaitGroup
			for range 8 {
				callers.Go(func() {
					_ = pass(g, func() error {
						calls.Add(1)
						if time.Sleep(100 * time.Millisecond); healthy.Load() {
							return nil
						}
						return errTimeout
					})
				})
			}
			callers.Wait()
			return calls.Load()
		}
		if first, second := burst(), burst(); first < failuresToOpen || first >= failuresToOpen+concurrentCalls || second != 0 {
			t.Errorf("%d calls and then %d, want the breaker open after %d", first, second, failuresToOpen)
		}
		if time.Sleep(openFor); burst() != 1 {
			t.Error("more or fewer than one call probed the service")
		}
		time.Sleep(openFor)
		healthy.Store(true)
		if burst(); burst() != 8 {
			t.Error("the breaker stayed open after a success")
		}
	})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	for _, header := range []func() string{
		func() string { return "90" },
		func() string { return time.Now().Add(90 * time.Second).UTC().Format(http.TimeFormat) },
	} {
		synctest.Test(t, func(t *testing.T) {
			g, succeed := newGate(60, nil, func(string) {}), func() error { return nil }
			_ = pass(g, func() error { return slowDownError{errBusy, parseRetryAfter(header())} })
			time.Sleep(89 * time.Second)
			early := pass(g, succeed)
			time.Sleep(time.Second)
			if late := pass(g, succeed); !errors.Is(early, errPaused) || late != nil {
				t.Errorf("before the time: %v; after it: %v", early, late)
			}
		})
	}
}

func TestRateHoldsWhileReplicasJoinBehindACachingDNS(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const perMinute, replicas, run = 120, 4, 10 * time.Minute
		ctx, cancel := context.WithTimeout(t.Context(), run)
		defer cancel()
		began := time.Now()
		joinsAt := func(replica int) time.Duration { return time.Duration(replica) * 95 * time.Second }
		lookup := func(ctx context.Context) (addresses []string, _ error) {
			for i := range replicas {
				if joinsAt(i) <= time.Since(began).Truncate(30*time.Second) {
					addresses = append(addresses, "")
				}
			}
			return addresses, ctx.Err()
		}
		var lock sync.Mutex
		var calls []time.Duration
		var fleet sync.WaitGroup
		for i := range replicas {
			fleet.Go(func() {
				time.Sleep(joinsAt(i))
				peers, _ := JoinPeers(ctx, lookup)
				for g := newGate(perMinute, peers, nil); ctx.Err() == nil; time.Sleep(10 * time.Millisecond) {
					_ = pass(g, func() error {
						lock.Lock()
						defer lock.Unlock()
						calls = append(calls, time.Since(began))
						return nil
					})
				}
			})
		}
		fleet.Wait()
		for i, at := range calls {
			if end, _ := slices.BinarySearch(calls, at+time.Minute); end-i > perMinute+replicas {
				t.Fatalf("%d calls in the minute from %v", end-i, at)
			}
		}
		if least := int(run.Minutes() * perMinute * 0.8); len(calls) < least {
			t.Errorf("%d calls, want at least %d", len(calls), least)
		}
	})
}
