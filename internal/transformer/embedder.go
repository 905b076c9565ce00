package transformer

import (
	"context"
	"slices"

	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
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
type Embedder struct {
	session *session
	pool    pooling
}

// NewEmbedder prepares all the model's layers and its sentence pooling.
func (m *Model) NewEmbedder() (*Embedder, error) {
	pool, err := m.pooling()
	if err != nil {
		return nil, err
	}
	s, err := m.newSession([]int{m.Layers()}, kernels.CanMultiply())
	if err != nil {
		return nil, err
	}
	return &Embedder{s, pool}, nil
}

// Embed returns one row of Width values for each text, from its first 64 tokens.
// On the CPU, a text's vector is the same, to the bit, whatever comes with it. Texts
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
	budget := batchTokens
	if model.padded {
		budget = gpuBatchTokens
	}
	for length, indexes := range byLength {
		for batch := range slices.Chunk(indexes, budget/(length+specialTokens)) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			sequences := make([][]int32, len(batch))
			for row, i := range batch {
				sequences[row] = ids[i]
			}
			states, err := e.session.run(sequences...)
			if err != nil {
				return nil, err
			}
			for row, i := range batch {
				vector := linalg.Row(vectors, width, i)
				e.pool(vector, linalg.Row(states, len(states)/len(batch), row))
				linalg.Normalize(vector)
			}
		}
	}
	return vectors, nil
}

// Close releases the Embedder's copy of the weights.
func (e *Embedder) Close() { e.session.close() }
