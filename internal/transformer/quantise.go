package transformer

import (
	"math"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
)

// weightLimit keeps weights to about 7 bits. A CPU without VNNI adds two products
// of a byte and a weight in 16 bits, where 2 × 255 × 64 just fits.
const weightLimit = 64

// quantiseWeights turns matrices of outputs × inputs floats, as PyTorch has them,
// into one of inputs × all their outputs integers. It also returns each output's
// scale and the total of its integers.
func quantiseWeights(matrices []tensorfile.Tensor, tiled bool) (integers tensorfile.Tensor, scales, totals []float32) {
	each, inputs := matrices[0].Shape[0], matrices[0].Shape[1]
	outputs := each * len(matrices)
	data := make([]byte, inputs*outputs)
	var row []float32
	for output := range outputs {
		row = matrices[output/each].Row(output % each).AppendFloat32s(row[:0])
		scale := largestMagnitude(row) / weightLimit
		inverse, total := 1/scale, int32(0)
		for input, w := range row {
			// The shift makes truncation round. The conversion to float32 forbids a
			// fused multiply-add, which only some CPUs would use.
			q := int32(float32(w*inverse)+(weightLimit+0.5)) - weightLimit
			total += q
			if tiled {
				data[kernels.TiledOffset(input, output, inputs)] = byte(q)
			} else {
				data[input*outputs+output] = byte(q)
			}
		}
		scales, totals = append(scales, scale), append(totals, float32(total))
	}
	return tensorfile.Tensor{DType: "I8", Shape: []int{inputs, outputs}, Data: data}, scales, totals
}

// largestMagnitude stays above zero, so that a row of zeros has a scale too.
func largestMagnitude(values []float32) float32 {
	// Magnitudes sort as their bits do, and integers compare faster.
	top := math.Float32bits(1e-20)
	for _, v := range values {
		top = max(top, math.Float32bits(v)&^(1<<31))
	}
	return math.Float32frombits(top)
}
