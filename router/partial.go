package router

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/telemetry"
)

// leastGrace is how long a shard may lag behind the first to answer, if the deadline leaves time for that.
const leastGrace = 3 * time.Second

type coverageKey struct{}

// coverage records the shards that one request does without.
type coverage struct {
	lock    sync.Mutex
	missing map[int]error
}

// AllowPartial lets the request that runs under the returned context do without
// shards that are out of reach or hang. It still fails if they all are. The
// function lists, in order, the shards that were left out.
func AllowPartial(ctx context.Context) (context.Context, func() (missingShards []int)) {
	c := &coverage{missing: map[int]error{}}
	return context.WithValue(ctx, coverageKey{}, c), func() []int {
		c.lock.Lock()
		defer c.lock.Unlock()
		return slices.Sorted(maps.Keys(c.missing))
	}
}

// gather calls the shards that have not gone missing, and adds to those that have.
func (c *coverage) gather(ctx context.Context, shards int, call func(ctx context.Context, shard int) error) error {
	calls, giveUp := context.WithCancel(ctx)
	defer giveUp()
	began, failures := time.Now(), make([]error, shards)
	var group sync.WaitGroup
	// The wait is cut short only once there is something to answer with. If all are slow, none is at fault.
	startGrace := sync.OnceFunc(func() {
		timer := time.AfterFunc(grace(ctx, time.Since(began)), giveUp)
		context.AfterFunc(calls, func() { timer.Stop() })
	})
	for shard := range shards {
		if c.lacks(shard) {
			continue
		}
		group.Go(func() {
			switch err := call(calls, shard); {
			case err == nil:
				startGrace()
			case ctx.Err() == nil && unreachable(err):
				c.leaveOut(shard, err)
			case ctx.Err() == nil && calls.Err() != nil:
				c.leaveOut(shard, ShardError{shard, status.Error(codes.Unavailable, "it did not answer in time")})
			default:
				failures[shard] = err
			}
		})
	}
	group.Wait()
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	c.lock.Lock()
	defer c.lock.Unlock()
	if len(c.missing) == shards {
		return fmt.Errorf("no shard can be reached; %w", c.missing[0])
	}
	return nil
}

// grace leaves half of the caller's time for the rest of the request.
func grace(ctx context.Context, firstAnswer time.Duration) time.Duration {
	wait := max(leastGrace, 2*firstAnswer)
	if deadline, set := ctx.Deadline(); set {
		return min(wait, time.Until(deadline)/2)
	}
	return wait
}

// unreachable includes FailedPrecondition: another worker may have taken over a lost shard's address.
func unreachable(err error) bool {
	return status.Code(err) == codes.Unavailable || status.Code(err) == codes.FailedPrecondition
}

func (c *coverage) lacks(shard int) bool {
	c.lock.Lock()
	defer c.lock.Unlock()
	return c.missing[shard] != nil
}

func (c *coverage) leaveOut(shard int, cause error) {
	c.lock.Lock()
	defer c.lock.Unlock()
	if c.missing[shard] == nil {
		c.missing[shard] = cause
		telemetry.ShardLeftOut(shard)
	}
}
