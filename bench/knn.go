package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/entitytable"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/worker"
	"github.com/linkfleet/linkfleet/worker/encoder"
)

const (
	neighbours = 10
	// queriesAtOnce is about the mentions of a document.
	queriesAtOnce = 16
	leastRecall   = 0.95
	// A neighbour this near the tenth's score is as good: many entities share a label.
	tie = 1e-5
)

// search is the quickest setting of one kind of index that reaches leastRecall.
type search struct {
	Name         string
	Recall, Rate float64
}

// knn races a shard's index against faiss-cpu's, on one core: mentions of the documents against the labels of the KB.
func (b *bench) knn(ctx context.Context) ([]chart, error) {
	w, err := b.workload(b.shardedIndex(ctx, 4))
	if err != nil {
		return nil, err
	}
	queries, err := w.mentionVectors(ctx, 1000)
	if err != nil {
		return nil, err
	}
	folder := filepath.Join(w.dir, w.Folder, index.ShardFolder(0))
	table, err := entitytable.Open(filepath.Join(folder, index.EntityTable))
	if err != nil {
		return nil, err
	}
	defer table.Close()
	vectors, err := faiss.Open(filepath.Join(folder, index.EntityIndex))
	if err != nil {
		return nil, err
	}
	defer vectors.Close()

	var peer struct {
		// Floors has the score of each query's tenth neighbour.
		Floors   []float32
		Searches []search
	}
	file := filepath.Join(b.work, "queries.f32")
	if err := os.WriteFile(file, tensorfile.F32(queries).Data, 0o644); err != nil {
		return nil, err
	}
	if err := b.runPython(ctx, &peer, "bench/knn.py", filepath.Join(folder, index.EntityTable), file, "--k", strconv.Itoa(neighbours),
		"--batch", strconv.Itoa(queriesAtOnce), "--recall", fmt.Sprint(leastRecall), "--tie", fmt.Sprint(tie)); err != nil {
		return nil, err
	}
	own := shardSearch{table, vectors, queries, peer.Floors}
	served, err := own.measure(neighbours)
	if err != nil {
		return nil, err
	}
	best, err := own.tune()
	if err != nil {
		return nil, err
	}
	c := chart{name: "knn", title: fmt.Sprintf("Ten nearest of %d, at a recall of %g", table.Len(), leastRecall), unit: "queries a second on one core"}
	c.bars = []bar{{label: "linkfleet", value: best.Rate}}
	c.note("linkfleet: %s, recall %.3f", best.Name, best.Recall)
	c.note("linkfleet as it serves: %s a second, recall %.3f", figure(served.Rate), served.Recall)
	for _, s := range peer.Searches {
		c.bars = append(c.bars, bar{s.Name, s.Rate, true})
		c.atLeast(fmt.Sprintf("times %s at recall %.3f", s.Name, s.Recall), best.Rate/s.Rate, 1)
	}
	return []chart{c}, nil
}

// mentionVectors returns those of up to count likely names in the documents.
func (w workload) mentionVectors(ctx context.Context, count int) ([]float32, error) {
	from, err := index.Open(ctx, w.dir)
	if err != nil {
		return nil, err
	}
	defer from.Close()
	reader, err := encoder.Open(ctx, from, worker.NewDevice(false))
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	var vectors [][]float32
	for _, d := range w.timed {
		response, err := reader.Read(ctx, &rpc.ReadRequest{ModelDigest: from.ModelDigest, Text: d.Text, Detect: true})
		if err != nil {
			return nil, err
		}
		for _, span := range response.GetSpans() {
			if span.GetProbability() >= 0.5 {
				vectors = append(vectors, span.GetVector())
			}
		}
	}
	return slices.Concat(evenly(vectors, count)...), nil
}

// shardSearch does what a shard does: its index proposes, and its table scores.
type shardSearch struct {
	table           *entitytable.Table
	vectors         *faiss.Index
	queries, floors []float32
}

// tune tries the settings that bench/knn.py does.
func (s shardSearch) tune() (best search, err error) {
	for _, proposed := range []int{2 * neighbours, 4 * neighbours, 8 * neighbours} {
		for _, probes := range []int{8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512} {
			s.vectors.SetProbes(probes)
			found, err := s.measure(proposed)
			if err != nil {
				return best, err
			}
			if found.Rate < best.Rate {
				break
			}
			if found.Recall >= leastRecall {
				best = found
				best.Name = fmt.Sprintf("%d lists, %d proposed", probes, proposed)
				break
			}
		}
	}
	if best.Rate == 0 {
		return best, errors.New("no setting reaches the recall")
	}
	return best, nil
}

func (s shardSearch) measure(proposed int) (search, error) {
	dim, hits, done := s.table.Dim, 0, 0
	start := cpuSeconds()
	for batch := range slices.Chunk(s.queries, queriesAtOnce*dim) {
		scores, rows, err := s.vectors.Search(batch, proposed)
		if err != nil {
			return search{}, err
		}
		for q := range len(batch) / dim {
			exact := linalg.Row(scores, proposed, q)
			for i, row := range linalg.Row(rows, proposed, q) {
				if exact[i] = -1; row >= 0 {
					exact[i] = linalg.Cosine(linalg.Row(batch, dim, q), s.table.Vector(int(row)))
				}
			}
			slices.SortFunc(exact, func(a, b float32) int { return cmp.Compare(b, a) })
			for _, score := range exact[:neighbours] {
				if score >= s.floors[done]-tie {
					hits++
				}
			}
			done++
		}
	}
	return search{Recall: float64(hits) / float64(done*neighbours), Rate: float64(done) / (cpuSeconds() - start)}, nil
}

// cpuSeconds is the processor time of this process.
func cpuSeconds() float64 {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // It fails only for a bad argument.
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e9
}
