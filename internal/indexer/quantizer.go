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
	"github.com/linkfleet/linkfleet/internal/kb"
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
)

func listCount(vectors int) int {
	return 1 << int(math.Round(math.Log2(2*math.Sqrt(float64(vectors)))))
}

func sampleSize(entities int) int {
	return min(entities, max(exactBelow, pointsPerList*listCount(entities)))
}

// writeQuantizers trains the quantisers on a sample, or keeps the base's if they still fit.
func writeQuantizers(ctx context.Context, folder index.Folder, plan *Plan, sample []kb.Entity, v *vectorizer, base *base) (index.Files, error) {
	const growth = 2
	if base != nil && base.shares(plan, index.ModelFolder+model.NamesFile) &&
		plan.Entities <= growth*base.Entities && base.Entities <= growth*plan.Entities {
		return copyQuantizers(ctx, folder, base)
	}
	rows, nameCount := make([]entitytable.Entity, len(sample)), 0
	for i, entity := range sample {
		rows[i] = rowOf(entity)
		nameCount += len(rows[i].Names)
	}
	nameCount = int(float64(nameCount) * float64(plan.Entities) / float64(len(sample)))
	var vectors entitytable.Vectors
	if max(plan.Entities, nameCount) >= exactBelow {
		var err error
		if vectors, err = v.vectorize(ctx, "Encoding a sample", rows, base); err != nil {
			return nil, err
		}
	}
	spaces := []space{
		{index.EntityIndex, plan.Entities, v.dim, entityProbes, vectors.Labels},
		{index.NameIndex, nameCount, names.Dim, nameProbes, vectors.Names},
	}
	files := make(index.Files, len(spaces))
	return files, parallel.Chunks(ctx, "Training quantisers", len(spaces), 1, func(ctx context.Context, i, _ int) (err error) {
		files[i], err = spaces[i].writeQuantizer(ctx, folder)
		return err
	})
}

// space is one of the two sets of vectors that are searched.
type space struct {
	file               string
	total, dim, probes int
	sample             []byte
}

func (s space) writeQuantizer(ctx context.Context, folder index.Folder) (index.File, error) {
	factory, sample := "SQfp16", []byte(nil)
	if s.total >= exactBelow {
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
	if err := quantizer.Train(unpack(sample, s.dim)); err != nil {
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
