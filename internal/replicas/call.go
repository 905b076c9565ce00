package replicas

import (
	"context"
	"slices"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
)

const (
	// maxAttempts is enough for a call to get past the replicas of a node that is gone.
	maxAttempts = 4
	// The pauses before a call goes back to a replica that was unavailable.
	firstPause, longestPause = 10 * time.Millisecond, 100 * time.Millisecond
)

// call is one question, which may be put to several replicas.
type call struct {
	pool    *Pool
	method  string
	request any
	options []grpc.CallOption
	// usual is nil unless the pool hedges.
	usual    *usualTime
	attempts []*attempt
}

type attempt struct {
	call    *call
	replica *replica
	began   time.Time
	outcome outcome
}

type outcome int

const (
	pending outcome = iota
	prompt
	late
	// failed may be the replica's fault, and blameless is not.
	failed
	blameless
)

func (c *call) tried(r *replica) bool {
	return slices.ContainsFunc(c.attempts, func(a *attempt) bool { return a.replica == r })
}

// replicaFault reports whether another replica might not give that code. FailedPrecondition
// comes from one that holds another index, and Unimplemented from one of another version.
func replicaFault(code codes.Code) bool {
	return slices.Contains([]codes.Code{codes.Unavailable, codes.FailedPrecondition, codes.Unimplemented, codes.Internal, codes.Unknown}, code)
}

func (c *call) try(ctx context.Context, reply any) error {
	a := &attempt{call: c}
	err := c.pool.conn.Invoke(context.WithValue(ctx, attemptKey{}, a), c.method, c.request, reply, c.options...)
	result := blameless
	switch {
	case err == nil && c.usual != nil && c.usual.observe(time.Since(a.began)):
		result = late
	case err == nil:
		result = prompt
	case replicaFault(status.Code(err)):
		result = failed
	}
	c.pool.roster.settle(a, result)
	return err
}

// persist tries until there is an answer, or no reason to hope for one.
func (c *call) persist(ctx context.Context, reply any) error {
	held, pause := time.Now().Add(c.pool.options.Hold), firstPause
	for attempts := 1; ; attempts++ {
		err := c.try(ctx, reply)
		if err == nil {
			return nil
		}
		code, more := status.Code(err), attempts < maxAttempts
		elsewhere := more && c.pool.roster.hasOther(c)
		switch {
		case elsewhere && replicaFault(code):
		case elsewhere && code == codes.ResourceExhausted && c.pool.budget.spend():
		// While a worker has no replica, another may have been given its last address.
		case more && code == codes.Unavailable, time.Now().Before(held) && (code == codes.Unavailable || code == codes.FailedPrecondition):
			if !sleep(ctx, pause) {
				return status.Errorf(status.FromContextError(ctx.Err()).Code(), "%v while waiting for a replica: %s", ctx.Err(), status.Convert(err).Message())
			}
			pause = min(2*pause, longestPause)
		default:
			return err
		}
		if more {
			c.pool.metrics.retries.WithLabelValues(code.String()).Inc()
		}
	}
}

// race is persist with a hedge: if the answer is overdue, another replica is asked too.
func (c *call) race(ctx context.Context, reply proto.Message) error {
	ctx, finish := context.WithCancel(ctx)
	defer finish()
	patience, hedged := c.usual.patience(), make(chan proto.Message, 1)
	kind := reply.ProtoReflect().Type()
	timer := time.AfterFunc(patience, func() {
		defer close(hedged)
		if second := kind.New().Interface(); c.hedge(ctx, patience, second) {
			hedged <- second
			finish()
		}
	})
	err := c.persist(ctx, reply)
	if timer.Stop() {
		return err
	}
	finish()
	if second := <-hedged; second != nil && err != nil {
		proto.Reset(reply)
		proto.Merge(reply, second)
		return nil
	}
	return err
}

// hedge waits until a second attempt is worth its cost, and reports whether that was answered.
func (c *call) hedge(ctx context.Context, patience time.Duration, reply proto.Message) bool {
	// A replica that answers other calls promptly is only busy, and gets this many times as long.
	const indulgence = 8
	for waited := patience; ; {
		ejected, lively := c.pool.roster.standing(c, patience/2)
		if (!lively || waited >= indulgence*patience) && c.pool.roster.hasOther(c) && (ejected || c.pool.budget.spend()) {
			if c.try(ctx, reply) == nil {
				c.pool.metrics.hedgesWon.Inc()
				return true
			}
			c.pool.metrics.hedgesLost.Inc()
		}
		pause := min(waited, max(patience, time.Second))
		if waited += pause; !sleep(ctx, pause) {
			return false
		}
	}
}

func sleep(ctx context.Context, duration time.Duration) (completed bool) {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}
