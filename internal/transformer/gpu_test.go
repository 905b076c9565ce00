package transformer

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/linkfleet/linkfleet/internal/linalg"
)

// ONNX Runtime's CPU provider runs the graph that is made for GPUs, if slowly.
func TestPaddedHalfPrecisionBatchesAgreeWithSingleWindows(t *testing.T) {
	dir, err := Small.Folder(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	var sessions [2]*session
	for i := range sessions {
		m, err := Open(dir)
		if err != nil {
			t.Fatal(err)
		}
		defer m.Close()
		m.padded, m.config.Precision = i == 1, Float32
		if sessions[i], err = m.newSession([]int{1, 2}, false); err != nil {
			t.Fatal(err)
		}
		defer sessions[i].close()
	}
	random, sequences := rand.New(rand.NewPCG(1, 1)), make([][]int32, 70) // Too many for one batch.
	for i := range sequences {
		for range random.IntN(MaxTokens) {
			sequences[i] = append(sequences[i], 5+random.Int32N(50_000))
		}
	}
	together, err := sessions[1].queue.Do(sequences)
	if err != nil {
		t.Fatal(err)
	}
	for i, ids := range sequences {
		alone, err := sessions[0].run(ids)
		if err != nil || len(alone) != len(together[i]) {
			t.Fatalf("sequence %d: %d values alone, %d in a batch, error %v", i, len(alone), len(together[i]), err)
		}
		got := slices.Clone(together[i])
		linalg.Normalize(got)
		linalg.Normalize(alone)
		if cosine := linalg.Dot(got, alone); !(cosine > 0.9995) {
			t.Errorf("sequence %d, of %d tokens, has a cosine of %v", i, len(ids), cosine)
		}
	}
}
