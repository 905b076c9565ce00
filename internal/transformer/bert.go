package transformer

import (
	"cmp"
	"encoding/binary"
	"fmt"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// The inputs of every graph.
const (
	wordsInput  value = "words"  // batch × length × width
	placesInput value = "places" // length × width
)

// builder writes the graph of a model. Between layers, states have one row for
// each token of the batch.
type builder struct {
	graph
	model *Model
	err   error // the first one, so that the layers read as their formulas do

	batchShape value // batch × length × width
	rowsShape  value // tokens × width
	rowCount   value
}

// layers builds the first count layers and returns the output of each.
func (b *builder) layers(count int) []value {
	words, places := b.input(wordsInput, "F32"), b.input(placesInput, "F32")
	b.batchShape, b.rowsShape = b.op("Shape", words), b.integers(-1, b.model.Width())
	x := b.op("Reshape", b.addAndNormalise("embeddings", words, places, absent), b.rowsShape)
	b.rowCount = b.node("Shape", []value{x}, intAttribute("end", 1))
	var outputs []value
	for layer := 0; layer < count && b.err == nil; layer++ {
		prefix := fmt.Sprintf("encoder.layer.%d.", layer)
		x = b.feedForward(prefix, b.attention(prefix+"attention.", x))
		outputs = append(outputs, x)
	}
	return outputs
}

func (b *builder) attention(prefix string, x value) value {
	width := b.model.Width()
	rows := b.quantise(x)
	var inputs []value
	var biases []float32
	for _, name := range []string{"self.query", "self.key", "self.value"} {
		inputs = append(inputs, b.op("Reshape", b.product(rows, prefix+name, width, width), b.batchShape))
		biases = append(biases, b.tensor(prefix+name+".bias", width).Float32s()...)
	}
	mixed := b.node(contrib+":MultiHeadAttention", append(inputs, b.floats(biases)), intAttribute("num_heads", b.model.config.Heads))
	return b.closeBlock(prefix+"output", b.quantise(b.op("Reshape", mixed, b.rowsShape)), width, x)
}

func (b *builder) feedForward(prefix string, x value) value {
	name, inner := prefix+"intermediate.dense", b.model.config.InnerWidth
	hidden := b.op(contrib+":FastGelu", b.product(b.quantise(x), name, b.model.Width(), inner), b.vector(name+".bias", inner))
	return b.closeBlock(prefix+"output", b.quantiseActivations(hidden), inner, x)
}

// closeBlock projects a block's result back to the model's width, adds the
// block's input and normalises.
func (b *builder) closeBlock(name string, result quantised, resultWidth int, input value) value {
	width := b.model.Width()
	return b.addAndNormalise(name, b.product(result, name+".dense", resultWidth, width), input, b.vector(name+".dense.bias", width))
}

func (b *builder) addAndNormalise(name string, x, skip, bias value) value {
	width := b.model.Width()
	gain, shift := b.vector(name+".LayerNorm.weight", width), b.vector(name+".LayerNorm.bias", width)
	return b.node(contrib+":SkipLayerNormalization", []value{x, skip, gain, shift, bias}, floatAttribute("epsilon", b.model.config.Epsilon))
}

// pool makes one vector, not yet normalised, of each sequence's last states.
func (b *builder) pool(states value) value {
	width, sequences := b.model.Width(), b.op("Reshape", states, b.batchShape)
	if b.model.config.Pooling == poolMean {
		return b.node("ReduceMean", []value{sequences, b.integers(1)}, intAttribute("keepdims", 0))
	}
	first := b.op("Reshape", b.node("Gather", []value{sequences, b.integers(0)}, intAttribute("axis", 1)), b.rowsShape)
	b.rowCount = b.node("Shape", []value{first}, intAttribute("end", 1))
	return b.op("Tanh", b.op("Add", b.product(b.quantise(first), "linear", width, width), b.vector("linear.bias", width)))
}

// tensor returns the named weights or, having noted the error, none.
func (b *builder) tensor(name string, shape ...int) tensorfile.Tensor {
	t, err := b.model.tensor(name, shape...)
	if b.err = cmp.Or(b.err, err); err != nil {
		return tensorfile.F32(nil, 0, 0)
	}
	return t
}

func (b *builder) vector(name string, size int) value {
	return b.floats(b.tensor(name, size).Float32s())
}

func (b *builder) floats(values []float32) value {
	return b.constant(tensorfile.F32(values, len(values)))
}

func (b *builder) integers(values ...int) value {
	var data []byte
	for _, v := range values {
		data = binary.LittleEndian.AppendUint64(data, uint64(v))
	}
	return b.constant(tensorfile.Tensor{DType: "I64", Shape: []int{len(values)}, Data: data})
}
