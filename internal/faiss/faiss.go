// Package faiss binds the FAISS library for inner-product search. Every call
// runs on one thread: callers get parallelism from goroutines.
package faiss

/*
#cgo CXXFLAGS: -std=c++20 -O3 -fno-strict-aliasing -Wno-psabi
#cgo !cuda LDFLAGS: -lfaiss_avx2 -lgomp
#cgo cuda LDFLAGS: -lfaiss -lgomp
#include <stdlib.h>
#include "shim.h"
*/
import "C"

import (
	"errors"
	"fmt"
	"io"
	"unsafe"

	_ "github.com/linkfleet/linkfleet/internal/linalg" // Has the shim's matrix product, and keeps BLAS on one thread.
)

// Index is a FAISS index. Searches may run concurrently, and Encode beside AddCodes; nothing else may.
type Index struct {
	handle *C.lf_index
}

// New makes an empty index from a FAISS factory string.
func New(dim int, factory string) (*Index, error) {
	text := C.CString(factory)
	defer C.free(unsafe.Pointer(text))
	var handle *C.lf_index
	if err := failure(C.lf_new(C.int(dim), text, &handle)); err != nil {
		return nil, err
	}
	return &Index{handle}, nil
}

// Open loads a file that Write produced.
func Open(path string) (*Index, error) {
	text := C.CString(path)
	defer C.free(unsafe.Pointer(text))
	var handle *C.lf_index
	if err := failure(C.lf_read(text, &handle)); err != nil {
		return nil, err
	}
	return &Index{handle}, nil
}

// Write serialises the index.
func (x *Index) Write(w io.Writer) error {
	var data *C.uint8_t
	var size C.size_t
	if err := failure(C.lf_write(x.handle, &data, &size)); err != nil {
		return err
	}
	defer C.free(unsafe.Pointer(data))
	_, err := w.Write(unsafe.Slice((*byte)(data), size))
	return err
}

// Dim is the length of the index's vectors.
func (x *Index) Dim() int { return int(C.lf_dim(x.handle)) }

// Len is the number of vectors added.
func (x *Index) Len() int { return int(C.lf_len(x.handle)) }

// SetProbes sets how many lists an IVF index visits. Write stores the setting.
func (x *Index) SetProbes(n int) { C.lf_set_probes(x.handle, C.size_t(n)) }

// Train fits the index's quantisers to a sample of vectors.
func (x *Index) Train(vectors []float32) error {
	n, err := x.count(vectors)
	if n == 0 {
		return err
	}
	return failure(C.lf_train(x.handle, n, (*C.float)(&vectors[0])))
}

// Add appends vectors, which take the next row numbers.
func (x *Index) Add(vectors []float32) error {
	n, err := x.count(vectors)
	if n == 0 {
		return err
	}
	return failure(C.lf_add(x.handle, n, (*C.float)(&vectors[0])))
}

// CodeSize is the length of a code: all that the index keeps of a vector.
func (x *Index) CodeSize() int { return int(C.lf_code_size(x.handle)) }

// Encode fills codes with those of some vectors. They suit any index that was trained as this one.
func (x *Index) Encode(vectors []float32, codes []byte) error {
	n, err := x.count(vectors)
	if n == 0 {
		return err
	}
	_ = codes[int(n)*x.CodeSize()-1]
	return failure(C.lf_encode(x.handle, n, (*C.float)(&vectors[0]), (*C.uint8_t)(&codes[0])))
}

// AddCodes is Add for vectors that are encoded already.
func (x *Index) AddCodes(codes []byte) error {
	if len(codes) == 0 {
		return nil
	}
	return failure(C.lf_add_codes(x.handle, C.int64_t(len(codes)/x.CodeSize()), (*C.uint8_t)(&codes[0])))
}

// Codes returns those of all the rows, in order.
func (x *Index) Codes() ([]byte, error) {
	codes := make([]byte, x.Len()*x.CodeSize())
	return codes, failure(C.lf_codes(x.handle, (*C.uint8_t)(unsafe.SliceData(codes))))
}

// Search returns k scores and rows for each query, best first. Where fewer
// than k vectors were seen, the rest of the rows are -1.
func (x *Index) Search(queries []float32, k int) (scores []float32, rows []int64, err error) {
	n, err := x.count(queries)
	if n == 0 || k <= 0 {
		return nil, nil, err
	}
	scores, rows = make([]float32, int(n)*k), make([]int64, int(n)*k)
	err = failure(C.lf_search(x.handle, n, (*C.float)(&queries[0]), C.int64_t(k),
		(*C.float)(&scores[0]), (*C.int64_t)(&rows[0])))
	return scores, rows, err
}

// Close frees the index.
func (x *Index) Close() {
	C.lf_free(x.handle)
	x.handle = nil
}

func (x *Index) count(vectors []float32) (C.int64_t, error) {
	dim := x.Dim()
	if len(vectors)%dim != 0 {
		return 0, fmt.Errorf("faiss: %d values are not whole vectors of %d dimensions", len(vectors), dim)
	}
	return C.int64_t(len(vectors) / dim), nil
}

func failure(text *C.char) error {
	if text == nil {
		return nil
	}
	defer C.free(unsafe.Pointer(text))
	return errors.New("faiss: " + C.GoString(text))
}
