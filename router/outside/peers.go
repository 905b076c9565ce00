package outside

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/linkfleet/linkfleet/internal/progress"
)

const (
	countInterval = 2 * time.Second
	// noticeTime is how long the others may take to count a new replica: cluster
	// DNS commonly caches an answer for 30 seconds.
	noticeTime = 30*time.Second + 2*countInterval
)

// Peers counts the replicas that share the services' rates. Each takes an
// equal part, so the limit holds with no coordinator that could fail.
// A nil Peers is a process alone.
type Peers struct{ count atomic.Int64 }

// Count includes this process.
func (p *Peers) Count() int {
	if p == nil {
		return 1
	}
	return int(max(p.count.Load(), 1))
}

// JoinPeers counts the addresses that lookup returns, until ctx ends. They must
// include replicas that are starting or stopping. It returns once the others
// have had time to count this one, and so to give up its part of the rate.
func JoinPeers(ctx context.Context, lookup func(context.Context) ([]string, error)) (*Peers, error) {
	p := &Peers{}
	counted := make(chan struct{})
	go func() {
		for ctx.Err() == nil {
			// When a look-up fails the last count stands: it may be DNS that is down.
			if addresses, err := lookup(ctx); err == nil && len(addresses) > 0 && p.count.Swap(int64(len(addresses))) == 0 {
				close(counted)
			}
			sleep(ctx, countInterval)
		}
	}()
	progress.Printf(ctx, "Waiting to be counted among the routers that share the outside services")
	select {
	case <-counted:
		sleep(ctx, noticeTime)
	case <-ctx.Done():
	}
	return p, ctx.Err()
}

func sleep(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
