package torchfile

import (
	"archive/zip"
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// Files that PyTorch itself wrote are read in package bela's tests.

// view is the pickle of a matrix in the storage "0".
func view(offset, rows, columns, rowStride, columnStride byte) []byte {
	return slices.Concat([]byte("\x80\x02ctorch._utils\n_rebuild_tensor_v2\n((\x8c\x07storagectorch\nFloatStorage\n\x8c\x010tQ"),
		[]byte{'K', offset, 'K', rows, 'K', columns, 0x86, 'K', rowStride, 'K', columnStride, 0x86}, []byte("tR."))
}

// load reads the tensor that a pickle makes of the numbers 0 to 7.
func load(t *testing.T, pickle []byte) ([]float32, error) {
	t.Helper()
	var content bytes.Buffer
	archive := zip.NewWriter(&content)
	for name, data := range map[string][]byte{"a/data.pkl": pickle, "a/data/0": tensorfile.F32([]float32{0, 1, 2, 3, 4, 5, 6, 7}).Data} {
		w, _ := archive.CreateHeader(&zip.FileHeader{Name: name})
		_, _ = w.Write(data)
	}
	path := filepath.Join(t.TempDir(), "tensor.pt")
	if err := errors.Join(archive.Close(), os.WriteFile(path, content.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	tensor, err := file.Tensor()
	if err != nil {
		return nil, err
	}
	loaded, err := tensor.Load()
	return loaded.Float32s(), err
}

func TestViews(t *testing.T) {
	for _, test := range []struct {
		pickle []byte
		want   []float32
	}{
		{view(2, 2, 3, 3, 1), []float32{2, 3, 4, 5, 6, 7}},
		{view(1, 2, 3, 1, 2), []float32{1, 3, 5, 2, 4, 6}},
		{view(0, 2, 2, 4, 1), []float32{0, 1, 4, 5}},
		{view(3, 2, 3, 3, 1), nil},
		{view(0, 200, 200, 0, 0), nil},
		{view(0, 2, 2, 2, 1)[:50], nil},
	} {
		if got, err := load(t, test.pickle); !slices.Equal(got, test.want) || fault.IsInput(err) != (test.want == nil) {
			t.Errorf("%q gives %v and error %v, want %v", test.pickle, got, err, test.want)
		}
	}
}

func FuzzPickle(f *testing.F) {
	f.Add(view(1, 2, 3, 1, 2))
	f.Add([]byte("\x80\x04}\x94(\x8c\x01a\x8a\x02\xff\xffu]h\x00a0."))
	f.Fuzz(func(t *testing.T, pickle []byte) {
		if values, err := load(t, pickle); len(values) > 8 || err != nil && !fault.IsInput(err) {
			t.Errorf("%d values, error %v", len(values), err)
		}
	})
}
