package outside

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/time/rate"
)

const (
	// concurrentCalls is Wikimedia's limit, and is shared among the replicas as far as it divides.
	concurrentCalls = 3
	// The breaker opens after this many failures in a row.
	failuresToOpen = 5
	// openFor is also the pause for a service that asks for one and names no length.
	openFor, longestPause = 30 * time.Second, time.Hour
)

var (
	errPaused = errors.New("calls are paused")
	errBusy   = errors.New("the rate limit leaves no turn within the timeout")
)

// slowDownError is a service's request to stop calling for a while.
type slowDownError struct {
	error
	pause time.Duration
}

func parseRetryAfter(header string) time.Duration {
	if seconds, err := strconv.ParseUint(header, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if at, err := http.ParseTime(header); err == nil {
		return time.Until(at)
	}
	return openFor
}

// gate is a service's rate limit and its breaker.
type gate struct {
	perSecond float64
	peers     *Peers
	note      func(string)
	turns     *rate.Limiter
	// queue admits the callers that may wait for a turn or be calling. Turns are
	// taken inside it, so calls that a slow one held up cannot leave in a burst.
	queue chan struct{}

	lock        sync.Mutex
	failures    int
	pausedUntil time.Time
}

func newGate(perMinute int, peers *Peers, note func(string)) *gate {
	perSecond := float64(perMinute) / time.Minute.Seconds()
	return &gate{
		perSecond: perSecond, peers: peers, note: note, turns: rate.NewLimiter(rate.Limit(perSecond), 1),
		queue: make(chan struct{}, max(1, concurrentCalls/peers.Count())),
	}
}

// pass makes a call in its turn, unless the breaker is open.
func (g *gate) pass(ctx context.Context, call func() error) error {
	if g.paused(false) {
		return errPaused
	}
	select {
	case g.queue <- struct{}{}:
		defer func() { <-g.queue }()
	case <-ctx.Done():
		return errBusy
	}
	g.turns.SetLimit(rate.Limit(g.perSecond / float64(g.peers.Count())))
	// A call that starts as time runs out would fail, and count against the service.
	deadline, _ := ctx.Deadline()
	waiting, cancel := context.WithTimeout(ctx, time.Until(deadline)*3/4)
	defer cancel()
	if g.turns.Wait(waiting) != nil {
		return errBusy
	}
	if g.paused(true) {
		return errPaused
	}
	err := call()
	g.record(err)
	return err
}

// paused reports whether the breaker is open. After a pause, the first caller
// that is calling probes the service, and the others stay out until it succeeds.
func (g *gate) paused(calling bool) bool {
	g.lock.Lock()
	defer g.lock.Unlock()
	if time.Now().Before(g.pausedUntil) {
		return true
	}
	if calling && g.failures >= failuresToOpen {
		g.pausedUntil = time.Now().Add(openFor)
	}
	return false
}

func (g *gate) record(err error) {
	g.lock.Lock()
	defer g.lock.Unlock()
	if err == nil {
		if g.failures >= failuresToOpen {
			g.pausedUntil = time.Time{}
			g.note("answers again")
		}
		g.failures = 0
		return
	}
	g.failures++
	slowDown, asked := errors.AsType[slowDownError](err)
	if !asked && g.failures < failuresToOpen {
		if g.failures == 1 {
			g.note(fmt.Sprint("failed: ", err))
		}
		return
	}
	pause := openFor
	if asked {
		pause = min(slowDown.pause, longestPause)
	}
	g.pausedUntil = time.Now().Add(pause)
	g.note(fmt.Sprintf("is left alone for %s: %v", pause.Round(time.Second), err))
}
