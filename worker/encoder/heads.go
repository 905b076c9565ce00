package encoder

import (
	"errors"

	"github.com/linkfleet/linkfleet/internal/bela"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/spans"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// heads turn one window into spans with their vectors. Each architecture has its own.
type heads interface {
	windowTokens() int
	read(*transformer.Reader, reading) ([]finding, error)
}

func newHeads(m *model.Model, width int) (heads, error) {
	states := len(m.Layers) * width
	if m.Architecture == model.BELA {
		_, err := bela.Check(m.Heads, states)
		return belaHeads{m.Heads}, err
	}
	return ownHeads{m.Spans.Freeze(), m.Mention.Freeze(), m.Context.Freeze(), m.Kind.Freeze()}, errors.Join(
		model.Fits("span", m.Spans, states+spans.ShapeWidth, spans.Columns),
		model.Fits("mention", m.Mention, states, width),
		model.Fits("context", m.Context, states, width),
		model.Fits("kind", m.Kind, 2*states, width))
}

// ownHeads are those that `linkfleet train` makes.
type ownHeads struct{ spans, mention, context, kind nn.Frozen }

func (ownHeads) windowTokens() int { return spans.WindowTokens }

func (h ownHeads) read(reader *transformer.Reader, r reading) ([]finding, error) {
	// Spans that are less likely matter only if they are known names, which come as hints.
	const detectionFloor = 0.08
	features, err := spans.Read(reader, r.text, r.tokens)
	if err != nil {
		return nil, err
	}
	lattice := spans.New(h.spans.Apply(features.Rows))
	findings := r.choose(lattice, detectionFloor)
	if len(findings) == 0 {
		return nil, nil
	}

	width, pooler := features.StateWidth, features.Pooler()
	pooled, around := make([]float32, len(findings)*width), make([]float32, len(findings)*width)
	hasContext, both := make([]bool, len(findings)), make([]float32, 0, 2*len(pooled))
	for i, f := range findings {
		pooler.Span(f.tokens, linalg.Row(pooled, width, i))
		hasContext[i] = pooler.Context(f.tokens, linalg.Row(around, width, i))
		both = append(append(both, linalg.Row(pooled, width, i)...), linalg.Row(around, width, i)...)
	}
	vectors, contexts, kinds, dim := h.mention.Apply(pooled), h.context.Apply(around), h.kind.Apply(both), h.mention.Out()
	for i, f := range findings {
		f.Coverage, f.Place = lattice.Coverage(f.tokens), lattice.Place(f.tokens)
		f.Vector, f.Context, f.Kind = linalg.Row(vectors, dim, i), linalg.Row(contexts, dim, i), linalg.Row(kinds, dim, i)
		if !hasContext[i] {
			clear(f.Context)
		}
		linalg.Normalize(f.Vector)
		linalg.Normalize(f.Context)
		linalg.Normalize(f.Kind)
	}
	return findings, nil
}

type belaHeads struct{ model.Heads }

func (belaHeads) windowTokens() int { return transformer.MaxTokens }

func (h belaHeads) read(reader *transformer.Reader, r reading) ([]finding, error) {
	states, err := reader.States(spans.IDs(r.tokens))
	if err != nil {
		return nil, err
	}
	window := bela.Read(h.Heads, states)
	findings := r.choose(window, bela.LeastProbability)
	ranges := make([]spans.Range, len(findings))
	for i, f := range findings {
		ranges[i] = f.tokens
	}
	vectors, dim := window.Vectors(ranges), h.Mention.Out()
	for i, f := range findings {
		f.Vector = linalg.Row(vectors, dim, i)
	}
	return findings, nil
}
