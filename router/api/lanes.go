package api

import (
	"context"

	"golang.org/x/sync/semaphore"
)

const (
	// laneBytes of text for each core are seconds of work. While it is being linked, a text takes about a thousand times its size.
	laneBytes = 128 << 10
	// longBytes is where the second lane starts.
	longBytes = 32 << 10
)

// lanes bound the text that is being linked at once. The rest waits its turn, which keeps memory level, and
// lets the first requests of a crowd finish in time. Long documents have their own, so that they hold up no others.
type lanes struct {
	ordinary, long *semaphore.Weighted
	size           int
}

func newLanes(cores int) lanes {
	size := cores * laneBytes
	return lanes{semaphore.NewWeighted(int64(size)), semaphore.NewWeighted(int64(size)), size}
}

// run does a piece of work once its lane has room. There is always room for two, however large.
func (l lanes) run(ctx context.Context, bytes int, work func() error) error {
	lane, weight := l.ordinary, int64(min(bytes, l.size/2))
	if bytes > longBytes {
		lane = l.long
	}
	if err := lane.Acquire(ctx, weight); err != nil {
		return err
	}
	defer lane.Release(weight)
	return work()
}
