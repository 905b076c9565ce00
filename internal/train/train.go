// Package train fits a model's heads on top of its frozen transformer.
package train

import (
	"context"
	"encoding/json"
	"io"
	"math/rand/v2"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/store"
)

// Options name the data. Each stage runs if its data is given; the other heads
// stay those of the starting model.
type Options struct {
	// Model is the preset or folder to start from, and Out the local folder to write.
	Model, Out string
	// Spans are documents with every name marked. They train the span head and the projections.
	Spans []string
	// Linked are documents with some or all names linked to KB. They train the rankers.
	Linked []string
	// Names are tables of a name and its entity's id. They train the ranker of bare names.
	Names []string
	// Dev are documents with every name marked that are not among Spans. They train
	// the acceptor, and those with links set the threshold.
	Dev []string
	KB  []string
	// Base is an index of KB whose vectors save encoding it again, or "".
	Base string
	Seed uint64
}

// run is the state of one training.
type run struct {
	Options
	model  *model.Model
	out    *store.Store
	random *rand.Rand
}

// Train writes a model folder.
func Train(ctx context.Context, options Options) error {
	ranking := len(options.Linked)+len(options.Dev)+len(options.Names) > 0
	if ranking && (len(options.KB) == 0 || len(options.Linked) == 0 || len(options.Dev) == 0) {
		return fault.Input("ranking is trained on --linked, --dev and --kb together; give all three")
	}
	if !ranking && len(options.Spans) == 0 {
		return fault.Input("there is nothing to train on; give --spans, or --linked, --dev and --kb")
	}
	// Read before any long work, so that a bad line fails at once.
	var marked, linked, dev []corpus.Set
	for sets, locations := range map[*[]corpus.Set][]string{&marked: options.Spans, &linked: options.Linked, &dev: options.Dev} {
		var err error
		if *sets, err = corpus.Read(ctx, locations); err != nil {
			return err
		}
	}
	names, err := corpus.ReadNames(ctx, options.Names)
	if err != nil {
		return err
	}

	r, err := start(ctx, options)
	if err != nil {
		return err
	}
	defer r.out.Close()
	if len(marked) > 0 {
		if err := r.fitReading(ctx, marked); err != nil {
			return err
		}
		if err := r.save(ctx); err != nil {
			return err
		}
	}
	if ranking {
		if err := r.fitRanking(ctx, linked, names, dev); err != nil {
			return err
		}
	}
	return r.save(ctx)
}

// start copies the starting model to the output folder, and loads it from there.
func start(ctx context.Context, options Options) (*run, error) {
	out, err := store.Open(ctx, options.Out)
	if err != nil {
		return nil, err
	}
	dir, local := out.LocalPath("")
	if !local {
		return nil, fault.Input("a model is trained into a local folder; copy it to %s afterwards with `linkfleet model export`", out)
	}
	if err := model.Export(ctx, options.Model, out); err != nil {
		return nil, err
	}
	m, err := model.Load(dir)
	return &run{options, m, out, rand.New(rand.NewPCG(options.Seed, 0))}, err
}

func (r *run) save(ctx context.Context) error {
	if err := r.out.Write(ctx, model.HeadsFile, r.model.Write); err != nil {
		return err
	}
	return r.out.Write(ctx, model.ConfigFile, func(w io.Writer) error { return json.NewEncoder(w).Encode(r.model.Config) })
}
