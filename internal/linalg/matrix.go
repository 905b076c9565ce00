package linalg

/*
#cgo CXXFLAGS: -std=c++17 -O3 -Wno-psabi -Wno-ignored-attributes
#cgo noescape lf_matrix_apply
#cgo nocallback lf_matrix_apply
#include "matrix.h"
*/
import "C"

// Matrix is a linear map, laid out for quick products with a few rows at a time.
type Matrix struct {
	Outputs, Inputs int
	packed          []float32
}

// NewMatrix copies a row of weights and a bias for each output.
func NewMatrix(weights, biases []float32) Matrix {
	m := Matrix{Outputs: len(biases), Inputs: len(weights) / len(biases)}
	m.packed = make([]float32, C.lf_matrix_size(C.size_t(m.Outputs), C.size_t(m.Inputs)))
	C.lf_matrix_pack((*C.float)(&weights[0]), (*C.float)(&biases[0]), C.size_t(m.Outputs), C.size_t(m.Inputs), (*C.float)(&m.packed[0]))
	return m
}

// Apply fills the rows of y. The inputs of each start step values further on in x, so
// they may overlap. A row's result is the same, to the bit, in any company and on any CPU.
func (m Matrix) Apply(x []float32, step int, relu bool, y []float32) {
	rows := len(y) / m.Outputs
	if rows == 0 {
		return
	}
	_ = x[(rows-1)*step+m.Inputs-1]
	C.lf_matrix_apply((*C.float)(&m.packed[0]), C.size_t(m.Outputs), C.size_t(m.Inputs),
		(*C.float)(&x[0]), C.size_t(rows), C.size_t(step), C.bool(relu), (*C.float)(&y[0]))
}
