package api

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"unicode/utf8"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

func (s *service) serveLink(w http.ResponseWriter, r *http.Request) {
	release, err := s.admit()
	if err != nil {
		writeProblem(w, err)
		return
	}
	defer release()
	documents, options, err := readRequest(w, r)
	if err != nil {
		writeProblem(w, err)
		return
	}
	answer, err := s.linker.Link(r.Context(), documents, options)
	if err != nil {
		writeProblem(w, err)
		return
	}
	writeJSON(w, http.StatusOK, "application/json", answer)
}

func readRequest(w http.ResponseWriter, r *http.Request) (documents []router.Document, options router.Options, err error) {
	const remedy = `a request looks like {"documents":[{"text":"…"}],"threshold":0.5,"offsets":"utf16"}`
	if r.ContentLength > router.MaxRequestBytes {
		return nil, options, &http.MaxBytesError{}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, router.MaxRequestBytes))
	if err != nil {
		return nil, options, fault.Input("reading the request: %w", err)
	}
	// The decoder would replace bad bytes, and so move every offset after them.
	if !utf8.Valid(body) {
		return nil, options, fault.Input("the request is not valid UTF-8; send JSON in UTF-8")
	}
	var request struct {
		Documents       []json.RawMessage
		Threshold       *float64
		Offsets         string
		Candidates      int
		NIL, DetectOnly bool
	}
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(body, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&request); err != nil && !errors.Is(err, io.EOF) {
		return nil, options, router.ExplainJSON(err, remedy)
	}
	if request.Documents == nil || decoder.More() {
		return nil, options, fault.Input(`the request must be one JSON object with "documents"; %s`, remedy)
	}
	documents = make([]router.Document, len(request.Documents))
	for i, raw := range request.Documents {
		if documents[i], err = router.ParseDocument(raw); err != nil {
			return nil, options, fmt.Errorf("documents[%d]: %w", i, err)
		}
	}
	options = router.Options{Threshold: request.Threshold, Candidates: request.Candidates, NIL: request.NIL, DetectOnly: request.DetectOnly}
	options.Offsets, err = router.ParseUnit(request.Offsets)
	return documents, options, err
}

var httpStatuses = map[codes.Code]int{
	codes.InvalidArgument:   http.StatusBadRequest,
	codes.Canceled:          http.StatusRequestTimeout,
	codes.ResourceExhausted: http.StatusTooManyRequests,
	codes.Unavailable:       http.StatusServiceUnavailable,
	codes.DeadlineExceeded:  http.StatusGatewayTimeout,
}

// writeProblem answers with an error in the form of RFC 9457.
func writeProblem(w http.ResponseWriter, err error) {
	code, detail := cmp.Or(httpStatuses[codeOf(err)], http.StatusInternalServerError), status.Convert(err).Message()
	if errors.As(err, new(*http.MaxBytesError)) {
		code = http.StatusRequestEntityTooLarge
		detail = fmt.Sprintf("the request is over the limit of %d MiB; send fewer documents at once", router.MaxRequestBytes>>20)
	}
	if code == http.StatusTooManyRequests || code == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	writeJSON(w, code, "application/problem+json", map[string]any{"title": http.StatusText(code), "status": code, "detail": detail})
}

func writeJSON(w http.ResponseWriter, code int, contentType string, value any) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(code)
	_ = json.NewEncoder(w).Encode(value) // Only a client that has gone can fail it.
}
