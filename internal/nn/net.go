// Package nn runs and trains the small networks that sit on the frozen
// transformer. Inputs and outputs are row-major matrices.
package nn

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/linkfleet/linkfleet/internal/linalg"
)

// Layer is a linear map of each row and of the Reach rows on either side of it.
type Layer struct {
	In, Out, Reach int
	Weight         []float32 // Out × (2·Reach+1) × In
	Bias           []float32
}

// Net is a stack of layers with ReLU between them.
type Net []Layer

// New gives random weights to layers that have only their shapes.
func New(random *rand.Rand, layers ...Layer) Net {
	for i := range layers {
		layer := &layers[i]
		layer.Weight, layer.Bias = make([]float32, layer.Out*layer.fanIn()), make([]float32, layer.Out)
		for j := range layer.Weight {
			layer.Weight[j] = float32(random.NormFloat64() / math.Sqrt(float64(layer.fanIn())))
		}
	}
	return layers
}

// In is the width of an input row.
func (n Net) In() int { return n[0].In }

// Out is the width of an output row.
func (n Net) Out() int { return n[len(n)-1].Out }

// Apply maps rows of In values to rows of Out values.
func (n Net) Apply(x []float32) []float32 {
	output, _ := n.forward(x)
	return output
}

// forward also returns each layer's unfolded input, which backward needs.
func (n Net) forward(x []float32) (output []float32, inputs [][]float32) {
	rows := len(x) / n.In()
	inputs = make([][]float32, len(n))
	for i, layer := range n {
		inputs[i] = layer.unfold(x)
		x = make([]float32, rows*layer.Out)
		for r := range rows {
			copy(x[r*layer.Out:], layer.Bias)
		}
		linalg.Gemm(false, true, rows, layer.Out, layer.fanIn(), inputs[i], layer.Weight, 1, x)
		if i < len(n)-1 {
			for j, v := range x {
				x[j] = math.Float32frombits(math.Float32bits(v) &^ uint32(int32(math.Float32bits(v))>>31)) // ReLU with no branch to mispredict.
			}
		}
	}
	return x, inputs
}

// backward adds to sum the gradient of the weights, given that of the output.
func (n Net) backward(inputs [][]float32, gradient []float32, sum Net) {
	rows := len(gradient) / n.Out()
	for i, layer := range slices.Backward(n) {
		linalg.Gemm(true, false, layer.Out, layer.fanIn(), rows, gradient, inputs[i], 1, sum[i].Weight)
		for r := range rows {
			linalg.AddScaled(sum[i].Bias, 1, linalg.Row(gradient, layer.Out, r))
		}
		if i == 0 {
			return
		}
		unfolded := make([]float32, len(inputs[i]))
		linalg.Gemm(false, false, rows, layer.fanIn(), layer.Out, gradient, layer.Weight, 0, unfolded)
		for j, activation := range inputs[i] {
			unfolded[j] = math.Float32frombits(math.Float32bits(unfolded[j]) & uint32(-int32(math.Float32bits(activation))>>31)) // 0 where ReLU was.
		}
		gradient = layer.fold(unfolded)
	}
}

func (l Layer) fanIn() int { return (2*l.Reach + 1) * l.In }

// unfold sets each row beside its neighbours, with zeros past either end.
func (l Layer) unfold(x []float32) []float32 {
	if l.Reach == 0 {
		return x
	}
	unfolded := make([]float32, len(x)*(2*l.Reach+1))
	l.eachNeighborhood(x, unfolded, func(plain, wide []float32) { copy(wide, plain) })
	return unfolded
}

// fold is the transpose of unfold.
func (l Layer) fold(unfolded []float32) []float32 {
	if l.Reach == 0 {
		return unfolded
	}
	x := make([]float32, len(unfolded)/(2*l.Reach+1))
	l.eachNeighborhood(x, unfolded, func(plain, wide []float32) { linalg.AddScaled(plain, 1, wide) })
	return x
}

func (l Layer) eachNeighborhood(x, unfolded []float32, visit func(plain, wide []float32)) {
	rows := len(x) / l.In
	for r := range rows {
		first, end := max(0, r-l.Reach), min(rows, r+l.Reach+1)
		visit(x[first*l.In:end*l.In], linalg.Row(unfolded, l.fanIn(), r)[(first-r+l.Reach)*l.In:])
	}
}

// Sigmoid turns a logit into a probability.
func Sigmoid(logit float32) float32 { return float32(1 / (1 + math.Exp(-float64(logit)))) }

// Softmax turns logits into probabilities, in place.
func Softmax(logits []float32) {
	largest := float32(math.Inf(-1))
	for _, logit := range logits {
		largest = max(largest, logit)
	}
	var sum float32
	for i, logit := range logits {
		// The floor keeps clear of subnormal numbers, which slow matrix products a hundredfold.
		logits[i] = float32(math.Exp(float64(max(logit-largest, -40))))
		sum += logits[i]
	}
	for i := range logits {
		logits[i] /= sum
	}
}
