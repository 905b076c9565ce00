package indexer

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"

	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/parallel"
)

// quantizerFolder holds the two FAISS indexes, trained and empty. Every shard
// starts from them, so a vector gets the same code and list in whichever shard
// it lands, and answers do not depend on the shard count.
const quantizerFolder = "quantizers/"

const (
	// exactBelow is the number of vectors under which scanning them all is quick enough.
	exactBelow = 12_000
	// pointsPerList is a little over the least that FAISS's k-means asks for.
	pointsPerList = 42
	// How many lists a search visits. Name vectors cluster less well, and are a third the size.
	entityProbes, nameProbes = 24, 64
	// importedProbes is higher, as kNN is then the only source of candidates.
	importedProbes = 128
)

func listCount(vectors int) int {
	return 1 << int(math.Round(math.Log2(2*math.Sqrt(float64(max(vectors, 1))))))
}

func sampleSize(entities int) int {
	return min(entities, max(exactBelow, pointsPerList*listCount(entities)))
}

// writeQuantizers trains the quantisers on a sample, or keeps the base's if they still fit.
func writeQuantizers(ctx context.Context, folder index.Folder, plan *Plan, sample []record, v *vectorizer) error {
	used, err := withBase(ctx, plan, func(b *base) error { return keepQuantizers(ctx, folder, b) })
	if !used {
		plan.Base = ""
	}
	if err != nil || plan.QuantizedFor > 0 {
		return err
	}
	p, nameVectors, err := sampleNameSpace(ctx, v.names, sample, plan.Entities)
	if err != nil {
		return err
	}
	labels := space{file: index.EntityIndex, total: plan.Entities, dim: v.dim, probes: entityProbes}
	if plan.Entities >= exactBelow {
		for i := range p.rows {
			p.rows[i].Description = ""
		}
		vectors, _, err := v.vectorize(ctx, "Encoding a sample", p)
		if err != nil {
			return err
		}
		labels.sample = vectors.sample()
	}
	return trainQuantizers(ctx, folder, plan, labels, nameVectors)
}

// keepQuantizers copies the base's, unless the KB has outgrown them or is small enough to train new ones in a moment.
func keepQuantizers(ctx context.Context, folder index.Folder, b *base) error {
	const growth = 2
	plan := b.plan
	if !b.sameNames || min(plan.Entities, b.QuantizedFor) < exactBelow || plan.Entities > growth*b.QuantizedFor || b.QuantizedFor > growth*plan.Entities {
		return nil
	}
	files := b.Files.Under(quantizerFolder)
	root, err := b.Fetch(ctx, files)
	if err != nil {
		return err
	}
	for _, file := range files {
		content, err := os.Open(filepath.Join(root, file.Name))
		if err != nil {
			return err
		}
		_, err = folder.Copy(ctx, file.Name, content)
		_ = content.Close()
		if err != nil {
			return err
		}
	}
	plan.Files, plan.QuantizedFor = append(plan.Files, files...), b.QuantizedFor
	return nil
}

func trainQuantizers(ctx context.Context, folder index.Folder, plan *Plan, spaces ...space) error {
	files := make(index.Files, len(spaces))
	err := parallel.Chunks(ctx, "Training quantisers", len(spaces), 1, func(ctx context.Context, i, _ int) (err error) {
		files[i], err = spaces[i].writeQuantizer(ctx, folder)
		return err
	})
	plan.Files, plan.QuantizedFor = append(plan.Files, files...), plan.Entities
	return err
}

// space is one of the two sets of vectors that are searched.
type space struct {
	file               string
	total, dim, probes int
	sample             vectorSample
}

// vectorSample has vectors to train on. They are read as they are chosen, since a large KB's take gigabytes as floats.
type vectorSample struct {
	size int
	read func(i int, vector []float32) error
}

func (v packedRows) sample() vectorSample {
	return vectorSample{len(v.vectors) / v.dim, func(i int, vector []float32) error {
		linalg.Unpack(linalg.Row(v.vectors, v.dim, i), vector)
		return nil
	}}
}

// spread returns every step-th vector.
func (s vectorSample) spread(step, dim int) (vectors []float32, err error) {
	vectors = make([]float32, (s.size+step-1)/step*dim)
	for i := 0; i < s.size && err == nil; i += step {
		err = s.read(i, linalg.Row(vectors, dim, i/step))
	}
	return vectors, err
}

// sampleNameSpace describes the names of a KB from a sample of its entities, whose rows it returns too.
func sampleNameSpace(ctx context.Context, encoder *names.Encoder, sample []record, entities int) (part, space, error) {
	p := part{rows: make([]entitytable.Entity, len(sample)), earlier: &earlier{}}
	for i, r := range sample {
		entity, err := r.entity()
		if err != nil {
			return part{}, space{}, err
		}
		p.rows[i] = rowOf(entity, r.digest())
	}
	v, err := p.encodeNames(ctx, encoder)
	total := len(v.vectors) / v.dim * entities / max(len(sample), 1)
	return p, space{index.NameIndex, total, v.dim, nameProbes, v.sample()}, err
}

func (s space) writeQuantizer(ctx context.Context, folder index.Folder) (_ index.File, err error) {
	factory, vectors := "SQfp16", []float32(nil)
	if s.total >= exactBelow && s.dim%2 == 0 {
		// Four bits for two dimensions are scanned in SIMD registers. They need only
		// find candidates, which are then scored from the entity table.
		lists := min(listCount(s.total), s.sample.size/(pointsPerList-2))
		factory = fmt.Sprintf("IVF%d,PQ%dx4fs", lists, s.dim/2)
		if vectors, err = s.sample.spread(max(1, s.sample.size/(lists*pointsPerList)), s.dim); err != nil {
			return index.File{}, err
		}
	}
	quantizer, err := faiss.New(s.dim, factory)
	if err != nil {
		return index.File{}, err
	}
	defer quantizer.Close()
	quantizer.SetProbes(s.probes)
	if err := quantizer.Train(vectors); err != nil {
		return index.File{}, err
	}
	return folder.Write(ctx, quantizerFolder+s.file, quantizer.Write)
}
