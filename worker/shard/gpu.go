package shard

import (
	"math"
	"slices"
	"sync"

	"github.com/linkfleet/linkfleet/internal/batching"
	"github.com/linkfleet/linkfleet/internal/faiss"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/linalg"
)

const (
	// gpuMostK is the most neighbours that FAISS selects on a GPU.
	gpuMostK = 2048
	// gpuBatchQueries bounds one search, and with it the GPU memory that its results take.
	gpuBatchQueries = 1024
)

// gpuTurn is held for each call to FAISS on the GPU, whose indexes share their scratch memory.
var gpuTurn sync.Mutex

// loadOntoGPU indexes the table's vectors anew, as FAISS cannot search the stored codes on a GPU.
func (s *Shard) loadOntoGPU(newIndex func(dim, lists, vectors int) (*faiss.Index, error)) (err error) {
	entity := func(row int, vector []float32) { linalg.Unpack(s.table.Vector(row), vector) }
	if s.imported != nil {
		entity = func(place int, vector []float32) { copy(vector, s.imported.Vector(s.imported.Row(place))) }
	}
	if s.entities, err = fillBatched(newIndex, s.table.Dim, s.table.Len(), entity); err != nil {
		return err
	}
	s.names, err = fillBatched(newIndex, s.table.NameDim, s.table.NameCount(), func(number int, vector []float32) {
		linalg.Unpack(s.table.NameVector(number), vector)
	})
	return err
}

func fillBatched(newIndex func(dim, lists, vectors int) (*faiss.Index, error), dim, count int, read func(i int, vector []float32)) (vectorIndex, error) {
	const pointsPerList, chunk = 40, 1 << 18
	rows := func(n int, at func(int) int) []float32 {
		vectors := make([]float32, n*dim)
		for i := range n {
			read(at(i), linalg.Row(vectors, dim, i))
		}
		return vectors
	}
	gpuTurn.Lock()
	defer gpuTurn.Unlock()
	lists := 0
	if count > index.ExactOnGPU {
		lists = 2 * int(math.Sqrt(float64(count)))
	}
	vectors, err := newIndex(dim, lists, count)
	if err != nil {
		return nil, err
	}
	sample := lists * pointsPerList
	err = vectors.Train(rows(sample, func(i int) int { return i * count / sample }))
	for first := 0; err == nil && first < count; first += chunk {
		err = vectors.Add(rows(min(chunk, count-first), func(i int) int { return first + i }))
	}
	if err != nil {
		vectors.Close()
		return nil, err
	}
	b := &batched{Index: vectors}
	b.queue = batching.New(b.searchAll)
	return b, nil
}

// batched joins the queries of concurrent searches.
type batched struct {
	*faiss.Index
	queue *batching.Queue[query, neighbours]
}

type query struct {
	vector []float32
	k      int
}

type neighbours struct {
	scores []float32
	rows   []int64
}

// Search fills what is asked for past gpuMostK as if the index had no more.
func (b *batched) Search(vectors []float32, k int) (scores []float32, rows []int64, err error) {
	var queries []query
	for vector := range slices.Chunk(vectors, b.Dim()) {
		queries = append(queries, query{vector, min(k, gpuMostK)})
	}
	found, err := b.queue.Do(queries)
	scores, rows = make([]float32, len(found)*k), slices.Repeat([]int64{-1}, len(found)*k)
	for i, n := range found {
		copy(linalg.Row(scores, k, i), n.scores)
		copy(linalg.Row(rows, k, i), n.rows)
	}
	return scores, rows, err
}

func (b *batched) searchAll(queries []query) (found []neighbours, err error) {
	gpuTurn.Lock()
	defer gpuTurn.Unlock()
	for batch := range slices.Chunk(queries, gpuBatchQueries) {
		var vectors []float32
		k := 0
		for _, q := range batch {
			vectors, k = append(vectors, q.vector...), max(k, q.k)
		}
		scores, rows, err := b.Index.Search(vectors, k)
		if err != nil {
			return nil, err
		}
		for i := range batch {
			found = append(found, neighbours{linalg.Row(scores, k, i), linalg.Row(rows, k, i)})
		}
	}
	return found, nil
}
