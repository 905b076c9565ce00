// Package api holds the faces of a Linker: our own JSON and gRPC, the protocols of DBpedia
// Spotlight, NIF and OpenRefine, and the playground. They share one set of guards and limits.
package api

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/time/rate"
	"google.golang.org/grpc"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/load"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/router/api/auth"
)

// The faces whose usual clients cannot send a token.
const (
	spotlightFace = "spotlight"
	nifFace       = "nif"
	reconcileFace = "reconcile"
)

// Access says who may use the API. With the zero value every program may, and no web page of another origin.
type Access struct {
	Tokens auth.Verifiers
	// Open names the faces that need no token.
	Open []string
	// Origins are the web origins whose pages may call, or * for all.
	Origins []string
}

// API is the faces of one linker.
type API struct {
	linker   Linker
	access   Access
	browsers browserGuard
	queue    *queue
	complain rate.Sometimes
}

// New checks the rules of access.
func New(linker Linker, access Access) (*API, error) {
	openable := []string{spotlightFace, nifFace, reconcileFace}
	for _, name := range access.Open {
		if !slices.Contains(openable, name) {
			return nil, fault.Input("%q is not a face that can be opened; choose from %s", name, strings.Join(openable, ", "))
		}
	}
	browsers, err := newBrowserGuard(access.Origins)
	return &API{linker, access, browsers, newQueue(MaxRequests, maxQueuedBytes), rate.Sometimes{Interval: time.Minute}}, err
}

// Register serves every face. It takes all the paths that mux has no other use for.
func (a *API) Register(mux *http.ServeMux, server *grpc.Server) {
	mux.Handle("/", a.routes())
	server.RegisterService(&linkerService, a)
}

// RegisterFleet serves a linker to other routers. It asks for no token, so the server must require a client certificate.
// Its calls have a queue of their own, whose meter it returns.
func RegisterFleet(server *grpc.Server, linker Linker) *load.Meter {
	a := &API{linker: linker, queue: newQueue(MaxRequests, maxQueuedBytes)}
	server.RegisterService(&linkerService, a)
	return a.queue.meter
}

// Load gives CPU time as the busy time: most of a request's own time is spent waiting for workers.
// It counts the fleet's calls too, or a batch job could not wake a Linker that has scaled to zero.
func (a *API) Load(fleet *load.Meter) load.Report {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for other arguments.
	users, peers := a.queue.meter.Report(), fleet.Report()
	return load.Report{
		BusySeconds: time.Duration(usage.Utime.Nano() + usage.Stime.Nano()).Seconds(),
		Finished:    users.Finished + peers.Finished, Running: users.Running + peers.Running,
	}
}

func (a *API) authorize(ctx context.Context, authorization string) error {
	switch err := a.access.Tokens.Check(ctx, authorization); {
	case err == nil:
		return nil
	case errors.Is(err, auth.ErrRefused):
		return unauthenticated.errorf("%s", err)
	default: // The cause is for the operator, not for a caller who may be anyone.
		a.complain.Do(func() { progress.Printf(ctx, "Cannot check tokens: %s", err) })
		return unavailable.errorf("tokens cannot be checked now; the server's log says why")
	}
}
