package torchfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

var (
	errNoTensor   = errors.New("there is no tensor of floats here")
	errOutOfRange = errors.New("the tensor reaches past its storage; the file is damaged")
)

type elementType struct {
	dtype string
	size  int
}

var elementTypes = map[global]elementType{
	"torch.FloatStorage": {"F32", 4}, "torch.HalfStorage": {"F16", 2}, "torch.BFloat16Storage": {"BF16", 2},
}

// Tensor is a view of a storage, which other tensors may share.
type Tensor struct {
	Shape []int

	elementType
	name    string
	strides []int
	// storage starts at the tensor's first element.
	storage *io.SectionReader
}

// rebuild reads the arguments of torch._utils._rebuild_tensor_v2: storage, offset, shape and strides.
func (f *File) rebuild(call *object) (t Tensor, err error) {
	if as(call.class, global("")) == "torch._utils._rebuild_parameter" && len(call.args) > 0 {
		call = as(call.args[0], &object{})
	}
	if as(call.class, global("")) != "torch._utils._rebuild_tensor_v2" || len(call.args) < 4 {
		return t, errNoTensor
	}
	id := as(as(call.args[0], persistent{}).id, []any(nil)) // "storage", class, key, device, length
	if len(id) < 3 {
		return t, errNoTensor
	}
	entry, offset := f.storages[as(id[2], "")], as(call.args[1], -1)
	t.elementType, t.Shape, t.strides = elementTypes[as(id[1], global(""))], integers(call.args[2]), integers(call.args[3])
	if t.size == 0 || entry == nil || len(t.Shape) == 0 || len(t.Shape) != len(t.strides) {
		return t, errNoTensor
	}
	if entry.Method != zip.Store {
		return t, errors.New("the archive was compressed anew; use the file as PyTorch wrote it")
	}
	start, err := entry.DataOffset()
	if err != nil {
		return t, err
	}
	end, err := f.file.Seek(0, io.SeekEnd)
	stored := int(min(entry.UncompressedSize64, uint64(max(end-start, 0)))) / t.size
	if err != nil || offset < 0 || !t.fits(stored-offset) {
		return t, errors.Join(err, errOutOfRange)
	}
	t.storage = io.NewSectionReader(f.file, start+int64(offset*t.size), int64((stored-offset)*t.size))
	return t, nil
}

func integers(tuple any) (values []int) {
	for _, value := range as(tuple, []any(nil)) {
		values = append(values, as(value, -1))
	}
	return values
}

// fits reports whether the view lies within so many elements, and has no more than that of its own.
func (t Tensor) fits(elements int) bool {
	count, reach := 1.0, 1.0 // Floats cannot wrap around.
	for axis, extent := range t.Shape {
		if extent < 1 || t.strides[axis] < 0 {
			return false
		}
		count, reach = count*float64(extent), reach+float64(extent-1)*float64(t.strides[axis])
	}
	return max(count, reach) <= float64(elements)
}

// Load reads the whole tensor.
func (t Tensor) Load() (tensorfile.Tensor, error) { return t.Rows(0, t.Shape[0]) }

// Rows reads a range of the first axis.
func (t Tensor) Rows(from, to int) (tensorfile.Tensor, error) {
	rows := tensorfile.Tensor{DType: t.dtype, Shape: slices.Concat([]int{to - from}, t.Shape[1:])}
	count, reach, contiguous := 1, 1, true
	for axis, extent := range slices.Backward(rows.Shape) {
		contiguous = contiguous && (extent == 1 || t.strides[axis] == count)
		count, reach = count*extent, reach+(extent-1)*t.strides[axis]
	}
	span := make([]byte, reach*t.size)
	if _, err := t.storage.ReadAt(span, int64(from*t.strides[0]*t.size)); err != nil {
		return rows, fmt.Errorf("reading %s: %w", t.name, err)
	}
	if rows.Data = span; !contiguous {
		rows.Data = t.gather(make([]byte, 0, count*t.size), span, rows.Shape, t.strides)
	}
	return rows, nil
}

func (t Tensor) gather(out, span []byte, shape, strides []int) []byte {
	if len(shape) == 0 {
		return append(out, span[:t.size]...)
	}
	for i := range shape[0] {
		out = t.gather(out, span[i*strides[0]*t.size:], shape[1:], strides[1:])
	}
	return out
}
