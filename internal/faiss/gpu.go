//go:build cuda

package faiss

// #include "shim.h"
import "C"

// NewOnGPU makes an empty index of half-precision vectors on the first visible
// GPU, with room for so many. It is exact if lists is 0, and otherwise needs
// training. No two calls on such indexes may run at once.
func NewOnGPU(dim, lists, vectors int) (*Index, error) {
	var handle *C.lf_index
	if err := failure(C.lf_new_on_gpu(C.int(dim), C.int(lists), C.int64_t(vectors), &handle)); err != nil {
		return nil, err
	}
	return &Index{handle}, nil
}
