package indexer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/internal/cuda"
	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/progress"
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
	which := describeShard(shard, plan)
	rows, run, err := readPart(ctx, folder, plan.Parts[shard], shard, which)
	if err != nil {
		return err
	}
	vectors, err := vectorizePart(ctx, folder, plan, rows, which, onGPU)
	if err != nil {
		return err
	}
	report := shardReport{Run: run, Files: make(index.Files, 1)}
	if report.Files[0], err = writeSearchIndex(ctx, folder, plan, shard, index.EntityIndex, addPacked(ctx, vectors.Labels)); err != nil {
		return err
	}
	return finishShard(ctx, folder, plan, shard, rows, vectors, report)
}

func describeShard(shard int, plan *Plan) string {
	return fmt.Sprintf("shard %d of %d", shard+1, plan.Shards)
}

// finishShard writes a shard's table and name index, and then its report, which marks it as built.
func finishShard(ctx context.Context, folder index.Folder, plan *Plan, shard int, rows []entitytable.Entity, vectors entitytable.Vectors, report shardReport) error {
	vectors.NameDim = names.Dim
	var table, search index.File
	group, writing := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		table, err = folder.Write(writing, index.ShardFolder(shard)+index.EntityTable, func(w io.Writer) error { return entitytable.Write(w, rows, vectors) })
		return err
	})
	group.Go(func() (err error) {
		search, err = writeSearchIndex(writing, folder, plan, shard, index.NameIndex, addPacked(writing, vectors.Names))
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
	report.MemoryBytes += report.Files.Size() + processBytes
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

// readPart returns a shard's rows in id order, and writes its run of the lexicon.
func readPart(ctx context.Context, folder index.Folder, part index.File, shard int, which string) ([]entitytable.Entity, index.File, error) {
	path, err := fetch(ctx, folder, part)
	if err != nil {
		return nil, index.File{}, err
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, index.File{}, err
	}
	defer file.Close()
	bar := progress.Start(ctx, "Reading names, "+which, 0)
	defer bar.Done()

	var run lexicon.Run
	var rows []entitytable.Entity
	toRows, done := make(chan kb.Entity, 1024), make(chan struct{})
	go func() { // Romanising takes about as long as all the rest.
		defer close(done)
		for entity := range toRows {
			rows = append(rows, rowOf(entity))
		}
	}()
	err = readEntities(ctx, file, func(entity kb.Entity) error {
		toRows <- entity
		run.AddEntity(entity)
		bar.Add(1)
		return nil
	})
	close(toRows)
	<-done
	if err != nil {
		return nil, index.File{}, err
	}
	slices.SortFunc(rows, func(a, b entitytable.Entity) int { return strings.Compare(a.ID, b.ID) })
	written, err := folder.Write(ctx, runFile(shard), run.Write)
	return rows, written, err
}

func vectorizePart(ctx context.Context, folder index.Folder, plan *Plan, rows []entitytable.Entity, which string, onGPU bool) (entitytable.Vectors, error) {
	m, err := loadModel(ctx, folder, plan.Files)
	if err != nil {
		return entitytable.Vectors{}, err
	}
	vectorizer, err := openVectorizer(m, onGPU)
	if err != nil {
		return entitytable.Vectors{}, err
	}
	defer vectorizer.close()
	base, err := openBase(ctx, plan.Base, plan)
	if err != nil {
		return entitytable.Vectors{}, err
	}
	if base != nil {
		defer base.close()
	}
	vectors, err := vectorizer.vectorize(ctx, "Encoding entities, "+which, rows, base)
	vectors.Names = encodeNames(m.Names, rows)
	return vectors, err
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

// vectorsAtOnce is how many vectors are unpacked, or read, for one call of FAISS.
const vectorsAtOnce = 32 << 10

func addPacked(ctx context.Context, packed []byte) func(*faiss.Index) error {
	return func(search *faiss.Index) error {
		for chunk := range slices.Chunk(packed, vectorsAtOnce*search.Dim()) {
			if err := errors.Join(ctx.Err(), search.Add(unpack(chunk, search.Dim()))); err != nil {
				return err
			}
		}
		return nil
	}
}
