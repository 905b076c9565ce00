package linalg

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestMatrixOfAnyShapeGivesEachRowItsOwnSums(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	values := func(n int) []float32 {
		v := make([]float32, n)
		for i := range v {
			v[i] = float32(random.IntN(201)-100) / 8 // Sums of their products are exact.
		}
		return v
	}
	for range 200 {
		rows, inputs, outputs, relu := random.IntN(15), 1+random.IntN(40), 1+random.IntN(140), random.IntN(2) == 0
		step := 1 + random.IntN(inputs)
		weights, biases, x := values(outputs*inputs), values(outputs), values(rows*step+inputs)
		y := append(make([]float32, rows*outputs), math.MaxFloat32)
		NewMatrix(weights, biases).Apply(x, step, relu, y[:rows*outputs])
		for i, got := range y[:rows*outputs] {
			want := biases[i%outputs] + Dot(Row(weights, inputs, i%outputs), x[i/outputs*step:])
			if relu {
				want = max(want, 0)
			}
			if got != want {
				t.Fatalf("%d × %d × %d: value %d is %v, want %v", rows, inputs, outputs, i, got, want)
			}
		}
		if y[rows*outputs] != math.MaxFloat32 {
			t.Fatalf("%d × %d × %d: wrote past the end", rows, inputs, outputs)
		}
	}
}
