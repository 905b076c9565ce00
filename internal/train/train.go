// Package train fits a model's heads on top of its frozen transformer.
package train

import (
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/names/nametrain"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// Options name the data. Each stage runs if its data is given; the other heads
// stay those of the starting model.
type Options struct {
	// Model is the preset or folder to start from, and Out the local folder to write.
	Model, Out string
	// Encoder, unless "", is a BERT or XLM-R on the hub or in a folder. It takes Model's place, with no heads yet.
	Encoder string
	// Pairs are tables of two spellings of a name. With KB's own names, they train the name encoder.
	Pairs []string
	// Spans are documents with every name marked. They train the span head, and first versions of the projections.
	Spans []string
	// Linked are documents with some or all names linked to KB. They train the projections and the rankers.
	Linked []string
	// Names are tables of a name and its entity's id. They train the ranker of bare names.
	Names []string
	// Dev are documents with every name marked that are not among Spans. They train
	// the acceptor, and those with links set the threshold.
	Dev []string
	KB  []string
	// Base is an index of KB that saves encoding it again, or "".
	Base string
	Seed uint64
}

func (o Options) check() error {
	switch {
	case len(o.Linked)+len(o.Dev)+len(o.Names) > 0 && (len(o.KB) == 0 || len(o.Linked) == 0):
		return fault.Input("linking is trained on --linked and --kb together; give both")
	case len(o.Linked)+len(o.Spans)+len(o.Pairs) == 0:
		return fault.Input("there is nothing to train on; give --pairs, --spans, or --linked and --kb")
	case o.Encoder != "" && min(len(o.Spans), len(o.Linked), len(o.Dev)) == 0:
		return fault.Input("a new encoder needs all its heads; give --spans, --linked, --dev and --kb")
	}
	return nil
}

// data is read before any long work, so that a bad line fails at once.
type data struct {
	marked, linked, dev []corpus.Set
	names               []corpus.NameSet
}

func readData(ctx context.Context, o Options) (d data, err error) {
	var errs [4]error
	d.marked, errs[0] = corpus.ReadAll(ctx, o.Spans, corpus.Parse)
	d.linked, errs[1] = corpus.ReadAll(ctx, o.Linked, corpus.Parse)
	d.dev, errs[2] = corpus.ReadAll(ctx, o.Dev, corpus.Parse)
	d.names, errs[3] = corpus.ReadAll(ctx, o.Names, corpus.ParseNames)
	return d, errors.Join(errs[:]...)
}

// run is the state of one training.
type run struct {
	Options
	data
	model *model.Model
	out   *store.Store
	// scratch is a temporary folder, and index the KB's index, or "" until a stage needs it.
	scratch, index string
	// random is seeded anew for each stage, so that a stage gives the same heads alone as after others.
	random *rand.Rand
}

// Train writes a model folder. If it is interrupted, the same call goes on after the last finished stage.
func Train(ctx context.Context, options Options) (err error) {
	r := &run{Options: options}
	if err := options.check(); err != nil {
		return err
	}
	if r.data, err = readData(ctx, options); err != nil {
		return err
	}
	if r.out, err = store.Open(ctx, options.Out); err != nil {
		return err
	}
	defer r.out.Close()
	dir, local := r.out.LocalPath("")
	if !local {
		return fault.Input("a model is trained into a local folder; copy it to %s afterwards with `linkfleet model export`", r.out)
	}
	if r.scratch, err = os.MkdirTemp("", "linkfleet-train-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.scratch)
	return r.runStages(ctx, dir)
}

func (r *run) runStages(ctx context.Context, dir string) error {
	journal, err := openJournal(ctx, r.out, r.Options)
	if err != nil {
		return err
	}
	if err := journal.do(ctx, r.out, "start", func() error { return r.start(ctx) }); err != nil {
		return err
	}
	for i, stage := range []struct {
		name   string
		wanted bool
		fit    func(context.Context) error
	}{
		{"names", len(r.Pairs) > 0, r.fitNames},
		{"reading", len(r.marked) > 0, r.fitReading},
		{"linking", len(r.linked) > 0, r.fitLinking},
		{"ranking", len(r.linked) > 0, r.fitRanking},
		{"naming", len(r.linked) > 0, r.fitNaming},
	} {
		// Each stage starts from what is stored, as it would after an interruption.
		if r.model, err = model.Load(dir); err != nil {
			return err
		}
		if r.model.Architecture == model.BELA {
			return fault.Input("an imported BELA model cannot be trained; start from a preset, or from its encoder with --encoder")
		}
		if r.random = rand.New(rand.NewPCG(r.Seed, uint64(i))); !stage.wanted {
			continue
		}
		if err := journal.do(ctx, r.out, stage.name, func() error {
			if err := stage.fit(ctx); err != nil {
				return err
			}
			return model.Save(ctx, r.out, r.model.Config, r.model.Heads)
		}); err != nil {
			return err
		}
	}
	return r.out.Delete(ctx, journalFile)
}

// start puts the starting model in the output folder.
func (r *run) start(ctx context.Context) error {
	if r.Encoder == "" {
		return model.Export(ctx, r.Model, r.out)
	}
	encoder, err := transformer.Pretrained(ctx, r.Encoder)
	if err != nil {
		return err
	}
	// As in the presets, the heads read the lower half, and linking skips the rest.
	layers := slices.Compact([]int{(encoder.Layers() + 3) / 4, (encoder.Layers() + 1) / 2})
	return model.Create(ctx, r.out, encoder, model.Config{Layers: layers, Threshold: 0.5}, model.Heads{})
}

func (r *run) fitNames(ctx context.Context) error {
	encoder, err := nametrain.Train(ctx, nametrain.Options{KB: r.KB, Pairs: r.Pairs, Seed: r.Seed})
	if err != nil {
		return err
	}
	return r.out.Write(ctx, model.NamesFile, func(w io.Writer) error {
		_, err := encoder.WriteTo(w)
		return err
	})
}
