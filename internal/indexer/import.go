package indexer

import (
	"cmp"
	"context"
	"io"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/torchfile"
)

// ImportOptions name BELA's entity vectors. Options.KB is optional, and gives them labels and names.
type ImportOptions struct {
	Options
	// Embeddings is a local file with one matrix, and IDs a file with the id of each of its rows.
	Embeddings, IDs string
	// Exact makes shards scan all their vectors, as the released code does.
	Exact bool
}

// importer holds all ids, and never more than a chunk of the vectors.
type importer struct {
	ImportOptions
	matrix torchfile.Tensor
	ids    idList
	folder index.Folder
	plan   *Plan
	model  *model.Model
}

// Import is Build for entity vectors that are made already.
func Import(ctx context.Context, location string, options ImportOptions) (*index.Manifest, error) {
	file, err := torchfile.Open(options.Embeddings)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	im := &importer{ImportOptions: options}
	if im.matrix, err = file.Tensor(); err != nil {
		return nil, err
	}
	if im.ids, err = readIDs(ctx, options.IDs); err != nil {
		return nil, err
	}
	if len(im.matrix.Shape) != 2 || im.matrix.Shape[0] != im.ids.len() {
		return nil, fault.Input("%s has the shape %v and %s has %d ids; there must be one row for each, so take both from one release",
			options.Embeddings, im.matrix.Shape, options.IDs, im.ids.len())
	}
	return build(ctx, location, func(out *store.Store) error {
		if err := im.prepare(ctx, out); err != nil {
			return err
		}
		for shard := range im.plan.Shards {
			if err := im.writeShard(ctx, shard); err != nil {
				return err
			}
		}
		return nil
	})
}

func (im *importer) prepare(ctx context.Context, out *store.Store) (err error) {
	if im.folder, err = startFolder(ctx, out, im.Shards); err != nil {
		return err
	}
	entities, err := readSources(ctx, im.Options)
	if err != nil {
		return err
	}
	defer entities.close()
	if im.plan, im.model, err = startPlan(ctx, im.folder, im.Options, entities, im.ids.len()); err != nil {
		return err
	}
	im.plan.Dimension, im.plan.Imported = im.matrix.Shape[1], true
	if im.model.Architecture != model.BELA || im.model.Mention.Out() != im.plan.Dimension {
		return fault.Input("the model is not the one that %s was made for; name the folder that `linkfleet model import` wrote", im.Embeddings)
	}
	sample, err := entities.partition(ctx, im.folder, im.plan)
	if err != nil {
		return err
	}
	vectors := space{file: index.EntityIndex, dim: im.plan.Dimension, probes: importedProbes}
	if !im.Exact {
		vectors.total, vectors.sample = im.ids.len(), im.sampleVectors()
	}
	_, nameVectors, err := sampleNameSpace(ctx, im.model.Names, sample, entities.count)
	if err != nil {
		return err
	}
	if err := trainQuantizers(ctx, im.folder, im.plan, vectors, nameVectors); err != nil {
		return err
	}
	return writePlan(ctx, im.folder, im.plan)
}

func (im *importer) sampleVectors() vectorSample {
	size := sampleSize(im.ids.len())
	return vectorSample{size, func(i int, vector []float32) error {
		_, values, err := im.readRow(i * im.ids.len() / size)
		copy(vector, values)
		return err
	}}
}

// readRow returns a vector as a shard stores it, and its values.
func (im *importer) readRow(row int) (stored []byte, values []float32, err error) {
	vector, err := im.matrix.Rows(row, row+1)
	values = vector.Float32s()
	if slices.ContainsFunc(values, func(v float32) bool { return !(math.Abs(float64(v)) <= math.MaxFloat32) }) {
		return nil, nil, fault.Input("%s: the vector of %s is not finite; the file is damaged", im.Embeddings, im.ids.at(row))
	}
	if vector.DType == "BF16" {
		vector = tensorfile.F32(values)
	}
	return vector.Data, values, err
}

