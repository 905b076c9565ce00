package linalg

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestGemmHonoursTransposes(t *testing.T) {
	a, aT := []float32{1, 2, 3, 4, 5, 6}, []float32{1, 4, 2, 5, 3, 6}
	b, bT := []float32{1, 0, 0, 1, 1, 1}, []float32{1, 0, 1, 0, 1, 1}
	for transA, a := range map[bool][]float32{false: a, true: aT} {
		for transB, b := range map[bool][]float32{false: b, true: bT} {
			c := []float32{100, 0, 0, 0}
			Gemm(transA, transB, 2, 2, 3, a, b, 1, c)
			if diff := cmp.Diff([]float32{104, 5, 10, 11}, c); diff != "" {
				t.Errorf("transA=%t transB=%t: %s", transA, transB, diff)
			}
		}
	}
}

func TestPackedRowsKeepTheirCosine(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, dim := range []int{3, 128, 300} {
		query, row := make([]float32, dim), make([]float32, dim)
		for i := range dim {
			query[i], row[i] = float32(random.NormFloat64()), float32(random.NormFloat64())
		}
		Normalize(query)
		Normalize(row)
		packed, got := make([]byte, 2*dim), make([]float32, 2)
		Pack(row, packed)
		Pack(make([]float32, dim), packed[dim:])
		Cosines(query, packed, got)
		if want := Dot(query, row); math.Abs(float64(got[0]-want)) > 0.01 || got[1] != 0 {
			t.Errorf("dim %d: cosines = %v, want [%v 0]", dim, got, want)
		}
	}
}
