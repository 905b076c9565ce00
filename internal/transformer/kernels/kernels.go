// Package kernels adds fused operators to ONNX Runtime, so that an encoder layer
// on a CPU is four integer products with one or two passes between each pair.
// With ONNX Runtime's own operators those passes cost more than the products.
//
// A quantised matrix is two tensors: its bytes, and for each row a scale and the
// byte that stands for zero. A product is three: the int32 sums, those ranges of
// its left side, and for each column a scale, the sum of the weights and a bias.
//
//	Quantise(x) → bytes, ranges
//	Multiply(bytes, tiled weights) → sums             only if CanMultiply
//	Attend(product, words; heads) → x                 words gives the batch's shape
//	Activate(product) → bytes, ranges                 GELU
//	Normalise(product, skip, gain, shift; epsilon) → x
//
// A token's results depend on its own sequence alone. They are the same to the
// bit with AVX2, AVX-512 and AMX, as no sum's order depends on the vector width.
package kernels

/*
#cgo CXXFLAGS: -std=c++20 -O3 -fopenmp-simd
#cgo LDFLAGS: -ldl
#include <stdlib.h>
#include "kernels.h"
*/
import "C"

import (
	"fmt"
	"reflect"
	"unsafe"

	ort "github.com/yalue/onnxruntime_go"
)

const (
	// Library is the ONNX Runtime that the operators are for.
	Library = C.LF_LIBRARY
	// Domain is the operators' ONNX domain.
	Domain = C.LF_DOMAIN

	// WidthStep must divide both sides of every weight matrix.
	WidthStep = 64
	// HeadStep must divide the width of an attention head.
	HeadStep = 16
)

// Register offers the operators to sessions that are made with options. ONNX
// Runtime must have been loaded from Library.
func Register(options *ort.SessionOptions) error {
	// The binding has no call for custom operators, and keeps its handle private.
	handle := reflect.ValueOf(options).Elem().FieldByName("o").UnsafePointer()
	if message := C.lf_kernels_register(handle); message != nil {
		defer C.free(unsafe.Pointer(message))
		return fmt.Errorf("adding operators to ONNX Runtime: %s", C.GoString(message))
	}
	return nil
}

// CanMultiply reports whether Multiply can run: the CPU has AMX or AVX-512 VNNI.
// Elsewhere MatMulInteger gives the same sums.
func CanMultiply() bool { return bool(C.lf_can_multiply()) }

// TiledOffset says where Multiply expects the weight from an input to an output:
// 16 outputs lie side by side, with 4 inputs each.
func TiledOffset(input, output, inputs int) int {
	return output&^15*inputs + input&^3*16 + output&15*4 + input&3
}
