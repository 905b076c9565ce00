// Package split passes a share of a router's requests to the routers of a new revision.
package split

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"net/http"
	"os"
	"sync"
	"time"

	"github.com/linkfleet/linkfleet/internal/canary"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/replicas"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

const pollInterval = 250 * time.Millisecond

// Splitter is an api.Linker. Whatever the new revision fails, its own answers, so a bad canary costs time and no request.
type Splitter struct {
	own      api.Linker
	fleetTLS string

	lock sync.Mutex
	step *step
}

// step is one route, and what has happened under it.
type step struct {
	route  canary.Route
	pool   *replicas.Pool
	calls  sync.WaitGroup
	report canary.Report
}

// New returns a Splitter with no route, which answers everything with own.
func New(own api.Linker, fleetTLS string) *Splitter { return &Splitter{own: own, fleetTLS: fleetTLS} }

// Follow takes each route that appears in a file, until ctx ends. A file that is empty or missing has none.
func (s *Splitter) Follow(ctx context.Context, file string) {
	defer func() { _ = s.Take(canary.Route{}) }() // Only a route with a target can fail.
	for last := ""; ctx.Err() == nil; time.Sleep(pollInterval) {
		content, _ := os.ReadFile(file)
		if string(content) == last {
			continue
		}
		last = string(content)
		var route canary.Route
		_ = json.Unmarshal(content, &route)
		if err := s.Take(route); err != nil {
			progress.Printf(ctx, "Cannot reach the canary: %v", err)
		}
	}
}

// Take changes the route. Requests under way finish where they are.
func (s *Splitter) Take(route canary.Route) (err error) {
	var next *step
	if route.Percent > 0 {
		var pool *replicas.Pool
		if pool, err = replicas.Dial(route.Target, replicas.Options{FleetTLS: s.fleetTLS}); err == nil {
			next = &step{route: route, pool: pool, report: canary.Report{Step: route.Step}}
		}
	}
	s.lock.Lock()
	defer s.lock.Unlock()
	if previous := s.step; previous != nil {
		go func() {
			previous.calls.Wait()
			previous.pool.Close()
		}()
	}
	s.step = next
	return err
}

// Link implements api.Linker.
func (s *Splitter) Link(ctx context.Context, documents []router.Document, options router.Options) (api.Answer, error) {
	s.lock.Lock()
	current := s.step
	if current != nil {
		current.calls.Add(1)
		defer current.calls.Done()
	}
	s.lock.Unlock()
	if current == nil {
		return s.own.Link(ctx, documents, options)
	}
	try := func(attempt context.Context, linker api.Linker, tally *canary.Tally) (api.Answer, error) {
		began := time.Now()
		answer, err := linker.Link(attempt, documents, options)
		s.lock.Lock()
		defer s.lock.Unlock()
		if err == nil {
			tally.Answer(time.Since(began))
		} else if ctx.Err() == nil && !fault.IsInput(err) {
			tally.Failed++
		}
		return answer, err
	}
	if rand.Int32N(100) >= current.route.Percent {
		return try(ctx, s.own, &current.report.Old)
	}
	attempt, cancel := halfOf(ctx)
	defer cancel()
	if answer, err := try(attempt, api.Remote(current.pool), &current.report.New); err == nil || fault.IsInput(err) {
		return answer, err
	}
	return try(ctx, s.own, &current.report.Old)
}

// halfOf leaves time for the router's own revision, should the canary hang.
func halfOf(ctx context.Context) (context.Context, context.CancelFunc) {
	if deadline, set := ctx.Deadline(); set {
		return context.WithTimeout(ctx, time.Until(deadline)/2)
	}
	return context.WithCancel(ctx)
}

// ServeHTTP answers with the canary.Report of the present route.
func (s *Splitter) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	var report canary.Report
	s.lock.Lock()
	if s.step != nil {
		report = s.step.report
	}
	s.lock.Unlock()
	_ = json.NewEncoder(w).Encode(report) // Only a client that has gone can fail it.
}

// Named has a linker's answers carry the name that the operator knows its revision by.
func Named(linker api.Linker, revision string) api.Linker { return named{linker, revision} }

type named struct {
	api.Linker
	revision string
}

func (n named) Link(ctx context.Context, documents []router.Document, options router.Options) (api.Answer, error) {
	answer, err := n.Linker.Link(ctx, documents, options)
	answer.Revision = n.revision
	return answer, err
}
