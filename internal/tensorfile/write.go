package tensorfile

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
)

// Write encodes tensors as a safetensors file. Equal tensors give equal bytes.
func Write(w io.Writer, tensors map[string]Tensor) error {
	// Wide types go first, after a padded header, so every tensor is aligned.
	names := slices.SortedFunc(maps.Keys(tensors), func(a, b string) int {
		return cmp.Or(elementSizes[tensors[b].DType]-elementSizes[tensors[a].DType], cmp.Compare(a, b))
	})
	entries := make(map[string]entry, len(names))
	offset := 0
	for _, name := range names {
		t := tensors[name]
		if err := validate(t); err != nil {
			return fmt.Errorf("writing tensor %q: %w", name, err)
		}
		// A scalar's shape must be written as [], never as null.
		entries[name] = entry{t.DType, append([]int{}, t.Shape...), [2]int{offset, offset + len(t.Data)}}
		offset += len(t.Data)
	}
	header, err := json.Marshal(entries)
	if err != nil {
		return err
	}
	for len(header)%prefixSize != 0 {
		header = append(header, ' ')
	}
	if _, err := w.Write(append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header...)); err != nil {
		return err
	}
	for _, name := range names {
		if _, err := w.Write(tensors[name].Data); err != nil {
			return err
		}
	}
	return nil
}
