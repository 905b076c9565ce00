package indexer

import (
	"context"
	"slices"

	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// embeddingChunk is large enough for the embedder to find many texts of each length.
const embeddingChunk = 2048

// vectorizer computes the vectors of entities with an index's model.
type vectorizer struct {
	dim         int
	names       *names.Encoder
	transformer *transformer.Model
	embedder    *transformer.Embedder
}

func openVectorizer(m *model.Model, onGPU bool) (*vectorizer, error) {
	if m.Architecture == model.BELA {
		return nil, fault.Input("BELA's entity encoder was never released, so it cannot index a knowledge base; use `linkfleet index import`, or another model")
	}
	t, err := m.OpenTransformer(onGPU)
	if err != nil {
		return nil, err
	}
	embedder, err := t.NewEmbedder()
	if err != nil {
		t.Close()
		return nil, err
	}
	return &vectorizer{t.Width(), m.Names, t, embedder}, nil
}

func (v *vectorizer) close() {
	v.embedder.Close()
	v.transformer.Close()
}

func rowsOf(entities []kb.Entity) []entitytable.Entity {
	rows := make([]entitytable.Entity, len(entities))
	for i, entity := range entities {
		rows[i] = rowOf(entity)
	}
	return rows
}

// encodeNames returns the packed vectors of all the rows' names.
func encodeNames(encoder *names.Encoder, rows []entitytable.Entity) []byte {
	count := 0
	for _, row := range rows {
		count += len(row.Names)
	}
	packed, vector := make([]byte, 0, count*names.Dim), make([]float32, names.Dim)
	for _, row := range rows {
		for _, name := range row.Names {
			encoder.Encode(name, vector)
			packed = packed[:len(packed)+names.Dim]
			linalg.Pack(vector, packed[len(packed)-names.Dim:])
		}
	}
	return packed
}

// rowOf is an entity as a shard stores it.
func rowOf(entity kb.Entity) entitytable.Entity {
	row := entitytable.Entity{ID: entity.ID, Label: entity.Label(), Popularity: float32(entity.Popularity)}
	row.Details = entitytable.Details{Description: entity.Description(), Types: entity.Types, URL: entity.URL, Title: entity.Sitelinks["en"]}
	for _, name := range entity.Spellings() {
		row.Names = append(row.Names, name.Text)
	}
	slices.Sort(row.Names)
	row.Names = slices.Compact(row.Names)
	for i, name := range row.Names {
		row.Names[i] = names.Romanize(name)
	}
	slices.Sort(row.Names)
	row.Names = slices.Clone(slices.DeleteFunc(slices.Compact(row.Names), func(name string) bool { return name == "" }))
	return row
}

// vectorize embeds each row's label, and its label and description together.
// It takes what it can from base, which may be nil.
func (v *vectorizer) vectorize(ctx context.Context, what string, rows []entitytable.Entity, base *base) (entitytable.Vectors, error) {
	vectors := entitytable.Vectors{Dim: v.dim, Labels: make([]byte, len(rows)*v.dim)}
	described := make([]int, len(rows)+1)
	for i, row := range rows {
		described[i+1] = described[i] + min(len(row.Description), 1)
	}
	vectors.Abouts = make([]byte, described[len(rows)]*v.dim)
	return vectors, parallel.Chunks(ctx, what, len(rows), embeddingChunk, func(ctx context.Context, from, to int) error {
		var texts []string
		var targets [][][]byte
		for i := from; i < to; i++ {
			row, label, about := rows[i], linalg.Row(vectors.Labels, v.dim, i), vectors.Abouts[described[i]*v.dim:described[i+1]*v.dim]
			reused, err := base.reuse(ctx, row, label, about)
			switch {
			case err != nil:
				return err
			case reused:
			case row.Description == "":
				texts, targets = append(texts, row.Label), append(targets, [][]byte{label})
			default:
				texts, targets = append(texts, row.Label, row.Label+", "+row.Description), append(targets, [][]byte{label}, [][]byte{about})
			}
		}
		embedded, err := v.embedder.Embed(ctx, texts)
		if err != nil {
			return err
		}
		for i, slots := range targets {
			for _, slot := range slots {
				linalg.Pack(linalg.Row(embedded, v.dim, i), slot)
			}
		}
		return nil
	})
}

// unpack restores packed vectors.
func unpack(packed []byte, dim int) []float32 {
	vectors := make([]float32, len(packed))
	for i := range len(packed) / dim {
		linalg.Unpack(linalg.Row(packed, dim, i), linalg.Row(vectors, dim, i))
	}
	return vectors
}
