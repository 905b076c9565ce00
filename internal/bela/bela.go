// Package bela holds what is particular to the released BELA models: their
// checkpoints' layout, and the heads' formulas as their code has them.
package bela

import (
	"math"
	"slices"

	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/spans"
)

const (
	// LeastProbability is what a span must pass to be linked.
	LeastProbability = 0.2
	// longestSpan, in tokens, is the longest that the span head was trained on.
	longestSpan = 11
	epsilon     = 1e-5
)

// Columns of the span head's output.
const (
	start = iota
	end
	inside
	columns
)

// Check returns the width of entity vectors, if the heads fit an encoder and each other.
func Check(h model.Heads, encoderWidth int) (dim int, err error) {
	if dim = encoderWidth; h.Projection != nil {
		dim = h.Projection.Out()
		if err := model.Fits("projection", h.Projection, encoderWidth, dim); err != nil {
			return 0, err
		}
		if err := model.Fits("norm", h.Norm, 1, dim); err != nil {
			return 0, err
		}
	}
	if err := model.Fits("span", h.Spans, dim, columns); err != nil {
		return 0, err
	}
	if err := model.Fits("mention", h.Mention, 2*dim, dim); err != nil {
		return 0, err
	}
	return dim, model.Fits("rejection", h.Acceptor, 4*dim+2, 1)
}

// Window is what the heads make of one pass of the encoder.
type Window struct {
	heads          model.Heads
	states, bounds []float32
}

// Read takes the last layer's states, a row for each token.
func Read(h model.Heads, states []float32) Window {
	if h.Projection != nil {
		states = h.Projection.Apply(states)
		for row := range slices.Chunk(states, h.Projection.Out()) {
			normalise(row, h.Norm[0].Weight, h.Norm[0].Bias)
		}
	}
	return Window{h, states, h.Spans.Apply(states)}
}

func normalise(row, gain, shift []float32) {
	var mean, variance float64
	for _, v := range row {
		mean += float64(v) / float64(len(row))
	}
	for _, v := range row {
		variance += (float64(v) - mean) * (float64(v) - mean) / float64(len(row))
	}
	for i, v := range row {
		row[i] = float32((float64(v)-mean)/math.Sqrt(variance+epsilon))*gain[i] + shift[i]
	}
}

// Probability is the chance that some tokens are a mention. Spans do not compete.
func (w Window) Probability(r spans.Range) float32 {
	logit := w.bounds[r.Start*columns+start] + w.bounds[(r.End-1)*columns+end]
	for t := r.Start; t < r.End; t++ {
		logit += w.bounds[t*columns+inside]
	}
	return nn.Sigmoid(logit)
}

// Likely lists, in order, the spans that are likelier than floor. The released
// code keeps only 50 a window, which loses names in lists.
func (w Window) Likely(floor float32) (likely []spans.Range) {
	tokens := len(w.bounds) / columns
	for first := range tokens {
		for last := first; last < min(tokens, first+longestSpan); last++ {
			if r := (spans.Range{Start: first, End: last + 1}); w.Probability(r) > floor {
				likely = append(likely, r)
			}
		}
	}
	return likely
}

// Vectors returns a row for each span. They are not unit vectors.
func (w Window) Vectors(ranges []spans.Range) []float32 {
	dim := w.heads.Mention.Out()
	ends := make([]float32, 0, 2*dim*len(ranges))
	for _, r := range ranges {
		ends = append(append(ends, linalg.Row(w.states, dim, r.Start)...), linalg.Row(w.states, dim, r.End-1)...)
	}
	return w.heads.Mention.Apply(ends)
}

// Accept is the rejection head's chance that a span is a mention of an entity.
func Accept(head nn.Net, mention, entity []float32, probability, product float32) float32 {
	dim := len(mention)
	input := slices.Concat(mention, entity, mention, mention, []float32{probability, product})
	for i, e := range entity {
		input[2*dim+i] -= e
		input[3*dim+i] *= e
	}
	return nn.Sigmoid(head.Apply(input)[0])
}
