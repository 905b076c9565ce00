package transformer

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
)

// The inputs of a graph.
const (
	wordsInput  value = "words"  // batch × length × width
	placesInput value = "places" // length × width
	// lengthsInput counts each sequence's tokens before its padding. Only a padded graph has it.
	lengthsInput value = "lengths"
)

// builder writes the graph of a model. Between the 8-bit operators, a matrix
// has one row for each token of the batch.
type builder struct {
	graph
	model *Model
	tiled bool  // whether products are the kernels' own
	err   error // the first one, so that the layers read as their formulas do
}

// encoder builds the layers up to the highest tap. Its result has the outputs of
// the tapped layers side by side, in a row for each token.
func (b *builder) encoder(taps []int) value {
	inRows := func(x value) value { return b.op("Flatten", []value{x}, intAttribute("axis", -1)) }
	words, places := b.cast(b.input(wordsInput, "F32"), "F16"), b.cast(b.input(placesInput, "F32"), "F16")
	states, layer := []value{b.addAndNormalise("embeddings", words, places)}, b.floatLayer
	if b.model.padded {
		b.input(lengthsInput, "I32")
	} else if b.model.config.Precision != Float32 {
		states[0], layer = inRows(states[0]), b.quantisedLayer
	}
	for i := range slices.Max(taps) {
		if states = append(states, layer(fmt.Sprintf("encoder.layer.%d.", i), states[i])); b.err != nil {
			return ""
		}
	}
	tapped := make([]value, len(taps))
	for i, tap := range taps {
		tapped[i] = states[tap]
	}
	return b.output(b.cast(inRows(b.op("Concat", tapped, intAttribute("axis", -1))), "F32"))
}

func (b *builder) addAndNormalise(name string, x, y value, bias ...value) value {
	return b.op(contrib+":SkipLayerNormalization", slices.Concat([]value{x, y}, b.gainAndShift(name), bias), floatAttribute("epsilon", b.model.config.Epsilon))
}

func (b *builder) quantisedLayer(prefix string, x value) value {
	return b.feedForward(prefix, b.attention(prefix+"attention.", x))
}

func (b *builder) attention(prefix string, x value) value {
	width := b.model.Width()
	qkv := b.linear(b.quantise(x), width, width, prefix+"self.query", prefix+"self.key", prefix+"self.value")
	mixed := b.op(kernels.Domain+":Attend", append(qkv, wordsInput), intAttribute("heads", b.model.config.Heads))
	return b.closeBlock(prefix+"output", b.quantise(mixed), width, x)
}

func (b *builder) feedForward(prefix string, x value) value {
	inner := b.model.config.InnerWidth
	hidden := b.quantising("Activate", b.linear(b.quantise(x), b.model.Width(), inner, prefix+"intermediate.dense")...)
	return b.closeBlock(prefix+"output", hidden, inner, x)
}

// closeBlock projects a block's result to the model's width, adds the block's
// input and normalises.
func (b *builder) closeBlock(name string, result quantised, resultWidth int, input value) value {
	inputs := slices.Concat(b.linear(result, resultWidth, b.model.Width(), name+".dense"), []value{input}, b.gainAndShift(name))
	return b.op(kernels.Domain+":Normalise", inputs, floatAttribute("epsilon", b.model.config.Epsilon))
}

func (b *builder) gainAndShift(name string) (constants []value) {
	width := b.model.Width()
	for _, part := range []string{".LayerNorm.weight", ".LayerNorm.bias"} {
		constants = append(constants, b.floats(b.tensor(name+part, width).Float32s(), width))
	}
	return constants
}

// quantised is a matrix of bytes with a range for each row.
//
// One range for a whole matrix, as ONNX Runtime's dynamic quantisation has it,
// lets a few tokens with huge activations flatten all the others, and makes a
// text's result depend on its neighbours in the batch.
type quantised struct{ bytes, ranges value }

func (b *builder) quantise(x value) quantised {
	return b.quantising("Quantise", x)
}

func (b *builder) quantising(operator string, inputs ...value) quantised {
	q := quantised{b.newValue(), b.newValue()}
	b.node(kernels.Domain+":"+operator, inputs, []value{q.bytes, q.ranges})
	return q
}

// linear applies layers of one shape side by side, and returns the three
// tensors that the kernels call a product.
func (b *builder) linear(x quantised, inputs, outputs int, layers ...string) []value {
	var weights []tensorfile.Tensor
	var biases []float32
	for _, layer := range layers {
		weights = append(weights, b.tensor(layer+".weight", outputs, inputs))
		biases = append(biases, b.tensor(layer+".bias", outputs).Float32s()...)
	}
	if b.err != nil {
		return nil
	}
	integers, scales, totals := quantiseWeights(weights, b.tiled)
	multiply := "MatMulInteger"
	if b.tiled {
		multiply = kernels.Domain + ":Multiply"
	}
	sums := b.op(multiply, []value{x.bytes, b.constant(integers)})
	return []value{sums, x.ranges, b.constant(tensorfile.F32(slices.Concat(scales, totals, biases), 3, len(biases)))}
}

// tensor returns the named weights, and notes the error if they do not fit.
func (b *builder) tensor(name string, shape ...int) tensorfile.Tensor {
	t, err := b.model.tensor(name, shape...)
	b.err = cmp.Or(b.err, err)
	return t
}
