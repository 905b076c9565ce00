package faiss

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/internal/linalg"
)

func open(t *testing.T, data []byte) (*Index, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "vectors.faiss")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return Open(path)
}

func unitVectors(n, dim int) []float32 {
	random := rand.New(rand.NewPCG(1, 1))
	vectors := make([]float32, dim*n)
	for i := range vectors {
		vectors[i] = float32(random.NormFloat64())
	}
	for i := range n {
		linalg.Normalize(linalg.Row(vectors, dim, i))
	}
	return vectors
}

func TestAScanScoresEveryRowOnceAndCutsAnywhere(t *testing.T) {
	const n = 700
	for _, dim := range []int{8, 30, 300, 768} { // Codes that fill whole registers, and ones that do not.
		vectors := unitVectors(n, dim)
		index, err := New(dim, fmt.Sprintf("IVF5,PQ%dx4fs", dim/2))
		if err != nil {
			t.Fatal(err)
		}
		defer index.Close()
		index.SetProbes(9)
		if err := errors.Join(index.Train(vectors), index.Add(vectors)); err != nil {
			t.Fatal(err)
		}
		query := vectors[:dim]
		all, rows, err := index.Search(query, n+1)
		if err != nil || rows[n] != -1 || len(slices.Compact(slices.Sorted(slices.Values(rows)))) != n+1 {
			t.Fatalf("%d dimensions: error %v, or rows are missing", dim, err)
		}
		var squares float64
		for i, row := range rows[:n] {
			squares += math.Pow(float64(all[i]-linalg.Dot(query, linalg.Row(vectors, dim, int(row)))), 2)
		}
		// Products of such vectors have a variance of 1/dim, and the codes lose about a tenth of it.
		if lost := squares / n * float64(dim); lost > 0.2 {
			t.Errorf("%d dimensions: the scores miss %.2f of the variance", dim, lost)
		}
		for _, k := range []int{1, 10, 100} {
			if best, _, err := index.Search(query, k); err != nil || !slices.Equal(best, all[:k]) {
				t.Errorf("%d dimensions: error %v, or the best %d are %v", dim, err, k, best)
			}
		}
	}
}

func TestStoredIndexFindsItsOwnVectors(t *testing.T) {
	const dim, n = 32, 2000
	vectors := unitVectors(n, dim)
	for _, factory := range []string{"SQfp16", "IVF16,PQ16x4fs"} {
		built, err := New(dim, factory)
		if err != nil {
			t.Fatal(err)
		}
		defer built.Close()
		built.SetProbes(4)
		var empty, stored bytes.Buffer
		for _, err := range []error{built.Train(vectors), built.Write(&empty), built.Add(vectors), built.Write(&stored)} {
			if err != nil {
				t.Fatal(err)
			}
		}
		index, err := open(t, stored.Bytes())
		if err != nil {
			t.Fatal(err)
		}
		defer index.Close()
		_, rows, err := index.Search(vectors[:50*dim], 1)
		if err != nil || index.Len() != n {
			t.Fatalf("%s: %d vectors, error %v", factory, index.Len(), err)
		}
		for i, row := range rows {
			if int(row) != i {
				t.Errorf("%s: vector %d found row %d", factory, i, row)
			}
		}
		requireCodesRebuild(t, index, empty.Bytes(), vectors, stored.Bytes())
		if _, err := open(t, stored.Bytes()[:stored.Len()/2]); err == nil {
			t.Errorf("%s: a truncated index was accepted", factory)
		}
	}
}

// requireCodesRebuild checks codes, both made and taken out, against the file that FAISS's own adding gave.
func requireCodesRebuild(t *testing.T, full *Index, empty []byte, vectors []float32, want []byte) {
	t.Helper()
	again, err := open(t, empty)
	if err != nil {
		t.Fatal(err)
	}
	defer again.Close()
	taken, err := full.Codes()
	made, split := make([]byte, len(taken)), 77*again.CodeSize()
	var got bytes.Buffer
	err = errors.Join(err, again.Encode(vectors, made), again.AddCodes(taken[:split]), again.AddCodes(taken[split:]), again.Write(&got))
	if err != nil || !bytes.Equal(made, taken) || !bytes.Equal(got.Bytes(), want) {
		t.Errorf("error %v; same codes: %v; same file: %v", err, bytes.Equal(made, taken), bytes.Equal(got.Bytes(), want))
	}
}

func TestExceptionsBecomeErrors(t *testing.T) {
	if _, err := New(8, "Nonsense"); err == nil || !strings.Contains(err.Error(), "Nonsense") {
		t.Errorf("error = %v, want FAISS's own text", err)
	}
}

func TestVectorsAreFoundAmongTooManyListsToCompareWithAll(t *testing.T) {
	const dim, lists, n = 16, 2304, 40 * 2304
	spread := unitVectors(n, dim)
	for name, vectors := range map[string][]float32{"spread": spread, "all alike": slices.Repeat(spread[:dim], n)} {
		index, err := New(dim, fmt.Sprintf("IVF%d,PQ%dx4fs", lists, dim/2))
		if err != nil {
			t.Fatal(err)
		}
		defer index.Close()
		const added = 1500
		var empty, stored bytes.Buffer
		index.SetProbes(2)
		if err := errors.Join(index.Train(vectors), index.Write(&empty), index.Add(vectors[:added*dim]), index.Write(&stored)); err != nil {
			t.Fatal(err)
		}
		requireCodesRebuild(t, index, empty.Bytes(), vectors[:added*dim], stored.Bytes())
		_, rows, err := index.Search(vectors[:added*dim], added)
		found := 0
		for i := range added {
			if slices.Contains(linalg.Row(rows, added, i), int64(i)) {
				found++
			}
		}
		if err != nil || found < added*99/100 {
			t.Errorf("%s: error %v; %d of %d vectors are in one of their two nearest lists", name, err, found, added)
		}
	}
}
