package faiss

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"os"
	"path/filepath"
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

func TestStoredIndexFindsItsOwnVectors(t *testing.T) {
	const dim, n = 32, 2000
	random := rand.New(rand.NewPCG(1, 1))
	vectors := make([]float32, dim*n)
	for i := range vectors {
		vectors[i] = float32(random.NormFloat64())
	}
	for i := range n {
		linalg.Normalize(linalg.Row(vectors, dim, i))
	}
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
