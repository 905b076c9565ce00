package api

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/router"
)

// A body may stall for maxPause, and take maxTransfer in all.
const maxPause, maxTransfer = 10 * time.Second, 2 * time.Minute

var errTooLarge = tooLarge.errorf("the request is over the limit of %d MiB, once decompressed; send fewer documents at once", router.MaxRequestBytes>>20)

// readBody returns the text of a request, which counts against the queue as it arrives.
func readBody(w http.ResponseWriter, r *http.Request, ticket *ticket) ([]byte, error) {
	if r.ContentLength > router.MaxRequestBytes {
		return nil, errTooLarge
	}
	var source io.Reader = watchedBody{http.MaxBytesReader(w, r.Body, router.MaxRequestBytes), http.NewResponseController(w), time.Now()}
	var body bytes.Buffer
	var err error
	switch encoding := strings.ToLower(r.Header.Get("Content-Encoding")); encoding {
	case "gzip":
		source, err = gzip.NewReader(source)
	case "", "identity", "utf-8": // Some Java clients put the charset here.
	default:
		return nil, wrongEncoding.errorf("the Content-Encoding is %q; use gzip, or none", encoding)
	}
	for piece := int64(freeBytes); err == nil; {
		var read int64
		read, err = body.ReadFrom(io.LimitReader(source, piece))
		if body.Len() > router.MaxRequestBytes {
			return nil, errTooLarge
		}
		if err := ticket.grow(body.Len() + len(r.URL.RawQuery)); err != nil {
			return nil, err
		}
		if read < piece {
			break
		}
	}
	switch {
	case errors.As(err, new(*http.MaxBytesError)):
		return nil, errTooLarge
	case errors.Is(err, os.ErrDeadlineExceeded):
		return nil, incomplete.errorf("the request's body did not arrive in time; send less at once")
	case err != nil:
		return nil, fault.Input("reading the request: %w", err)
	case !utf8.Valid(body.Bytes()): // A decoder would replace bad bytes, and so move every offset after them.
		return nil, fault.Input("the request is not valid UTF-8; send it in UTF-8")
	}
	return bytes.TrimPrefix(body.Bytes(), []byte("\ufeff")), nil
}

// watchedBody fails a read that stalls.
type watchedBody struct {
	io.Reader
	connection *http.ResponseController
	began      time.Time
}

func (b watchedBody) Read(p []byte) (int, error) {
	// A deadline fails only on a connection that is closed, and then so does the read.
	_ = b.connection.SetReadDeadline(time.Now().Add(min(maxPause, maxTransfer-time.Since(b.began))))
	n, err := b.Reader.Read(p)
	if errors.Is(err, io.EOF) { // A deadline that stayed would cancel the request while it is being linked.
		_ = b.connection.SetReadDeadline(time.Time{})
	}
	return n, err
}

// Limits of a request's JSON. A few bytes of it can decode to a hundred.
const (
	maxNesting    = 64
	maxJSONValues = 2_000_000
)

// checkShape refuses JSON that would be costly to decode, in one pass that allocates nothing.
func checkShape(data []byte) error {
	depth, values, quoted := 0, 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			quoted = !quoted
		case quoted && c == '\\':
			i++
		case quoted:
		case c == '[' || c == '{':
			if depth, values = depth+1, values+1; depth > maxNesting {
				return fault.Input("the JSON is nested more than %d deep at byte %d; leave out the fields that are not needed", maxNesting, i)
			}
		case c == ']' || c == '}':
			depth--
		case c == ',':
			values++
		}
	}
	if values > maxJSONValues {
		return tooLarge.errorf("the JSON has more than %d values; send fewer documents at once, or leave out the fields that are not needed", maxJSONValues)
	}
	return nil
}

// readForm joins the parameters of a form with those of the URL, which come second.
func readForm(r *http.Request, body []byte) (url.Values, error) {
	// A semicolon is text here: curl -d does not escape it.
	form, err := url.ParseQuery(strings.ReplaceAll(string(body)+"&"+r.URL.RawQuery, ";", "%3B"))
	if err != nil {
		return nil, fault.Input("the parameters are malformed: %w; encode them as a form, as curl --data-urlencode does", err)
	}
	for name, values := range form {
		if !utf8.ValidString(values[0]) {
			return nil, fault.Input("the parameter %.40q is not valid UTF-8; send it in UTF-8", name)
		}
	}
	return form, nil
}
