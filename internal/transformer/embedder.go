package transformer

import (
	"context"
	"math"
	"slices"
)

const (
	// embedTokens is how much of a text is read, not counting special tokens.
	embedTokens = 64
	// batchTokens is large enough to repay reading the weights, and small enough
	// that a layer's activations stay in the core's own cache.
	batchTokens = 128
)

// Embedder turns short texts into unit vectors. It is safe for concurrent use
// until Close.
type Embedder struct{ session *session }

// NewEmbedder prepares all the model's layers and its sentence pooling.
func (m *Model) NewEmbedder() (*Embedder, error) {
	s, err := m.newSession(m.Layers(), func(b *builder, outputs []value) value {
		return b.pool(outputs[len(outputs)-1])
	})
	if err != nil {
		return nil, err
	}
	return &Embedder{s}, nil
}

// Embed returns one row of Width values for each text, from its first 64 tokens.
// A text's vector is the same, to the bit, whatever texts come with it. Texts
// of equal token count run together, so a call is fastest with a thousand or more.
func (e *Embedder) Embed(ctx context.Context, texts []string) ([]float32, error) {
	model := e.session.model
	width := model.Width()
	var byLength [embedTokens + 1][]int
	ids := make([][]int32, len(texts))
	for i, text := range texts {
		tokens := model.Tokenize(text)
		for _, token := range tokens[:min(len(tokens), embedTokens)] {
			ids[i] = append(ids[i], token.ID)
		}
		byLength[len(ids[i])] = append(byLength[len(ids[i])], i)
	}
	vectors := make([]float32, len(texts)*width)
	for length, indexes := range byLength {
		for batch := range slices.Chunk(indexes, batchTokens/(length+specialTokens)) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			sequences := make([][]int32, len(batch))
			for row, i := range batch {
				sequences[row] = ids[i]
			}
			pooled, err := e.session.run(sequences, len(batch), width)
			if err != nil {
				return nil, err
			}
			for row, i := range batch {
				normalise(vectors[i*width:], pooled[row*width:][:width])
			}
		}
	}
	return vectors, nil
}

// Close releases the Embedder's copy of the weights.
func (e *Embedder) Close() { e.session.close() }

func normalise(dst, src []float32) {
	var sum float64
	for _, v := range src {
		sum += float64(v) * float64(v)
	}
	scale := float32(1 / math.Sqrt(sum))
	for i, v := range src {
		dst[i] = v * scale
	}
}
