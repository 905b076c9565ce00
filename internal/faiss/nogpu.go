//go:build !cuda

package faiss

import "errors"

// NewOnGPU fails, as this build has no CUDA support.
func NewOnGPU(_, _, _ int) (*Index, error) { return nil, errors.New("faiss: built without CUDA") }
