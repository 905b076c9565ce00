package indexer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path/filepath"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/internal/cuda"
	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/parallel"
	"github.com/linkfleet/linkfleet/internal/store"
)

// Encode writes one shard and its part of the lexicon. It can be run again.
func Encode(ctx context.Context, out *store.Store, shard int, onGPU bool) error {
	folder, err := nextFolder(ctx, out)
	if err != nil {
		return err
	}
	plan, err := readJSON[*Plan](ctx, folder, planFile)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Input("no build is under way in %s; run `linkfleet index prepare` first", out)
	} else if err != nil {
		return err
	}
	if shard < 0 || shard >= plan.Shards {
		return fault.Input("there is no shard %d: the build has shards 0 to %d", shard, plan.Shards-1)
	}
	if onGPU {
		if err := cuda.Require(plan.Files.EncoderGPUBytes()); err != nil {
			return err
		}
	}
	e, err := openEarlier(ctx, plan, shard)
	if err != nil {
		return err
	}
	defer e.close()
	return encodeShard(ctx, folder, plan, shard, e, onGPU)
}

func encodeShard(ctx context.Context, folder index.Folder, plan *Plan, shard int, e *earlier, onGPU bool) error {
	p, run, err := readPart(ctx, folder, plan, shard, e)
	if err != nil {
		return err
	}
	m, err := loadModel(ctx, folder, plan.Files)
	if err != nil {
		return err
	}
	vectorizer, err := openVectorizer(m, onGPU)
	if err != nil {
		return err
	}
	labels, abouts, err := vectorizer.vectorize(ctx, "Encoding entities, "+describeShard(shard, plan), p)
	if vectorizer.close(); err != nil {
		return err
	}
	report := shardReport{Run: run, Files: make(index.Files, 1)}
	if report.Files[0], err = writeSearchIndex(ctx, folder, plan, shard, index.EntityIndex, p.addCodes(ctx, index.EntityIndex, labels)); err != nil {
		return err
	}
	return finishShard(ctx, folder, plan, shard, p, m.Names, entitytable.Vectors{Dim: labels.dim, Labels: labels.vectors, Abouts: abouts.vectors}, report)
}

func describeShard(shard int, plan *Plan) string {
	return fmt.Sprintf("shard %d of %d", shard+1, plan.Shards)
}

// finishShard writes a shard's table and name index, and then its report, which marks it as built.
func finishShard(ctx context.Context, folder index.Folder, plan *Plan, shard int, p part, encoder *names.Encoder, vectors entitytable.Vectors, report shardReport) error {
	nameVectors, err := p.encodeNames(ctx, encoder)
	if err != nil {
		return err
	}
	rows := p.rows
	vectors.Names, vectors.NameDim = nameVectors.vectors, nameVectors.dim
	var table, search index.File
	group, writing := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		table, err = folder.Write(writing, index.ShardFolder(shard)+index.EntityTable, func(w io.Writer) error { return entitytable.Write(w, rows, vectors) })
		return err
	})
	group.Go(func() (err error) {
		search, err = writeSearchIndex(writing, folder, plan, shard, index.NameIndex, p.addCodes(writing, index.NameIndex, nameVectors))
		return err
	})
	if err := group.Wait(); err != nil {
		return err
	}
	sample, err := folder.Write(ctx, index.ShardFolder(shard)+index.NameSample, func(w io.Writer) error { return json.NewEncoder(w).Encode(sampleNames(rows)) })
	if err != nil {
		return err
	}
	report.Files = append(report.Files, table, search, sample)
	report.Entities, report.Names = len(rows), len(vectors.Names)/names.Dim
	report.Plain = !slices.ContainsFunc(rows, func(row entitytable.Entity) bool { return len(row.Types) > 0 || row.URL != "" || row.Title != "" })
	report.MemoryBytes += report.Files.Size() + index.ProcessBytes
	return writeJSON(ctx, folder.Store, folder.Key(reportFile(shard)), report)
}

// sampleNames picks evenly spaced rows of those that have a label, which imported ones may not.
func sampleNames(rows []entitytable.Entity) []index.Sampled {
	const most = 64
	var labelled []int
	for i, row := range rows {
		if row.Label != "" {
			labelled = append(labelled, i)
		}
	}
	sample := make([]index.Sampled, min(most, len(labelled)))
	for i := range sample {
		row := rows[labelled[i*len(labelled)/len(sample)]]
		sample[i] = index.Sampled{ID: row.ID, Label: row.Label}
	}
	return sample
}

// writeSearchIndex fills a copy of the shared quantiser with a shard's vectors.
func writeSearchIndex(ctx context.Context, folder index.Folder, plan *Plan, shard int, name string, fill func(*faiss.Index) error) (index.File, error) {
	root, err := folder.Fetch(ctx, plan.Files.Under(quantizerFolder+name))
	if err != nil {
		return index.File{}, err
	}
	vectors, err := faiss.Open(filepath.Join(root, quantizerFolder, name))
	if err != nil {
		return index.File{}, err
	}
	defer vectors.Close()
	if err := fill(vectors); err != nil {
		return index.File{}, err
	}
	return folder.Write(ctx, index.ShardFolder(shard)+name, vectors.Write)
}

// addCodes encodes the vectors of the new rows, and takes the codes of kept ones from the base.
func (p part) addCodes(ctx context.Context, name string, v packedRows) func(*faiss.Index) error {
	return func(search *faiss.Index) error {
		kept, err := p.earlier.codes(name)
		if err != nil {
			return err
		}
		size := search.CodeSize()
		codes := packedRows{vectors: make([]byte, len(v.vectors)/v.dim*size), dim: size, firsts: v.firsts}
		err = parallel.Chunks(ctx, "Indexing vectors", len(p.rows), rowsAtOnce/4, func(_ context.Context, from, to int) error {
			var fresh []int
			var vectors []float32
			for i := from; i < to; i++ {
				if at := p.keptAt(i); at >= 0 && kept != nil {
					copy(codes.of(i), kept[v.firstKept(at)*size:])
				} else {
					fresh, vectors = append(fresh, i), linalg.AppendUnpacked(vectors, v.of(i), v.dim)
				}
			}
			made := make([]byte, len(vectors)/v.dim*size)
			err := search.Encode(vectors, made)
			for _, i := range fresh {
				made = made[copy(codes.of(i), made):]
			}
			return err
		})
		if err != nil {
			return err
		}
		return search.AddCodes(codes.vectors)
	}
}
