package api

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/router"
)

const (
	// MaxRequests is how many requests may be under way. More would only wait, and hold memory.
	MaxRequests = 256
	// maxQueuedBytes bounds the sum of their sizes, and of what has arrived of others.
	maxQueuedBytes = 4 * router.MaxRequestBytes
	// freeBytes of each request are not counted, so that large ones cannot crowd out ordinary ones.
	freeBytes = 64 << 10
)

// queue bounds the work under way. A request takes a slot only once it has arrived whole, and
// bytes only as they arrive, so a slow sender holds no more than it has sent.
type queue struct {
	slots chan struct{}
	bytes *semaphore.Weighted
	meter *load.Meter
}

func newQueue(slots int, bytes int64) *queue {
	return &queue{make(chan struct{}, slots), semaphore.NewWeighted(bytes), load.NewMeter(slots)}
}

// ticket is one request's share of the queue. It must be closed.
type ticket struct {
	queue *queue
	held  int64
}

func (q *queue) ticket() *ticket { return &ticket{queue: q} }

// hasRoom refuses a request before it is read, if every slot is taken.
func (q *queue) hasRoom() error {
	if len(q.slots) == cap(q.slots) {
		return q.full()
	}
	return nil
}

func (q *queue) full() error {
	return overloaded.errorf("%d requests are under way, which is the limit; try again shortly", cap(q.slots))
}

// grow notes that the request has reached a size.
func (t *ticket) grow(size int) error {
	if more := int64(size) - freeBytes - t.held; more > 0 {
		if !t.queue.bytes.TryAcquire(more) {
			return overloaded.errorf("the large requests under way leave no room for this one; try again shortly, or send less at once")
		}
		t.held += more
	}
	return nil
}

func (t *ticket) close() { t.queue.bytes.Release(t.held) }

// link makes the request's one call, in a slot.
func (t *ticket) link(ctx context.Context, linker Linker, documents []router.Document, options router.Options) (Answer, error) {
	select {
	case t.queue.slots <- struct{}{}:
	default:
		return Answer{}, t.queue.full()
	}
	end := t.queue.meter.Begin()
	defer func() { end(); <-t.queue.slots }()
	answer, err := linker.Link(ctx, documents, options)
	if err != nil && !fault.IsInput(err) && ctx.Err() != nil { // Whatever failed, it failed because time ran out or the caller left.
		err = ctx.Err()
	}
	return answer, err
}
