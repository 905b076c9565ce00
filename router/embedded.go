package router

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/encoder"
	"github.com/linkfleet/linkfleet/worker/shard"
)

// OpenEmbedded loads a whole index into this process: the router, an encoder and every shard.
func OpenEmbedded(ctx context.Context, location string, settings Settings) (*Pipeline, error) {
	from, err := index.Open(ctx, location)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	if err := from.CheckMemory(ctx, index.Embedded(settings.GPU)); err != nil {
		return nil, err
	}

	workers := Workers{Shards: make([]worker.Searcher, len(from.Shards))}
	device := worker.NewDevice(settings.GPU)
	closers := make([]func(), len(from.Shards)+1)
	var group errgroup.Group
	group.SetLimit(Concurrency())
	group.Go(func() error {
		opened, err := encoder.Open(ctx, from, device)
		if err == nil {
			workers.Encoder, closers[len(from.Shards)] = opened, opened.Close
		}
		return err
	})
	for i := range from.Shards {
		group.Go(func() error {
			opened, err := shard.Open(ctx, from, i, device)
			if err == nil {
				workers.Shards[i], closers[i] = opened, opened.Close
			}
			return err
		})
	}
	closeWorkers := func() {
		for _, closer := range closers {
			if closer != nil {
				closer()
			}
		}
	}
	var p *Pipeline
	if err = group.Wait(); err == nil {
		p, err = New(ctx, from, workers, settings)
	}
	if err != nil {
		closeWorkers()
		return nil, err
	}
	p.Device, p.closers = device, append(p.closers, closeWorkers)
	return p, nil
}
