// Package nametrain makes a name encoder from the names that a knowledge base
// gives one entity in several languages, and from any other pairs of names.
package nametrain

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// Options say what to train on.
type Options struct {
	// KB lists the files and folders of a knowledge base.
	KB []string
	// Pairs lists files and folders of tab-separated rows: a name, optionally
	// an entity id, and the name as the knowledge base would have it.
	Pairs []string
	Seed  uint64
}

const (
	epochs = 3
	// tableRows take 65 bytes each in the file.
	tableRows = 150_000
)

// Train returns an encoder. Equal options and files give an equal encoder on
// any processor for which OpenBLAS picks the same kernel.
func Train(ctx context.Context, options Options) (*names.Encoder, error) {
	random := rand.New(rand.NewPCG(options.Seed, 0))
	data, err := readCorpus(ctx, options, random)
	if err != nil {
		return nil, err
	}
	if data.size() == 0 {
		return nil, fault.Input("there are no names to train on: give a knowledge base, or files of name pairs")
	}
	m := newModel(tableRows, random)
	total, done := epochs*data.size(), 0
	bar := progress.Start(ctx, "Training the name encoder", int64(total))
	defer bar.Done()
	var loss float64
	for range epochs {
		loss = 0
		for batch := range slices.Chunk(groupLookalikes(data.epoch(random), random), batchSize) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			// The rate falls to nothing over the second half.
			pace := min(1, 2*float32(total-done)/float32(total))
			loss += m.step(batch, pace) * float64(len(batch))
			done += len(batch)
			bar.Add(len(batch))
		}
	}
	progress.Printf(ctx, "The name encoder has a training loss of %.3f.", loss/float64(data.size()))
	return names.NewEncoder(m.table), nil
}