func (im *importer) writeShard(ctx context.Context, shard int) error {
	which := describeShard(shard, im.plan)
	named, run, err := readPart(ctx, im.folder, im.plan, shard, &earlier{})
	if err != nil {
		return err
	}
	var lines []int
	for line := range im.ids.len() {
		if index.ShardOf(im.ids.at(line), im.plan.Shards) == shard {
			lines = append(lines, line)
		}
	}
	rows, rowOfPlace, err := im.join(lines, named.rows)
	if err != nil {
		return err
	}
	report := shardReport{Run: run, Files: make(index.Files, 2)}
	report.Files[0], err = im.folder.Write(ctx, index.ShardFolder(shard)+index.ImportedVectors, func(w io.Writer) (err error) {
		report.Files[1], err = writeSearchIndex(ctx, im.folder, im.plan, shard, index.EntityIndex, func(search *faiss.Index) error {
			return im.copyVectors(ctx, "Importing vectors, "+which, lines, w, search)
		})
		return cmp.Or(err, entitytable.WriteImportedRows(w, rowOfPlace))
	})
	if err != nil {
		return err
	}
	// The exact vectors are mapped, and only the candidates' are ever read.
	report.MemoryBytes = -report.Files[0].Size
	return finishShard(ctx, im.folder, im.plan, shard, part{rows: rows, earlier: named.earlier}, im.model.Names, entitytable.Vectors{Dim: im.plan.Dimension}, report)
}

// join makes a row, in id order, for each of some lines of the ids. It takes names from the KB's rows.
func (im *importer) join(lines []int, named []entitytable.Entity) (rows []entitytable.Entity, rowOfPlace []uint32, err error) {
	places := make([]int, len(lines))
	for i := range places {
		places[i] = i
	}
	slices.SortFunc(places, func(a, b int) int { return cmp.Or(strings.Compare(im.ids.at(lines[a]), im.ids.at(lines[b])), a-b) })
	rows, rowOfPlace = make([]entitytable.Entity, len(lines)), make([]uint32, len(lines))
	for row, place := range places {
		id := im.ids.at(lines[place])
		if row > 0 && rows[row-1].ID == id {
			return nil, nil, fault.Input("%s:%d: duplicate id %q, first used on line %d; each row needs an id of its own", im.IDs, lines[place]+1, id, lines[places[row-1]]+1)
		}
		for len(named) > 0 && named[0].ID < id {
			named = named[1:]
		}
		if rows[row].ID, rowOfPlace[place] = id, uint32(row); len(named) > 0 && named[0].ID == id {
			rows[row] = named[0]
		}
	}
	return rows, rowOfPlace, nil
}

// copyVectors streams some rows of the matrix into a file and a search index.
func (im *importer) copyVectors(ctx context.Context, what string, lines []int, file io.Writer, search *faiss.Index) error {
	bar := progress.Start(ctx, what, int64(len(lines)))
	defer bar.Done()
	const vectorsAtOnce = 8192
	type encoded struct{ exact, codes []byte }
	return parallel.Stream(ctx, runtime.GOMAXPROCS(0),
		func(yield func([]int) error) error {
			for chunk := range slices.Chunk(lines, vectorsAtOnce) {
				if err := yield(chunk); err != nil {
					return err
				}
			}
			return nil
		},
		func(_ context.Context, chunk []int) (encoded, error) {
			vectors, result := make([]float32, 0, len(chunk)*im.plan.Dimension), encoded{codes: make([]byte, len(chunk)*search.CodeSize())}
			for _, line := range chunk { // In rising order, so the system reads ahead.
				stored, vector, err := im.readRow(line)
				if err != nil {
					return encoded{}, err
				}
				vectors, result.exact = append(vectors, vector...), append(slices.Grow(result.exact, len(chunk)*len(stored)-len(result.exact)), stored...)
			}
			return result, search.Encode(vectors, result.codes)
		},
		func(chunk encoded) error {
			_, err := file.Write(chunk.exact)
			bar.Add(len(chunk.codes) / search.CodeSize())
			return cmp.Or(err, search.AddCodes(chunk.codes))
		})
}
