package e2e_test

import (
	"errors"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/google/go-cmp/cmp"
)

// traffic is a steady load of one request, of which every answer is checked.
type traffic struct {
	team
	// routersDie lets a request that gets no answer at all be sent again.
	routersDie, stopped atomic.Bool
	running             sync.WaitGroup

	lock sync.Mutex
	// first has each revision's first answer, which all its others must equal.
	first   map[string][]document
	counts  map[string]int
	timings []timing
	retries int
}

type timing struct {
	began time.Time
	took  time.Duration
}

// startTraffic has every second client keep its connection.
func (tm team) startTraffic(lines string, clients int, pause time.Duration) *traffic {
	tr := &traffic{team: tm, first: map[string][]document{}, counts: map[string]int{}}
	for i := range clients {
		c := tm.newCaller()
		c.http.Transport.(*http.Transport).DisableKeepAlives = i%2 == 0
		tr.running.Go(func() {
			for ; !tr.stopped.Load() && !tm.Failed(); time.Sleep(pause) {
				if c.http.Timeout = time.Minute; tr.routersDie.Load() {
					c.http.Timeout = 5 * time.Second
				}
				began := time.Now()
				a, err := c.send(lines)
				tr.record(a, err, timing{began, time.Since(began)})
			}
		})
	}
	tm.Cleanup(tr.stop)
	return tr
}

func (tr *traffic) record(a answer, err error, t timing) {
	tr.lock.Lock()
	defer tr.lock.Unlock()
	switch {
	case tr.Context().Err() != nil:
	case err != nil && tr.routersDie.Load() && !errors.As(err, new(refusalError)):
		tr.retries++
	case err != nil:
		tr.Errorf("%s: a request failed: %v", time.Now().Format(time.TimeOnly), err)
	default:
		if tr.counts[a.Revision]++; tr.first[a.Revision] == nil {
			tr.first[a.Revision] = a.Documents
		}
		if diff := cmp.Diff(tr.first[a.Revision], a.Documents); diff != "" {
			tr.Errorf("revision %s changed its answer:\n%s", a.Revision, diff)
		}
		tr.timings = append(tr.timings, t)
	}
}

func (tr *traffic) stop() {
	tr.stopped.Store(true)
	tr.running.Wait()
}

func (tr *traffic) answers() int {
	tr.lock.Lock()
	defer tr.lock.Unlock()
	return len(tr.timings)
}

// finish goes on until there are so many answers, and checks that exactly these revisions gave them.
func (tr *traffic) finish(atLeast int, want map[string][]document) {
	tr.Helper()
	during := tr.answers()
	tr.within(patience, "enough requests are answered", func() bool { return tr.answers() >= atLeast })
	tr.stop()
	tr.Logf("answers by revision: %v, of which %d before the change was over; %d retries", tr.counts, during, tr.retries)
	if diff := cmp.Diff(want, tr.first); diff != "" {
		tr.Errorf("the answers are not those of one process with each index:\n%s", diff)
	}
}

// p95 is that of the requests that began in a span of time.
func (tr *traffic) p95(from, to time.Time) time.Duration {
	tr.Helper()
	tr.lock.Lock()
	defer tr.lock.Unlock()
	var took []time.Duration
	for _, t := range tr.timings {
		if t.began.After(from) && t.began.Before(to) {
			took = append(took, t.took)
		}
	}
	if len(took) == 0 {
		tr.Error("no request was answered for", to.Sub(from))
		return 0
	}
	slices.Sort(took)
	return took[len(took)*95/100].Round(time.Millisecond)
}
