package indexer

import (
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/model"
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
func writeQuantizers(ctx context.Context, folder index.Folder, plan *Plan, sample []entitytable.Entity, v *vectorizer, base *base) error {
	const growth = 2
	if base != nil && base.shares(plan, index.ModelFolder+model.NamesFile) &&
		plan.Entities <= growth*base.Entities && base.Entities <= growth*plan.Entities {
		files, err := copyQuantizers(ctx, folder, base)
		plan.Files = append(plan.Files, files...)
		return err
	}
	labels := space{file: index.EntityIndex, total: plan.Entities, dim: v.dim, probes: entityProbes}
	if plan.Entities >= exactBelow {
		withoutDescriptions := slices.Clone(sample)
		if base == nil { // A base has the vectors, but only under the same texts.
			for i := range withoutDescriptions {
				withoutDescriptions[i].Description = ""
			}
		}
		vectors, err := v.vectorize(ctx, "Encoding a sample", withoutDescriptions, base)
		if err != nil {
			return err
		}
		labels.sample = unpack(vectors.Labels, v.dim)
	}
	return trainQuantizers(ctx, folder, plan, labels, nameSpace(v.names, sample, plan.Entities))
}

func trainQuantizers(ctx context.Context, folder index.Folder, plan *Plan, spaces ...space) error {
	files := make(index.Files, len(spaces))
	err := parallel.Chunks(ctx, "Training quantisers", len(spaces), 1, func(ctx context.Context, i, _ int) (err error) {
		files[i], err = spaces[i].writeQuantizer(ctx, folder)
		return err
	})
	plan.Files = append(plan.Files, files...)
	return err
}

// space is one of the two sets of vectors that are searched.
type space struct {
	file               string
	total, dim, probes int
	sample             []float32
}

// nameSpace describes the names of a KB from a sample of its entities.
func nameSpace(encoder *names.Encoder, sample []entitytable.Entity, entities int) space {
	vectors := unpack(encodeNames(encoder, sample), names.Dim)
	return space{index.NameIndex, len(vectors) / names.Dim * entities / max(len(sample), 1), names.Dim, nameProbes, vectors}
}

func (s space) writeQuantizer(ctx context.Context, folder index.Folder) (index.File, error) {
	factory, sample := "SQfp16", []float32(nil)
	if s.total >= exactBelow && s.dim%2 == 0 {
		// Four bits for two dimensions are scanned in SIMD registers. They need only
		// find candidates, which are then scored from the entity table.
		sampled := len(s.sample) / s.dim
		lists := min(listCount(s.total), sampled/(pointsPerList-2))
		factory = fmt.Sprintf("IVF%d,PQ%dx4fs", lists, s.dim/2)
		step := max(1, sampled/(lists*pointsPerList))
		for i, vector := range slices.Collect(slices.Chunk(s.sample, s.dim)) {
			if i%step == 0 {
				sample = append(sample, vector...)
			}
		}
	}
	quantizer, err := faiss.New(s.dim, factory)
	if err != nil {
		return index.File{}, err
	}
	defer quantizer.Close()
	quantizer.SetProbes(s.probes)
	if err := quantizer.Train(sample); err != nil {
		return index.File{}, err
	}
	return folder.Write(ctx, quantizerFolder+s.file, quantizer.Write)
}

func copyQuantizers(ctx context.Context, folder index.Folder, base *base) (index.Files, error) {
	files := base.Files.Under(quantizerFolder)
	root, err := base.Fetch(ctx, files)
	if err != nil {
		return nil, err
	}
	for _, file := range files {
		content, err := os.Open(filepath.Join(root, file.Name))
		if err != nil {
			return nil, err
		}
		_, err = folder.Copy(ctx, file.Name, content)
		_ = content.Close()
		if err != nil {
			return nil, err
		}
	}
	return files, nil
}
