package transformer

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

const (
	irVersion = 10
	opset     = 21
	// contrib prefixes the fused operators that ONNX Runtime adds to the standard.
	contrib = "com.microsoft"
)

// elementTypes maps safetensors types to TensorProto.DataType.
var elementTypes = map[string]int{"F32": 1, "U8": 2, "I8": 3, "I64": 7}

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
	const typeField, typeInt = 20, 2
	return message{}.text(1, name).integer(3, v).integer(typeField, typeInt)
}

func floatAttribute(name string, v float32) message {
	const typeField, typeFloat = 20, 1
	m := protowire.AppendTag(message{}.text(1, name), 2, protowire.Fixed32Type)
	return message(protowire.AppendFixed32(m, math.Float32bits(v))).integer(typeField, typeFloat)
}

// value names a tensor in a graph.
type value string

// absent stands for an optional input that is left out.
const absent value = ""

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

// input declares a tensor of any shape that the caller feeds.
func (g *graph) input(name value, dtype string) value {
	const inputField = 11
	g.parts = append(g.parts, message{}.bytes(inputField, valueInfo(name, dtype)))
	return name
}

// output declares a float32 result.
func (g *graph) output(v value) {
	const outputField = 12
	g.parts = append(g.parts, message{}.bytes(outputField, valueInfo(v, "F32")))
}

func valueInfo(name value, dtype string) message {
	tensorType := message{}.integer(1, elementTypes[dtype])
	return message{}.text(1, string(name)).bytes(2, message{}.bytes(1, tensorType))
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

// node applies an operator, named "Type" or "domain:Type", and returns its first output.
func (g *graph) node(operator string, inputs []value, attributes ...message) value {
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
	output := g.newValue()
	g.parts = append(g.parts, message{}.bytes(nodeField, node.text(outputField, string(output)).text(typeField, operator)))
	return output
}

// op is node for an operator without attributes.
func (g *graph) op(operator string, inputs ...value) value {
	return g.node(operator, inputs)
}

// model returns the finished ModelProto.
func (g *graph) model() []byte {
	const versionField, graphField, opsetField, graphNameField = 1, 7, 8, 2
	name := message{}.text(graphNameField, "encoder")
	size := len(name)
	for _, part := range g.parts {
		size += len(part)
	}
	head := message{}.integer(versionField, irVersion).
		bytes(opsetField, message{}.integer(2, opset)).
		bytes(opsetField, message{}.text(1, contrib).integer(2, 1))
	return slices.Concat(append([]message{head, lengthPrefix(graphField, size), name}, g.parts...)...)
}

// lengthPrefix opens a field whose size bytes follow separately.
func lengthPrefix(field protowire.Number, size int) message {
	return protowire.AppendVarint(protowire.AppendTag(nil, field, protowire.BytesType), uint64(size))
}
