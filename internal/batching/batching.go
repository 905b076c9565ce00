// Package batching joins the work of concurrent callers, for a device that
// takes about as long over a large batch as over a small one.
package batching

import "sync"

// Queue runs one batch at a time. It has no timer: a batch is whatever arrived
// while the last one ran, so a lone caller never waits for company.
type Queue[In, Out any] struct {
	run     func([]In) ([]Out, error)
	lock    sync.Mutex
	waiting []*call[In, Out]
	running bool
}

type call[In, Out any] struct {
	in   []In
	out  []Out
	err  error
	done chan struct{}
}

// New makes a queue for a function that gives one result for each input.
func New[In, Out any](run func([]In) ([]Out, error)) *Queue[In, Out] {
	return &Queue[In, Out]{run: run}
}

// Do returns the results of some inputs. If their batch fails, so do all its callers.
func (q *Queue[In, Out]) Do(in []In) ([]Out, error) {
	own := &call[In, Out]{in: in, done: make(chan struct{})}
	q.lock.Lock()
	if q.waiting = append(q.waiting, own); !q.running {
		q.running = true
		go q.drain()
	}
	q.lock.Unlock()
	<-own.done
	return own.out, own.err
}

func (q *Queue[In, Out]) drain() {
	for calls := q.take(); len(calls) > 0; calls = q.take() {
		var in []In
		for _, c := range calls {
			in = append(in, c.in...)
		}
		out, err := q.run(in)
		for _, c := range calls {
			if c.err = err; err == nil {
				c.out, out = out[:len(c.in):len(c.in)], out[len(c.in):]
			}
			close(c.done)
		}
	}
}

func (q *Queue[In, Out]) take() (calls []*call[In, Out]) {
	q.lock.Lock()
	defer q.lock.Unlock()
	calls, q.waiting, q.running = q.waiting, nil, len(q.waiting) > 0
	return calls
}
