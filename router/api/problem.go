package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

// kind is a kind of failure that a client can act on. Its name ends a problem's type over HTTP,
// and is the reason of an ErrorInfo over gRPC.
type kind struct {
	name   string
	status int
	code   codes.Code
}

var (
	badRequest      = kind{"bad-request", http.StatusBadRequest, codes.InvalidArgument}
	unauthenticated = kind{"unauthenticated", http.StatusUnauthorized, codes.Unauthenticated}
	foreignOrigin   = kind{"foreign-origin", http.StatusForbidden, codes.PermissionDenied}
	notFound        = kind{"not-found", http.StatusNotFound, codes.Unimplemented}
	wrongMethod     = kind{"method-not-allowed", http.StatusMethodNotAllowed, codes.Unimplemented}
	incomplete      = kind{"incomplete", http.StatusRequestTimeout, codes.Canceled}
	tooLarge        = kind{"too-large", http.StatusRequestEntityTooLarge, codes.InvalidArgument}
	wrongEncoding   = kind{"unsupported-encoding", http.StatusUnsupportedMediaType, codes.InvalidArgument}
	overloaded      = kind{"overloaded", http.StatusTooManyRequests, codes.ResourceExhausted}
	internal        = kind{"internal", http.StatusInternalServerError, codes.Internal}
	unavailable     = kind{"unavailable", http.StatusServiceUnavailable, codes.Unavailable}
	missingShard    = kind{"missing-shard", http.StatusServiceUnavailable, codes.Unavailable}
	timeout         = kind{"timeout", http.StatusGatewayTimeout, codes.DeadlineExceeded}
)

// problemError is an error as a client gets it.
type problemError struct {
	kind
	detail string
}

func (k kind) errorf(format string, args ...any) error {
	return problemError{k, fmt.Sprintf(format, args...)}
}

func (p problemError) Error() string { return p.detail }

// GRPCStatus is how gRPC sends it.
func (p problemError) GRPCStatus() *status.Status {
	// Only a status of OK takes no details.
	s, _ := status.New(p.code, p.detail).WithDetails(&errdetails.ErrorInfo{Domain: "linkfleet.dev", Reason: p.name})
	return s
}

// classify tells the caller's mistakes, overload, time-outs and lost workers apart.
func classify(err error) problemError {
	if p, ok := errors.AsType[problemError](err); ok {
		return p
	}
	p := problemError{internal, status.Convert(err).Message()}
	switch code := status.Code(err); {
	case fault.IsInput(err):
		p.kind = badRequest
	case errors.Is(err, context.Canceled) || code == codes.Canceled:
		p = problemError{incomplete, "the request was cancelled"}
	case errors.Is(err, context.DeadlineExceeded) || code == codes.DeadlineExceeded:
		p = problemError{timeout, "time ran out before the answer was ready; allow more, or send less at once"}
	case code == codes.ResourceExhausted:
		p.kind = overloaded
	case code == codes.Unavailable || code == codes.FailedPrecondition: // The second is a worker of another revision.
		if p.kind = unavailable; lacksShard(err) {
			p.kind = missingShard
		}
	}
	return p
}

// lacksShard knows the error of this router's fan-out, and that of another router.
func lacksShard(err error) bool {
	for _, detail := range status.Convert(err).Details() {
		if info, ok := detail.(*errdetails.ErrorInfo); ok && info.GetReason() == missingShard.name {
			return true
		}
	}
	return errors.As(err, new(router.ShardError))
}

// writeProblem answers with an error in the form of RFC 9457.
func writeProblem(w http.ResponseWriter, err error) {
	p := classify(err)
	switch p.status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", `Bearer realm="linkfleet"`)
	}
	body := jsonReply(map[string]any{"type": "urn:linkfleet:problem:" + p.name, "title": http.StatusText(p.status), "status": p.status, "detail": p.detail})
	body.contentType = "application/problem+json"
	body.send(w, p.status)
}
