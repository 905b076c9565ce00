// Package cuda checks that a GPU is there before any work is put on it.
package cuda

import (
	"github.com/dustin/go-humanize"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Require fails unless the first visible GPU has so many bytes free.
func Require(bytes int64) error {
	free, err := freeBytes()
	if err != nil {
		return fault.Input("a GPU was asked for and none can be used: %w; leave out --gpu to run on the CPU", err)
	}
	if free < bytes {
		return fault.Input("this needs %s of GPU memory and the card has %s free; stop what else uses it, or use more shards or a larger card",
			humanize.IBytes(uint64(bytes)), humanize.IBytes(uint64(free)))
	}
	return nil
}
