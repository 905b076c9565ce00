// Package tensorfile reads and writes the safetensors format: the length of a
// JSON header, the header, and the bytes of the tensors that it describes.
package tensorfile

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"unsafe"

	"github.com/edsrzf/mmap-go"

	"github.com/linkfleet/linkfleet/internal/fault"
)

const (
	prefixSize    = 8
	maxHeaderSize = 100_000_000 // the format's own limit
	metadataKey   = "__metadata__"
)

// entry describes one tensor in the header.
type entry struct {
	DType   string `json:"dtype"`
	Shape   []int  `json:"shape"`
	Offsets [2]int `json:"data_offsets"`
}

// File is a set of named tensors. It is safe for concurrent use until Close.
type File struct {
	name    string
	tensors map[string]Tensor
	handle  *os.File
	mapping mmap.MMap
}

// Open maps a file into memory, so that only the pages in use are ever read.
func Open(path string) (_ *File, err error) {
	handle, err := os.Open(path)
	if err != nil {
		return nil, fault.Input("reading tensors: %w", err)
	}
	defer func() {
		if err != nil {
			_ = handle.Close()
		}
	}()
	info, err := handle.Stat()
	if err != nil {
		return nil, err
	}
	if info.IsDir() || info.Size() == 0 {
		return nil, invalid(path, errors.New("it is empty or a folder"))
	}
	mapping, err := mmap.Map(handle, mmap.RDONLY, 0)
	if err != nil {
		return nil, fmt.Errorf("mapping %s: %w", path, err)
	}
	tensors, err := parse(mapping)
	if err != nil {
		return nil, errors.Join(invalid(path, err), mapping.Unmap())
	}
	return &File{path, tensors, handle, mapping}, nil
}

// Parse reads a file that is in memory already. Its tensors point into data.
func Parse(data []byte) (*File, error) {
	const name = "the tensor data"
	tensors, err := parse(data)
	if err != nil {
		return nil, invalid(name, err)
	}
	return &File{name: name, tensors: tensors}, nil
}

// Close releases the file, and with it the Data of all its tensors.
func (f *File) Close() {
	if f.mapping != nil {
		_ = f.mapping.Unmap() // fails only for an address that was never mapped
		_ = f.handle.Close()
	}
	f.mapping, f.tensors = nil, nil
}

// Names lists the tensors in sorted order.
func (f *File) Names() []string {
	return slices.Sorted(maps.Keys(f.tensors))
}

// Tensor returns the named tensor without copying its data.
func (f *File) Tensor(name string) (Tensor, error) {
	tensor, ok := f.tensors[name]
	if !ok {
		return Tensor{}, fault.Input("%s has no tensor %q: check that it belongs to this model", f.name, name)
	}
	return tensor, nil
}

// Copy reads a tensor of an opened file, or a row of one, into a buffer, which it grows if need be.
// Touching its Data would instead make a wide stretch around it resident for as long as the file is open.
func (f *File) Copy(t Tensor, buffer []byte) (Tensor, error) {
	offset := uintptr(unsafe.Pointer(unsafe.SliceData(t.Data))) - uintptr(unsafe.Pointer(unsafe.SliceData(f.mapping)))
	if t.Data = slices.Grow(buffer[:0], len(t.Data))[:len(t.Data)]; len(t.Data) == 0 {
		return t, nil
	}
	_, err := f.handle.ReadAt(t.Data, int64(offset))
	return t, err
}

func invalid(name string, cause error) error {
	return fault.Input("%s is not a valid safetensors file: %w; download or export it again", name, cause)
}

func parse(data []byte) (map[string]Tensor, error) {
	if len(data) < prefixSize {
		return nil, fmt.Errorf("it has only %d bytes", len(data))
	}
	headerSize, rest := binary.LittleEndian.Uint64(data), data[prefixSize:]
	if headerSize > uint64(min(len(rest), maxHeaderSize)) {
		return nil, fmt.Errorf("it has %d bytes but announces a header of %d", len(data), headerSize)
	}
	var header map[string]json.RawMessage
	if err := json.Unmarshal(rest[:headerSize], &header); err != nil {
		return nil, fmt.Errorf("header: %w", err)
	}
	delete(header, metadataKey)
	tensors := make(map[string]Tensor, len(header))
	for _, name := range slices.Sorted(maps.Keys(header)) {
		tensor, err := locate(header[name], rest[headerSize:])
		if err != nil {
			return nil, fmt.Errorf("tensor %q: %w", name, err)
		}
		tensors[name] = tensor
	}
	return tensors, nil
}

func locate(description json.RawMessage, body []byte) (Tensor, error) {
	var e entry
	if err := json.Unmarshal(description, &e); err != nil {
		return Tensor{}, err
	}
	start, end := e.Offsets[0], e.Offsets[1]
	if start < 0 || end < start || end > len(body) {
		return Tensor{}, fmt.Errorf("bytes %d to %d lie outside the %d bytes of data", start, end, len(body))
	}
	tensor := Tensor{e.DType, e.Shape, body[start:end:end]}
	return tensor, validate(tensor)
}

func validate(t Tensor) error {
	size, ok := elementSizes[t.DType]
	if !ok {
		return fmt.Errorf("unknown type %q", t.DType)
	}
	for _, extent := range t.Shape {
		if extent < 0 || (size > 0 && extent > math.MaxInt/size) {
			return fmt.Errorf("impossible shape %v", t.Shape)
		}
		size *= extent
	}
	if size != len(t.Data) {
		return fmt.Errorf("%s of shape %v takes %d bytes, not %d", t.DType, t.Shape, size, len(t.Data))
	}
	return nil
}
