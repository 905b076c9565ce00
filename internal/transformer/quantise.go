package transformer

import (
	"math"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

const (
	// weightLimit keeps weights to 7 bits and a sign. Without VNNI, a CPU adds two
	// products of a byte and a weight in 16 bits, and 2 × 255 × 64 just fits.
	weightLimit = 64

	// The byte that stands for zero among states, and among GELU's outputs,
	// which go no lower than geluFloor.
	stateZero      = 128
	activationZero = 24
	geluFloor      = -0.17
)

// quantised is a matrix of bytes with a scale for each row.
//
// One scale for a whole matrix, as ONNX Runtime's dynamic quantisation has it,
// lets a few tokens with huge activations flatten all the others, and makes a
// text's result depend on its neighbours in the batch.
type quantised struct {
	bytes, scales value
	zero          byte
}

func (b *builder) quantise(x value) quantised {
	return b.quantiseUpTo(x, b.rowMaxima(b.op("Abs", x)), stateZero)
}

// quantiseActivations spends most of a byte's range on the positive side.
func (b *builder) quantiseActivations(x value) quantised {
	const leastTop = -geluFloor * (math.MaxUint8 - activationZero) / activationZero
	return b.quantiseUpTo(x, b.op("Max", b.rowMaxima(x), b.floats([]float32{leastTop})), activationZero)
}

func (b *builder) rowMaxima(x value) value {
	return b.node("ReduceMax", []value{x, b.integers(1)}, intAttribute("keepdims", 0))
}

// quantiseUpTo maps the top of each row to the largest byte.
func (b *builder) quantiseUpTo(x, tops value, zero byte) quantised {
	scales := b.op("Mul", tops, b.floats([]float32{1 / float32(math.MaxUint8-zero)}))
	zeros := b.op("Expand", b.byteScalar(zero), b.rowCount)
	return quantised{
		bytes:  b.node("QuantizeLinear", []value{x, scales, zeros}, intAttribute("axis", 0)),
		scales: b.op("Unsqueeze", scales, b.integers(1)),
		zero:   zero,
	}
}

func (b *builder) byteScalar(v byte) value {
	return b.constant(tensorfile.Tensor{DType: "U8", Data: []byte{v}})
}

// product multiplies x by the weights of a linear layer. The bias is left to
// the next operator, as the fused ones add it for free.
func (b *builder) product(x quantised, layer string, in, out int) value {
	weights, scales := quantiseWeights(b.tensor(layer+".weight", out, in))
	return b.op(contrib+":MatMulIntegerToFloat", x.bytes, b.constant(weights), x.scales, b.floats(scales), b.byteScalar(x.zero))
}

// quantiseWeights turns PyTorch's out × in floats into in × out integers, with
// a scale for each output.
func quantiseWeights(t tensorfile.Tensor) (tensorfile.Tensor, []float32) {
	out, in := t.Shape[0], t.Shape[1]
	data, scales := make([]byte, in*out), make([]float32, out)
	var row []float32
	for o := range out {
		row = t.Row(o).AppendFloat32s(row[:0])
		var top uint32 // magnitudes sort as their bits do, and integers compare faster
		for _, w := range row {
			top = max(top, math.Float32bits(w)&^(1<<31))
		}
		if top == 0 {
			continue
		}
		scales[o] = math.Float32frombits(top) / weightLimit
		inverse := 1 / scales[o]
		for i, w := range row {
			// The shift makes truncation round, and float32 forbids a fused
			// multiply-add, which only some CPUs would use.
			data[i*out+o] = byte(int32(float32(w*inverse)+weightLimit+0.5) - weightLimit)
		}
	}
	return tensorfile.Tensor{DType: "I8", Shape: []int{in, out}, Data: data}, scales
}
