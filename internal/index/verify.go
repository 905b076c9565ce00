package index

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// Verify reads every file where it is stored, keeping no copy, and reports each that is missing or damaged.
func (x *Index) Verify(ctx context.Context) error {
	bar := progress.StartBytes(ctx, "Verifying the index", x.Files.Size())
	defer bar.Done()
	damage := make([]error, len(x.Files))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentFetches)
	for i, file := range x.Files {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			if damage[i] = (Folder{Store: x.store, Name: x.Folder}).read(ctx, file, bar); fault.IsInput(damage[i]) {
				return nil
			}
			return damage[i]
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	return errors.Join(damage...)
}
