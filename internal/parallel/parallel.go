// Package parallel spreads work over the cores.
package parallel

import (
	"context"
	"runtime"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/internal/progress"
)

// Chunks calls work on consecutive ranges of up to size that cover n items, one
// on each core, and reports the progress as what.
func Chunks(ctx context.Context, what string, n, size int, work func(ctx context.Context, from, to int) error) error {
	bar := progress.Start(ctx, what, int64(n))
	defer bar.Done()
	group, running := errgroup.WithContext(ctx)
	group.SetLimit(runtime.GOMAXPROCS(0))
	for from := 0; from < n && running.Err() == nil; from += size {
		group.Go(func() error {
			to := min(n, from+size)
			defer bar.Add(to - from)
			return work(running, from, to)
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return ctx.Err()
}

// Stream runs work on each item that produce yields, up to limit at once, and
// passes the results to consume in the items' order. It stops at the first
// error, after consuming all that came before it.
func Stream[Item, Result any](ctx context.Context, limit int, produce func(yield func(Item) error) error,
	work func(context.Context, Item) (Result, error), consume func(Result) error,
) error {
	type outcome struct {
		result Result
		err    error
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	queue := make(chan chan outcome, limit)
	var produced error
	go func() {
		defer close(queue)
		produced = produce(func(item Item) error {
			done := make(chan outcome, 1)
			select {
			case queue <- done:
			case <-ctx.Done():
				return ctx.Err()
			}
			go func() {
				if err := ctx.Err(); err != nil {
					done <- outcome{err: err}
					return
				}
				result, err := work(ctx, item)
				done <- outcome{result, err}
			}()
			return nil
		})
	}()
	// The producer may be stuck reading a terminal, so only work is waited for, never it.
	stop := func(err error) error {
		cancel()
		for {
			select {
			case done, open := <-queue:
				if !open {
					return err
				}
				<-done
			default:
				return err
			}
		}
	}
	for {
		select {
		case <-ctx.Done():
			return stop(ctx.Err())
		case done, open := <-queue:
			if !open {
				return produced
			}
			next := <-done
			if next.err == nil {
				next.err = consume(next.result)
			}
			if next.err != nil {
				return stop(next.err)
			}
		}
	}
}
