package tensorfile

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	"github.com/x448/float16"
)

// Tensor is a row-major array of little-endian values. One that came from a
// File points into it: it is read-only, and valid until the File is closed.
type Tensor struct {
	DType string // as the format spells it: "F32", "F16", "BF16", "I8" and so on
	Shape []int
	Data  []byte
}

var elementSizes = map[string]int{
	"BOOL": 1, "I8": 1, "U8": 1, "F8_E4M3": 1, "F8_E5M2": 1,
	"I16": 2, "U16": 2, "F16": 2, "BF16": 2,
	"I32": 4, "U32": 4, "F32": 4,
	"I64": 8, "U64": 8, "F64": 8,
}

// F32 stores values exactly.
func F32(values []float32, shape ...int) Tensor {
	data := make([]byte, 4*len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint32(data[4*i:], math.Float32bits(v))
	}
	return Tensor{"F32", shape, data}
}

// F16 stores values rounded to half precision.
func F16(values []float32, shape ...int) Tensor {
	data := make([]byte, 2*len(values))
	for i, v := range values {
		binary.LittleEndian.PutUint16(data[2*i:], float16.Fromfloat32(v).Bits())
	}
	return Tensor{"F16", shape, data}
}

// I8 stores values exactly.
func I8(values []int8, shape ...int) Tensor {
	data := make([]byte, len(values))
	for i, v := range values {
		data[i] = byte(v)
	}
	return Tensor{"I8", shape, data}
}

// IsFloat reports whether Float32s can decode the tensor.
func (t Tensor) IsFloat() bool {
	return t.DType == "F32" || t.DType == "F16" || t.DType == "BF16"
}

// Row returns the i-th slice along the first axis, without copying.
func (t Tensor) Row(i int) Tensor {
	size := len(t.Data) / t.Shape[0]
	return Tensor{t.DType, t.Shape[1:], t.Data[i*size : (i+1)*size]}
}

// Float32s decodes an F32, F16 or BF16 tensor into a new slice. It returns nil
// for any other type.
func (t Tensor) Float32s() []float32 {
	return t.AppendFloat32s(nil)
}

// AppendFloat32s appends what Float32s returns to dst.
func (t Tensor) AppendFloat32s(dst []float32) []float32 {
	if !t.IsFloat() {
		return dst
	}
	start, count := len(dst), len(t.Data)/elementSizes[t.DType]
	dst = slices.Grow(dst, count)[:start+count]
	out := dst[start:]
	switch t.DType {
	case "F32":
		for i := range out {
			out[i] = math.Float32frombits(binary.LittleEndian.Uint32(t.Data[4*i:]))
		}
	case "BF16":
		for i := range out {
			out[i] = math.Float32frombits(uint32(binary.LittleEndian.Uint16(t.Data[2*i:])) << 16)
		}
	case "F16":
		table := halves()
		for i := range out {
			out[i] = table[binary.LittleEndian.Uint16(t.Data[2*i:])]
		}
	}
	return dst
}

// halves holds the value of every half-precision bit pattern: a lookup is
// several times faster than the conversion.
var halves = sync.OnceValue(func() *[1 << 16]float32 {
	table := new([1 << 16]float32)
	for bits := range table {
		table[bits] = float16.Frombits(uint16(bits)).Float32()
	}
	return table
})
