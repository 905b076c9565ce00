package hub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
)

const maxTries = 6

// Variables, so that tests need not wait.
var (
	firstRetry   = 500 * time.Millisecond
	stallTimeout = time.Minute
)

// transfer is one download, across its attempts.
type transfer struct {
	File
	url     string
	partial *os.File
	etag    string // of the version that partial holds the start of
}

// download leaves the whole of f, verified and on disk, in the file partial.
func download(ctx context.Context, f File, partial string) error {
	endpoint, err := url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"))
	if err != nil || endpoint.Host == "" {
		return fault.Input("HF_ENDPOINT is not an address of the form https://host")
	}
	file, err := os.OpenFile(partial, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer file.Close()
	t := transfer{File: f, partial: file, url: endpoint.JoinPath(f.Repo, "resolve", url.PathEscape(f.Revision), f.Name).String()}

	policy := backoff.NewExponentialBackOff()
	policy.InitialInterval, policy.Multiplier = firstRetry, 2
	_, err = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, t.attempt(ctx) },
		backoff.WithBackOff(policy), backoff.WithMaxTries(maxTries), backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, _ time.Duration) { progress.Printf(ctx, "Retrying %s: %v", f.Name, err) }))
	if err != nil && !fault.IsInput(err) && ctx.Err() == nil {
		return fmt.Errorf("%w (HF_ENDPOINT can name a mirror of %s)", err, endpoint.Host)
	}
	if err != nil {
		return err
	}
	return file.Sync()
}

func (t *transfer) attempt(ctx context.Context) error {
	// A partial file is continued only where a checksum or an ETag would
	// reveal that its start is of another version.
	var offset int64
	if info, err := t.partial.Stat(); err == nil && (t.SHA256 != "" || t.etag != "") {
		offset = info.Size()
	}
	if err := t.receive(ctx, offset); err != nil {
		return err
	}
	err := t.verify(t.partial.Name())
	if errors.Is(err, errChecksum) {
		err = errors.Join(err, t.partial.Truncate(0))
		if offset == 0 {
			return backoff.Permanent(err)
		}
	}
	return err
}

// receive appends the file from offset on, or starts over if the server does.
func (t *transfer) receive(ctx context.Context, offset int64) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("no data for %v", stallTimeout)) })
	defer stall.Stop()

	response, err := t.request(ctx, offset)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch code := response.StatusCode; {
	case code == http.StatusPartialContent && offset > 0:
	case code == http.StatusOK:
		if err := t.partial.Truncate(0); err != nil {
			return err
		}
		t.etag = response.Header.Get("ETag")
	case code == http.StatusRequestedRangeNotSatisfiable:
		return errors.Join(errors.New("the partial download cannot be continued"), t.partial.Truncate(0))
	case code == http.StatusUnauthorized, code == http.StatusForbidden, code == http.StatusNotFound:
		return backoff.Permanent(fault.Input("the hub answers %s for revision %s; check the name, and set HF_TOKEN if the model is private or gated",
			response.Status, t.Revision))
	default:
		return fmt.Errorf("the hub answers %s", response.Status)
	}

	bar := progress.StartBytes(ctx, "Downloading "+t.Name, response.ContentLength)
	defer bar.Done()
	_, err = io.Copy(io.MultiWriter(t.partial, bar, postpone{stall}), response.Body)
	return err
}

func (t *transfer) request(ctx context.Context, offset int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, t.url, http.NoBody)
	if err != nil {
		return nil, err
	}
	request.Header.Set("User-Agent", "linkfleet")
	request.Header.Set("Accept-Encoding", "identity") // offsets must count the file's own bytes
	// net/http drops this header when it is redirected to another domain.
	if token := strings.TrimSpace(os.Getenv("HF_TOKEN")); token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
		if t.etag != "" {
			request.Header.Set("If-Range", t.etag)
		}
	}
	response, err := http.DefaultClient.Do(request)
	// After a redirect, the address in the error is a signed one.
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	}
	return response, err
}

// postpone restarts the stall timer whenever data arrives.
type postpone struct{ *time.Timer }

func (p postpone) Write(data []byte) (int, error) {
	p.Reset(stallTimeout)
	return len(data), nil
}
