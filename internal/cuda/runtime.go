//go:build cuda

package cuda

// #cgo LDFLAGS: -lcudart
// #include <cuda_runtime_api.h>
import "C"

import "errors"

func freeBytes() (int64, error) {
	var free, total C.size_t
	if status := C.cudaMemGetInfo(&free, &total); status != C.cudaSuccess {
		return 0, errors.New(C.GoString(C.cudaGetErrorString(status)))
	}
	return int64(free), nil
}
