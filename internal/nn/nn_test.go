package nn

import (
	"bytes"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

func normals(random *rand.Rand, n int) []float32 {
	values := make([]float32, n)
	for i := range values {
		values[i] = float32(random.NormFloat64())
	}
	return values
}

func TestGradientMatchesFiniteDifferences(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	net := New(random, Layer{In: 3, Out: 4}, Layer{In: 4, Out: 4, Reach: 2}, Layer{In: 4, Out: 2})
	input, direction := normals(random, 6*3), normals(random, 6*2)
	_, inputs := net.forward(input)
	gradient := net.zeros()
	net.backward(inputs, direction, gradient)
	const step = 1e-3
	for i, layer := range net {
		for j, weight := range layer.Weight {
			layer.Weight[j] = weight + step
			above := linalg.Dot(net.Apply(input), direction)
			layer.Weight[j] = weight - step
			below := linalg.Dot(net.Apply(input), direction)
			layer.Weight[j] = weight
			if want := (above - below) / (2 * step); math.Abs(float64(want-gradient[i].Weight[j])) > 0.01 {
				t.Errorf("layer %d weight %d: gradient %v, want %v", i, j, gradient[i].Weight[j], want)
			}
		}
	}
}

func TestFitLearnsRepeatablyAndSurvivesSaving(t *testing.T) {
	fit := func() Net {
		net := New(rand.New(rand.NewPCG(1, 1)), Layer{In: 2, Out: 16}, Layer{In: 16, Out: 1})
		_, err := Fit(t.Context(), net, Training{Examples: 500, Epochs: 20, Batch: 8, Rate: 0.02,
			Example: func(_ int, random *rand.Rand) Example {
				a, b := 10+4*random.Float32(), 10+4*random.Float32()
				return Example{Input: []float32{a, b}, Loss: func(output []float32) float32 {
					output[0] -= max(a-b, b-a)
					return output[0] * output[0] / 2
				}}
			}})
		if err != nil {
			t.Fatal(err)
		}
		return net
	}
	net := fit()
	if diff := cmp.Diff(net, fit()); diff != "" {
		t.Errorf("two runs with one seed differ: %s", diff)
	}
	tensors := map[string]tensorfile.Tensor{}
	net.Save("distance", tensors, tensorfile.F16)
	var stored bytes.Buffer
	if err := tensorfile.Write(&stored, tensors); err != nil {
		t.Fatal(err)
	}
	file, err := tensorfile.Parse(stored.Bytes())
	if err != nil {
		t.Fatal(err)
	}
	loaded, err := Load("distance", file)
	if err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff([]float32{2, 1}, loaded.Apply([]float32{11, 13, 12.5, 11.5}), cmpopts.EquateApprox(0, 0.1)); diff != "" {
		t.Errorf("|a-b| was not learnt: %s", diff)
	}
}

func TestAFrozenNetGivesWhatItsNetDid(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	net := New(random, Layer{In: 3, Out: 70}, Layer{In: 70, Out: 4, Reach: 2}, Layer{In: 4, Out: 2})
	net[1].Bias = normals(random, 4)
	for _, rows := range []int{0, 1, 9} {
		input := normals(random, rows*3)
		if diff := cmp.Diff(net.Apply(input), net.Freeze().Apply(input), cmpopts.EquateApprox(0, 1e-5)); diff != "" {
			t.Errorf("%d rows: %s", rows, diff)
		}
	}
}
