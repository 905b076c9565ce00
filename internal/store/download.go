package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"gocloud.dev/blob"
)

// How long a bucket may leave a call with no progress. The last parts of an upload are sent as it closes.
const (
	stallTimeout  = time.Minute
	uploadTimeout = 10 * time.Minute
)

// watchdog ends the calls under its context if one stalls: the SDKs would wait for ever.
type watchdog struct {
	context.Context
	cancel  context.CancelCauseFunc
	timeout time.Duration
}

var errStalled = errors.New("the store did not answer")

func watch(ctx context.Context, timeout time.Duration) watchdog {
	ctx, cancel := context.WithCancelCause(ctx)
	return watchdog{ctx, cancel, timeout}
}

// do returns the call's error, redacted.
func (w watchdog) do(call func() error) error {
	timer := time.AfterFunc(w.timeout, func() { w.cancel(errStalled) })
	err := call()
	if timer.Stop(); err != nil && errors.Is(context.Cause(w), errStalled) {
		return fmt.Errorf("%w for %v; check that it is up, and that the network lets this process reach it", errStalled, w.timeout)
	}
	return redact(err)
}

// download reads an object, and goes on where it was if the connection breaks. Stores
// drop a connection that is read slowly, as a corpus is while it is being linked.
type download struct {
	ctx    context.Context
	bucket *bucket
	key    string

	calls  watchdog
	reader *blob.Reader
	// offset is how much has been read, and opened how much had been when reader was opened.
	offset, opened int64
	failure        error
}

func (d *download) open() error {
	calls, before := watch(d.ctx, d.bucket.stall), d.reader
	var reader *blob.Reader
	err := calls.do(func() (err error) {
		reader, err = d.bucket.blobs.NewRangeReader(calls, d.key, d.offset, -1, nil)
		return err
	})
	if err != nil {
		calls.cancel(nil)
		return err
	}
	if before != nil {
		_ = d.Close()
	}
	d.calls, d.reader, d.opened = calls, reader, d.offset
	if before != nil && (reader.Size() != before.Size() || !reader.ModTime().Equal(before.ModTime())) {
		return errors.New("the file was replaced while it was being read")
	}
	return nil
}

func (d *download) Read(p []byte) (n int, err error) {
	if d.failure != nil {
		return 0, d.failure
	}
	err = d.calls.do(func() (err error) {
		n, err = d.reader.Read(p)
		return err
	})
	d.offset += int64(n)
	if err != nil && !errors.Is(err, io.EOF) && d.ctx.Err() == nil && d.opened < d.offset && d.offset < d.reader.Size() {
		if err = d.open(); err == nil && n == 0 {
			return d.Read(p)
		}
	}
	d.failure = err
	return n, err
}

func (d *download) Close() error {
	defer d.calls.cancel(nil)
	return redact(d.reader.Close())
}
