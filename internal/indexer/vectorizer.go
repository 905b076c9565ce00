package indexer

import (
	"context"
	"sync"

	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// vectorizer computes the vectors of entities with an index's model.
type vectorizer struct {
	dim         int
	names       *names.Encoder
	transformer *transformer.Model
	// embedder is built on first use, as a base may leave it nothing to do.
	embedder func() (*transformer.Embedder, error)
	built    *transformer.Embedder
}

func openVectorizer(m *model.Model, onGPU bool) (*vectorizer, error) {
	if m.Architecture == model.BELA {
		return nil, fault.Input("BELA's entity encoder was never released, so it cannot index a knowledge base; use `linkfleet index import`, or another model")
	}
	t, err := m.OpenTransformer(onGPU)
	if err != nil {
		return nil, err
	}
	v := &vectorizer{dim: t.Width(), names: m.Names, transformer: t}
	v.embedder = sync.OnceValues(func() (_ *transformer.Embedder, err error) {
		v.built, err = t.NewEmbedder()
		return v.built, err
	})
	return v, nil
}

func (v *vectorizer) close() {
	if v.built != nil {
		v.built.Close()
	}
	v.transformer.Close()
}

// vectorize embeds each row's label and, if it has a description, the two together.
func (v *vectorizer) vectorize(ctx context.Context, what string, p part) (labels, abouts packedRows, err error) {
	labels = packedRows{make([]byte, len(p.rows)*v.dim), v.dim, p.firsts(func(entitytable.Entity) int { return 1 }), func(at int) int { return at }}
	abouts = packedRows{dim: v.dim, firsts: p.firsts(func(row entitytable.Entity) int { return min(len(row.Description), 1) })}
	abouts.vectors = make([]byte, abouts.firsts[len(p.rows)]*v.dim)
	// A chunk is large enough for the embedder to find many texts of each length.
	return labels, abouts, parallel.Chunks(ctx, what, len(p.rows), rowsAtOnce/2, func(ctx context.Context, from, to int) error {
		var texts []string
		var slots [][]byte
		for i := from; i < to; i++ {
			row := p.rows[i]
			if p.earlier.copyVectors(row, labels.of(i), abouts.of(i)) {
				continue
			}
			if texts, slots = append(texts, row.Label), append(slots, labels.of(i)); row.Description != "" {
				texts, slots = append(texts, row.Label+", "+row.Description), append(slots, abouts.of(i))
			}
		}
		return v.embed(ctx, texts, slots)
	})
}

func (v *vectorizer) embed(ctx context.Context, texts []string, slots [][]byte) error {
	if len(texts) == 0 {
		return nil
	}
	embedder, err := v.embedder()
	if err != nil {
		return err
	}
	embedded, err := embedder.Embed(ctx, texts)
	if err != nil {
		return err
	}
	for i, slot := range slots {
		linalg.Pack(linalg.Row(embedded, v.dim, i), slot)
	}
	return nil
}
