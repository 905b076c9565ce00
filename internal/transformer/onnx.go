package transformer

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
)

const (
	irVersion = 10
	opset     = 21
	// contrib prefixes the fused operators that ONNX Runtime adds to the standard.
	contrib = "com.microsoft"
)

// elementTypes maps safetensors types to TensorProto.DataType.
var elementTypes = map[string]int{"F32": 1, "I8": 3, "I32": 6, "F16": 10}

// message is an encoded protobuf message. Field numbers are those of onnx.proto.
type message []byte

func (m message) integer(field protowire.Number, v int) message {
	return protowire.AppendVarint(protowire.AppendTag(m, field, protowire.VarintType), uint64(v))
}

func (m message) bytes(field protowire.Number, v []byte) message {
	return protowire.AppendBytes(protowire.AppendTag(m, field, protowire.BytesType), v)
}

func (m message) text(field protowire.Number, v string) message {
	return m.bytes(field, []byte(v))
}

func intAttribute(name string, v int) message {
	const nameField, valueField, typeField, typeInt = 1, 3, 20, 2
	return message{}.text(nameField, name).integer(valueField, v).integer(typeField, typeInt)
}

func floatAttribute(name string, v float32) message {
	const nameField, valueField, typeField, typeFloat = 1, 2, 20, 1
	m := protowire.AppendTag(message{}.text(nameField, name), valueField, protowire.Fixed32Type)
	return message(protowire.AppendFixed32(m, math.Float32bits(v))).integer(typeField, typeFloat)
}

// value names a tensor in a graph.
type value string

// graph writes an ONNX model, one node or constant at a time.
type graph struct {
	// parts are the fields of the GraphProto. They are joined once, at the end,
	// because the weights are most of them.
	parts  []message
	values int
}

func (g *graph) newValue() value {
	g.values++
	return value("v" + strconv.Itoa(g.values))
}

// input declares a tensor, of any shape, that the caller feeds.
func (g *graph) input(v value, dtype string) value {
	const inputField = 11
	return g.declare(inputField, v, dtype)
}

// output declares a float32 result.
func (g *graph) output(v value) value {
	const outputField = 12
	return g.declare(outputField, v, "F32")
}

func (g *graph) declare(field protowire.Number, v value, dtype string) value {
	const nameField, typeField, tensorField, elementField = 1, 2, 1, 1
	elements := message{}.bytes(tensorField, message{}.integer(elementField, elementTypes[dtype]))
	g.parts = append(g.parts, message{}.bytes(field, message{}.text(nameField, string(v)).bytes(typeField, elements)))
	return v
}

func (g *graph) constant(t tensorfile.Tensor) value {
	const initializerField, dimsField, typeField, nameField, dataField = 5, 1, 2, 8, 9
	name := g.newValue()
	head := message{}.integer(typeField, elementTypes[t.DType]).text(nameField, string(name))
	for _, extent := range t.Shape {
		head = head.integer(dimsField, extent)
	}
	head = append(head, lengthPrefix(dataField, len(t.Data))...)
	g.parts = append(g.parts, lengthPrefix(initializerField, len(head)+len(t.Data)), head, t.Data)
	return name
}

// node applies an operator, named "Type" or "domain:Type".
func (g *graph) node(operator string, inputs, outputs []value, attributes ...message) {
	const nodeField, inputField, outputField, typeField, attributeField, domainField = 1, 1, 2, 4, 5, 7
	var node message
	if domain, name, ok := strings.Cut(operator, ":"); ok {
		node, operator = node.text(domainField, domain), name
	}
	for _, input := range inputs {
		node = node.text(inputField, string(input))
	}
	for _, attribute := range attributes {
		node = node.bytes(attributeField, attribute)
	}
	for _, output := range outputs {
		node = node.text(outputField, string(output))
	}
	g.parts = append(g.parts, message{}.bytes(nodeField, node.text(typeField, operator)))
}

// op is node for an operator with one output, which it returns.
func (g *graph) op(operator string, inputs []value, attributes ...message) value {
	output := g.newValue()
	g.node(operator, inputs, []value{output}, attributes...)
	return output
}

// model returns the finished ModelProto.
func (g *graph) model() []byte {
	const versionField, graphField, opsetField, graphNameField, domainField, opsetVersionField = 1, 7, 8, 2, 1, 2
	name := message{}.text(graphNameField, "encoder")
	size := len(name)
	for _, part := range g.parts {
		size += len(part)
	}
	head := message{}.integer(versionField, irVersion).bytes(opsetField, message{}.integer(opsetVersionField, opset))
	for _, domain := range []string{contrib, kernels.Domain} {
		head = head.bytes(opsetField, message{}.text(domainField, domain).integer(opsetVersionField, 1))
	}
	return slices.Concat(append([]message{head, lengthPrefix(graphField, size), name}, g.parts...)...)
}

// lengthPrefix opens a field whose size bytes follow separately.
func lengthPrefix(field protowire.Number, size int) message {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.BytesType), uint64(size))
}
