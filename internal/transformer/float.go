package transformer

import (
	"slices"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// These build the layers from ONNX Runtime's own operators: in float32, or in
// float16 if the graph is padded. Between them a tensor is batch × length × width.

func (b *builder) floats(values []float32, shape ...int) value {
	if b.model.padded {
		return b.constant(tensorfile.F16(values, shape...))
	}
	return b.constant(tensorfile.F32(values, shape...))
}

// cast converts between the callers' precision and a padded graph's.
func (b *builder) cast(x value, dtype string) value {
	if !b.model.padded {
		return x
	}
	return b.op("Cast", []value{x}, intAttribute("to", elementTypes[dtype]))
}

func (b *builder) floatLayer(prefix string, x value) value {
	width, inner := b.model.Width(), b.model.config.InnerWidth
	self := prefix + "attention.self."
	inputs := append([]value{x}, b.floatWeights(width, width, self+"query", self+"key", self+"value")...)
	if b.model.padded {
		inputs = append(inputs, lengthsInput)
	}
	mixed := b.op(contrib+":Attention", inputs, intAttribute("num_heads", b.model.config.Heads))
	x = b.floatClose(prefix+"attention.output", mixed, width, x)
	widen := b.floatWeights(width, inner, prefix+"intermediate.dense")
	hidden := b.op(contrib+":BiasGelu", []value{b.op("MatMul", []value{x, widen[0]}), widen[1]})
	return b.floatClose(prefix+"output", hidden, inner, x)
}

func (b *builder) floatClose(name string, result value, resultWidth int, input value) value {
	dense := b.floatWeights(resultWidth, b.model.Width(), name+".dense")
	return b.addAndNormalise(name, b.op("MatMul", []value{result, dense[0]}), input, dense[1])
}

// floatWeights returns the matrix, inputs × outputs, and the biases of layers side by side.
func (b *builder) floatWeights(inputs, outputs int, layers ...string) []value {
	columns := outputs * len(layers)
	var matrix, biases []float32
	for i, layer := range layers {
		weights := b.tensor(layer+".weight", outputs, inputs).Float32s()
		biases = append(biases, b.tensor(layer+".bias", outputs).Float32s()...)
		if b.err != nil {
			return make([]value, 2)
		}
		matrix = slices.Grow(matrix, inputs*columns-len(matrix))[:inputs*columns]
		for at, w := range weights {
			matrix[at%inputs*columns+i*outputs+at/inputs] = w
		}
	}
	return []value{b.floats(matrix, inputs, columns), b.floats(biases, columns)}
}
