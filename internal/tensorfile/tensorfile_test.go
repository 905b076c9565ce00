package tensorfile

import (
	"bytes"
	"encoding/binary"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/linkfleet/linkfleet/internal/fault"
)

func sample() map[string]Tensor {
	return map[string]Tensor{
		"codes":  I8([]int8{-128, 0, 127}, 3),
		"empty":  F32(nil, 0, 4),
		"half":   F16([]float32{1, -2, 0.5, 65504, 0, 3}, 2, 3),
		"scalar": F32([]float32{math.Pi}),
	}
}

func encode(t testing.TB, tensors map[string]Tensor) []byte {
	t.Helper()
	var buffer bytes.Buffer
	if err := Write(&buffer, tensors); err != nil {
		t.Fatal(err)
	}
	return buffer.Bytes()
}

func withHeader(header, body string) []byte {
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), header+body...)
}

func save(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "weights.safetensors")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestOpenReadsWhatWriteWrote(t *testing.T) {
	file, err := Open(save(t, encode(t, sample())))
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	if diff := cmp.Diff([]string{"codes", "empty", "half", "scalar"}, file.Names()); diff != "" {
		t.Error(diff)
	}
	for name, want := range sample() {
		got, err := file.Tensor(name)
		if copied, err := file.Copy(got, make([]byte, 4)); err != nil || !cmp.Equal(want, copied, cmpopts.EquateEmpty()) {
			t.Errorf("the copy of %s is %v, error %v", name, copied, err)
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Errorf("%s: %v %s", name, err, diff)
		}
	}
	if _, err := file.Tensor("absent"); !fault.IsInput(err) {
		t.Errorf("an absent tensor gave %v", err)
	}
}

func TestWriteLayout(t *testing.T) {
	got := encode(t, map[string]Tensor{"a": I8([]int8{-1}, 1), "b": F32([]float32{1})})
	want := withHeader(`{"a":{"dtype":"I8","shape":[1],"data_offsets":[4,5]},`+
		`"b":{"dtype":"F32","shape":[],"data_offsets":[0,4]}}       `, "\x00\x00\x80\x3f\xff")
	if !bytes.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWriteRefusesAShapeThatDoesNotFit(t *testing.T) {
	if err := Write(new(bytes.Buffer), map[string]Tensor{"a": F32([]float32{1, 2}, 3)}); err == nil {
		t.Error("wrote two values as three")
	}
}

func TestFloat32s(t *testing.T) {
	for _, tc := range []struct {
		tensor Tensor
		want   []float32
	}{
		{F32([]float32{0.1, -7}, 2), []float32{0.1, -7}},
		{Tensor{"F16", []int{3}, []byte{0x00, 0x3c, 0x00, 0xc0, 0x01, 0x00}}, []float32{1, -2, 0x1p-24}},
		{Tensor{"BF16", []int{2}, []byte{0x80, 0x3f, 0x20, 0xc0}}, []float32{1, -2.5}},
		{sample()["half"].Row(1), []float32{65504, 0, 3}},
		{sample()["codes"], nil},
	} {
		if diff := cmp.Diff(tc.want, tc.tensor.Float32s()); diff != "" {
			t.Errorf("%s: %s", tc.tensor.DType, diff)
		}
	}
}

func TestOpenNamesTheFileAndTheCause(t *testing.T) {
	tensor := func(description string) []byte { return withHeader(`{"a":{`+description+`}}`, "1234") }
	for cause, data := range map[string][]byte{
		"empty":                {},
		"only 3 bytes":         []byte("abc"),
		"announces a header":   []byte("<!DOCTYPE html>"),
		"header:":              withHeader("{", ""),
		"unknown type":         tensor(`"dtype":"X","shape":[1],"data_offsets":[0,4]`),
		"lie outside":          tensor(`"dtype":"F32","shape":[2],"data_offsets":[0,8]`),
		"takes 8 bytes, not 4": tensor(`"dtype":"F32","shape":[2],"data_offsets":[0,4]`),
		"impossible shape":     tensor(`"dtype":"F32","shape":[4611686018427387905],"data_offsets":[0,4]`),
	} {
		path := save(t, data)
		_, err := Open(path)
		if !fault.IsInput(err) || !strings.Contains(err.Error(), path) || !strings.Contains(err.Error(), cause) {
			t.Errorf("want an input error about %q, got %v", cause, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(encode(f, sample()))
	f.Add(withHeader(`{"__metadata__":{"format":"pt"}}`, ""))
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Parse(data)
		if err != nil {
			return
		}
		for name, tensor := range file.tensors {
			count := 1
			for _, extent := range tensor.Shape {
				count *= extent
			}
			if got := len(tensor.Float32s()); tensor.IsFloat() && got != count {
				t.Errorf("%q of shape %v has %d values", name, tensor.Shape, got)
			}
		}
		again, err := Parse(encode(t, file.tensors))
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(file.tensors, again.tensors, cmpopts.EquateEmpty()); diff != "" {
			t.Error(diff)
		}
	})
}
