package outside

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"

	"github.com/linkfleet/linkfleet/internal/progress"
)

const maxReplyBytes = 4 << 20

var errTimeout = errors.New("no answer within the timeout")

// client makes the HTTP calls to one service, as its gate allows.
type client struct {
	Config
	key  string
	gate *gate
	http http.Client
}

func newClient(ctx context.Context, config Config, key string, peers *Peers) *client {
	note := func(text string) { progress.Printf(ctx, "The %s service %s", config.Kind, text) }
	c := &client{Config: config, key: key, gate: newGate(config.Rate, peers, note)}
	// Following one would send the text, and the key, to an address that nobody configured.
	c.http.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return c
}

// request is one call. With a body it is a POST of JSON.
type request struct {
	edition string
	query   url.Values
	header  http.Header
	body    any
}

// reply is a service's JSON, which may report a failure even with status 200.
type reply interface{ failure() error }

func (c *client) call(ctx context.Context, r request, into reply) error {
	return c.gate.pass(ctx, func() error {
		request, err := c.newRequest(ctx, r)
		if err != nil {
			return err
		}
		response, err := c.http.Do(request)
		if err != nil {
			return withoutQuery(err)
		}
		defer response.Body.Close()
		if response.StatusCode != http.StatusOK {
			return c.refusal(response)
		}
		if err := json.NewDecoder(io.LimitReader(response.Body, maxReplyBytes)).Decode(into); err != nil {
			if ctx.Err() != nil {
				return errTimeout
			}
			return errNotItsJSON
		}
		return into.failure()
	})
}

var errNotItsJSON = errors.New("the reply is not the JSON of such a service; check its url")

func (c *client) newRequest(ctx context.Context, r request) (*http.Request, error) {
	address, err := url.Parse(strings.ReplaceAll(c.URL, languageMark, c.editionFor(r.edition)))
	if err != nil {
		return nil, err
	}
	query := address.Query()
	maps.Copy(query, r.query)
	address.RawQuery = query.Encode()
	method, body := http.MethodGet, []byte(nil)
	if r.body != nil {
		method = http.MethodPost
		if body, err = json.Marshal(r.body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, address.String(), bytes.NewReader(body))
	if err != nil {
		return nil, withoutQuery(err)
	}
	request.Header.Set("User-Agent", c.userAgent())
	if r.header == nil && c.key != "" {
		request.Header.Set("Authorization", "Bearer "+c.key)
	}
	maps.Copy(request.Header, r.header)
	return request, nil
}

// editionFor is the edition that answers a query in a language's own, which may be "".
func (c *client) editionFor(edition string) string {
	if edition == "" || !strings.Contains(c.URL, languageMark) {
		return c.Edition
	}
	return edition
}

// refusal leaves the body unread, as services repeat the query in it.
func (c *client) refusal(response *http.Response) error {
	status, remedy := response.StatusCode, ""
	switch {
	case status == http.StatusForbidden && c.Kind == "searxng":
		remedy = "; add json to search.formats in its settings"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		remedy = "; check " + KeyVariable(c.Kind) + " and the contact"
	case status == http.StatusTooManyRequests:
		remedy = "; lower the rate"
	case status/100 == 3 || status == http.StatusNotFound:
		remedy = "; give the endpoint's own url"
	}
	err := fmt.Errorf("it answered %d %s%s", status, http.StatusText(status), remedy)
	if after := response.Header.Get("Retry-After"); after != "" || status == http.StatusTooManyRequests {
		return slowDownError{err, parseRetryAfter(after)}
	}
	return err
}

// withoutQuery drops the URL that net/http puts in its errors.
func withoutQuery(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return errTimeout
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		return wrapper.Err
	}
	return err
}
