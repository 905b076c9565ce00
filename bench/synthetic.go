package main

import (
	"archive/zip"
	"bufio"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// clusters draws unit vectors in two levels: broad topics, and narrow groups within each.
type clusters struct {
	dim    int
	random *rand.Rand
	groups []float32
	// noise is long, and each vector takes two stretches of it, which is far quicker than drawing anew.
	noise []float32
}

func newClusters(count, dim int) *clusters {
	const perGroup, groupsPerTopic, noiseValues = 100, 100, 1 << 20
	c := &clusters{dim: dim, random: rand.New(rand.NewPCG(1, 1)), noise: make([]float32, noiseValues)}
	for i := range c.noise {
		c.noise[i] = float32(c.random.NormFloat64())
	}
	topic := make([]float32, dim)
	for group := range count/perGroup + 1 {
		if group%groupsPerTopic == 0 {
			topic = c.appendNear(topic[:0], make([]float32, dim))
		}
		c.groups = c.appendNear(c.groups, topic)
	}
	return c
}

// appendNear appends a point whose offset from centre has a variance of 1 in each dimension.
func (c *clusters) appendNear(vectors, centre []float32) []float32 {
	const half = 0.70710678
	vectors = append(vectors, centre...)
	for range 2 {
		linalg.AddScaled(vectors[len(vectors)-c.dim:], half, c.noise[c.random.IntN(len(c.noise)-c.dim):])
	}
	return vectors
}

func (c *clusters) draw(count int) []float32 {
	vectors := make([]float32, 0, count*c.dim)
	for i := range count {
		vectors = c.appendNear(vectors, linalg.Row(c.groups, c.dim, c.random.IntN(len(c.groups)/c.dim)))
		linalg.Normalize(linalg.Row(vectors, c.dim, i))
	}
	return vectors
}

// release is a stand-in for BELA's files, in a folder.
type release struct{ dir string }

func (r release) embeddings() string { return filepath.Join(r.dir, "embeddings.pt") }
func (r release) ids() string        { return filepath.Join(r.dir, "ids.txt") }
func (r release) model() string      { return filepath.Join(r.dir, "model") }
func (r release) index() string      { return filepath.Join(r.dir, "index") }

func (r release) importArgs(more ...string) []string {
	return append([]string{"index", "import", "--model", r.model(), "--embeddings", r.embeddings(), "--ids", r.ids(), "--out", r.index()}, more...)
}

func syntheticID(row int) string { return "Q" + strconv.Itoa(row) }

// write makes the files, and shows each run of vectors to see, as the file has them.
func (r release) write(ctx context.Context, source *clusters, count int, see func(first int, vectors []float32)) error {
	return errors.Join(
		r.writeModel(ctx, source.dim),
		writeFile(r.ids(), func(w *bufio.Writer) error {
			for row := range count {
				fmt.Fprintln(w, syntheticID(row))
			}
			return nil
		}),
		writeFile(r.embeddings(), func(w *bufio.Writer) error {
			const rowsAtOnce = 2048
			archive := zip.NewWriter(w)
			entry, err := archive.CreateHeader(&zip.FileHeader{Name: "archive/data.pkl"})
			if err == nil {
				_, err = entry.Write(matrixPickle(count, source.dim))
			}
			if err == nil {
				entry, err = archive.CreateHeader(&zip.FileHeader{Name: "archive/data/0"})
			}
			for first := 0; err == nil && first < count; first += rowsAtOnce {
				halves := tensorfile.F16(source.draw(min(rowsAtOnce, count-first)))
				see(first, halves.Float32s())
				_, err = entry.Write(halves.Data)
				err = errors.Join(err, ctx.Err())
			}
			return errors.Join(err, archive.Close())
		}))
}

// matrixPickle describes a matrix of half-precision values in storage 0, as torch.save does.
func matrixPickle(rows, columns int) []byte {
	text := func(s string) string {
		return string(append(binary.LittleEndian.AppendUint32([]byte("X"), uint32(len(s))), s...))
	}
	number := func(n int) string { return string(binary.LittleEndian.AppendUint64([]byte("\x8a\x08"), uint64(n))) }
	storage := "(" + text("storage") + "ctorch\nHalfStorage\n" + text("0") + text("cpu") + number(rows*columns) + "tQ"
	return []byte("\x80\x02ctorch._utils\n_rebuild_tensor_v2\n(" + storage + number(0) +
		"(" + number(rows) + number(columns) + "t(" + number(columns) + number(1) + "t\x89}tR.")
}

// writeModel gives the small encoder random heads of BELA's form. An import checks the model, and never runs it.
func (r release) writeModel(ctx context.Context, dim int) error {
	to, err := store.Open(ctx, r.model())
	if err != nil {
		return err
	}
	defer to.Close()
	if err := model.Export(ctx, model.Default, to); err != nil {
		return err
	}
	encoder, err := transformer.Open(filepath.Join(r.model(), model.EncoderFolder))
	if err != nil {
		return err
	}
	defer encoder.Close()
	random := rand.New(rand.NewPCG(2, 2))
	head := func(in, out int) nn.Net { return nn.New(random, nn.Layer{In: in, Out: out}) }
	return model.Save(ctx, to, model.Config{Architecture: model.BELA, Layers: []int{1}}, model.Heads{
		Projection: head(encoder.Width(), dim), Norm: head(1, dim), Spans: head(dim, 3), Mention: head(2*dim, dim), Acceptor: head(4*dim+2, 1),
	})
}

// exactSearch keeps the best rows for each query, of all the vectors that it is shown.
type exactSearch struct {
	queries linalg.Matrix
	best    [][]scored
}

type scored struct {
	row   int
	score float32
}

func newExactSearch(queries []float32, dim int) exactSearch {
	count := len(queries) / dim
	return exactSearch{linalg.NewMatrix(queries, make([]float32, count)), make([][]scored, count)}
}

func (s exactSearch) see(first int, vectors []float32) {
	rows := len(vectors) / s.queries.Inputs
	products := make([]float32, rows*len(s.best))
	s.queries.Apply(vectors, s.queries.Inputs, false, products)
	for row := range rows {
		for q, score := range linalg.Row(products, len(s.best), row) {
			at := len(s.best[q])
			for at > 0 && s.best[q][at-1].score < score {
				at--
			}
			if at < neighbours {
				s.best[q] = slices.Insert(s.best[q][:min(len(s.best[q]), neighbours-1)], at, scored{first + row, score})
			}
		}
	}
}
