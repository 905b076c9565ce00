package api

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

const (
	revisionHeader = "Linkfleet-Revision"
	// timeoutHeader is how many seconds the caller will wait.
	timeoutHeader = "Linkfleet-Timeout"
	maxTimeout    = 24 * 60 * 60
)

// face reads a request of one protocol.
type face func(r *http.Request, body []byte) (question, error)

// question is what a request asks of the linker, and how to word the answer.
type question struct {
	documents []router.Document
	options   router.Options
	word      func(Answer) reply
}

type reply struct {
	contentType string
	write       func(io.Writer) error
}

func (a *API) routes() http.Handler {
	mux := http.NewServeMux()
	route := func(path string, handler http.Handler, methods ...string) {
		mux.Handle(path, only(methods, handler))
	}
	route("/v1/link", a.serve("", readLink), http.MethodPost)
	// Spotlight's own server has the second path, and its public service the third.
	for _, path := range []string{"/annotate", "/rest/annotate", "/{lang}/annotate"} {
		route(path, a.serve(spotlightFace, readSpotlight), http.MethodGet, http.MethodPost)
	}
	route("/nif", a.serve(nifFace, readNIF), http.MethodPost)
	route("/reconcile", a.serve(reconcileFace, readReconciliation), http.MethodGet, http.MethodPost)
	for _, static := range staticRoutes {
		route(static.path, serveFile(static.file, static.contentType), http.MethodGet)
	}
	for _, probe := range []string{"/healthz", "/readyz"} { // The server answers a GET itself, so only other methods get here.
		route(probe, http.NotFoundHandler(), http.MethodGet)
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeProblem(w, notFound.errorf("nothing is at this path; POST to /v1/link, or see /openapi.yaml"))
	})
	return a.browsers.share(mux)
}

func only(methods []string, next http.Handler) http.Handler {
	if slices.Contains(methods, http.MethodGet) {
		methods = append(methods, http.MethodHead)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if slices.Contains(methods, r.Method) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Allow", strings.Join(methods, ", "))
		writeProblem(w, wrongMethod.errorf("this path takes %s", strings.Join(methods, ", ")))
	})
}

// serve puts a face behind the guards and the queue.
func (a *API) serve(name string, read face) http.Handler {
	open := len(a.access.Tokens) == 0 || slices.Contains(a.access.Open, name)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		err := a.admit(r, open)
		if err == nil {
			err = a.answer(w, r, read)
		}
		if err != nil {
			writeProblem(w, err)
		}
	})
}

func (a *API) admit(r *http.Request, open bool) error {
	if err := a.browsers.checkOrigin(r); err != nil {
		return err
	}
	if open {
		return cmp.Or(a.browsers.checkHost(r), a.queue.hasRoom())
	}
	return cmp.Or(a.authorize(r.Context(), r.Header.Get("Authorization")), a.queue.hasRoom())
}

func (a *API) answer(w http.ResponseWriter, r *http.Request, read face) error {
	ctx := r.Context()
	if written := r.Header.Get(timeoutHeader); r.Header.Values(timeoutHeader) != nil {
		seconds, err := strconv.ParseFloat(written, 64)
		if err != nil || !(seconds > 0 && seconds <= maxTimeout) {
			return fault.Input("%s is %.40q; give the seconds, above 0 and up to %d, such as 2.5", timeoutHeader, written, maxTimeout)
		}
		var cancel func()
		ctx, cancel = context.WithTimeout(ctx, time.Duration(seconds*float64(time.Second)))
		defer cancel()
	}
	ticket := a.queue.ticket()
	defer ticket.close()
	body, err := readBody(w, r, ticket)
	if err != nil {
		return err
	}
	q, err := read(r, body)
	if err != nil {
		return err
	}
	answer, err := ticket.link(ctx, a.linker, q.documents, q.options)
	if err != nil {
		return err
	}
	w.Header().Set(revisionHeader, answer.Revision)
	q.word(answer).send(w, http.StatusOK)
	return nil
}

func (r reply) send(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", r.contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	// Only a client that has gone, or does not read, can fail these.
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(maxTransfer))
	_ = r.write(w)
}

func jsonReply(value any) reply {
	return reply{"application/json", func(w io.Writer) error { return json.NewEncoder(w).Encode(value) }}
}
