package train

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/spans"
	"github.com/linkfleet/linkfleet/internal/tokenize"
	"github.com/linkfleet/linkfleet/internal/transformer"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// window is one pass of the transformer over marked text, kept for all epochs.
type window struct {
	text     string
	tokens   []tokenize.Token
	names    []spans.Name
	features halves
}

// halves holds float32 values in half the memory, as bfloat16.
type halves []uint16

func toHalves(values []float32) halves {
	h := make(halves, len(values))
	for i, v := range values {
		h[i] = uint16((math.Float32bits(v) + 0x8000) >> 16)
	}
	return h
}

func (h halves) appendTo(values []float32) []float32 {
	n := len(values)
	values = slices.Grow(values, len(h))[:n+len(h)]
	for i, v := range h {
		values[n+i] = math.Float32frombits(uint32(v) << 16)
	}
	return values
}

// fitReading trains the heads that an encoder runs.
func (r *run) fitReading(ctx context.Context) error {
	t, err := r.model.OpenTransformer(false)
	if err != nil {
		return err
	}
	defer t.Close()
	windows, err := r.readWindows(ctx, t, passages(r.marked, r.random))
	if err != nil {
		return err
	}
	if !slices.ContainsFunc(windows, func(w window) bool { return len(w.names) > 0 }) {
		return fault.Input(`the --spans documents mark no name; each needs "mentions":[{"start":0,"end":6}]`)
	}
	const hidden = 128
	r.model.Spans = nn.New(r.random,
		nn.Layer{In: len(r.model.Layers)*t.Width() + spans.ShapeWidth, Out: hidden},
		nn.Layer{In: hidden, Out: hidden, Reach: 1},
		nn.Layer{In: hidden, Out: hidden, Reach: 1},
		nn.Layer{In: hidden, Out: spans.Columns, Reach: 1})
	if err := r.fit(ctx, r.model.Spans, nn.Training{
		Name: "span head", Examples: len(windows), Epochs: 6, Batch: 24, Rate: 2e-3, Decay: 0.05, Dropout: 0.15,
		Example: func(i int, _ *rand.Rand) nn.Example {
			return nn.Example{Input: windows[i].features.appendTo(nil), Loss: func(scores []float32) float32 { return spans.Loss(scores, windows[i].names) }}
		},
	}); err != nil {
		return err
	}
	return r.fitProjections(ctx, t, windows)
}

func (r *run) fit(ctx context.Context, net nn.Net, training nn.Training) error {
	// A small data set gets more epochs, as a new head needs some number of steps whatever it sees.
	const fewestSteps = 300
	if !training.Warm {
		training.Epochs = max(training.Epochs, fewestSteps/(training.Examples/training.Batch+1))
	}
	training.Seed = r.random.Uint64()
	loss, err := nn.Fit(ctx, net, training)
	if err == nil {
		progress.Printf(ctx, "The %s has a training loss of %.3f.", training.Name, loss)
	}
	return err
}

func (r *run) readWindows(ctx context.Context, t *transformer.Model, documents []corpus.Document) ([]window, error) {
	reader, err := t.NewReader(r.model.Layers)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var windows []window
	for _, d := range documents {
		text := recase(d.Text, r.random)
		tokens := t.Tokenize(text)
		for _, cut := range spans.Windows(len(tokens), spans.WindowTokens) {
			w := window{text: text, tokens: tokens[cut.Start:cut.End]}
			free := 0
			for _, m := range d.Mentions {
				// Of two names that share a token, the first is kept.
				if name := spans.Covering(w.tokens, m.Start, m.End); name.Start >= free && name.Start < name.End {
					w.names, free = append(w.names, spans.Name{Range: name, Typed: m.Type != "", Place: candidates.IsPlace(m.Type)}), name.End
				}
			}
			windows = append(windows, w)
		}
	}
	return windows, parallel.Chunks(ctx, "Reading marked text", len(windows), 1, func(_ context.Context, i, _ int) error {
		features, err := spans.Read(reader, windows[i].text, windows[i].tokens)
		windows[i].features = toHalves(features.Rows)
		return err
	})
}
