//go:build !cuda

package cuda

import "errors"

func freeBytes() (int64, error) {
	return 0, errors.New("this build has no CUDA support, which `make build-cuda` and `make image-cuda` add")
}
