// Package torchfile reads the tensors in a file that torch.save wrote. It runs
// nothing from the file, and reads tensors from disk only as they are asked for.
package torchfile

import (
	"archive/zip"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// maxPickleBytes is far above the 100 kB that describe a large model's tensors.
const maxPickleBytes = 16 << 20

// File is an open archive.
type File struct {
	name     string
	file     *os.File
	storages map[string]*zip.File
	root     any
}

// Open reads the description of the tensors in a local file.
func Open(name string) (*File, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, fault.Input("%w", err)
	}
	f := &File{name: name, file: file, storages: map[string]*zip.File{}}
	if err := f.readArchive(); err != nil {
		f.Close()
		return nil, fault.Input("%s cannot be read as a file of PyTorch 1.6 or later: %w; download it again, or load and save it with a newer PyTorch", name, err)
	}
	return f, nil
}

// Close ends the use of the file's tensors.
func (f *File) Close() { _ = f.file.Close() }

func (f *File) readArchive() error {
	size, err := f.file.Seek(0, io.SeekEnd)
	if err != nil {
		return err
	}
	archive, err := zip.NewReader(f.file, size)
	if err != nil {
		return err
	}
	for _, entry := range archive.File {
		switch _, name, _ := strings.Cut(entry.Name, "/"); {
		case path.Dir(name) == "data":
			f.storages[path.Base(name)] = entry
		case name == "byteorder":
			if order, _ := readEntry(entry); string(order) != "little" {
				return errors.New("it is not little-endian")
			}
		case name == "data.pkl":
			program, err := readEntry(entry)
			if err != nil {
				return err
			}
			if f.root, err = unpickle(program); err != nil {
				return err
			}
		}
	}
	if f.root == nil {
		return errors.New("it has no data.pkl")
	}
	return nil
}

func readEntry(entry *zip.File) ([]byte, error) {
	if entry.UncompressedSize64 > maxPickleBytes {
		return nil, fmt.Errorf("%s is over %d MiB", entry.Name, maxPickleBytes>>20)
	}
	r, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return io.ReadAll(r)
}

// Keys lists, in order, the keys of the dict at a path of keys.
func (f *File) Keys(keys ...string) (found []string) {
	for key := range f.at(keys).items {
		found = append(found, key)
	}
	slices.Sort(found)
	return found
}

// Tensor returns the tensor at a path of keys. With none, the file is that tensor alone.
func (f *File) Tensor(keys ...string) (Tensor, error) {
	t, err := f.rebuild(f.at(keys))
	if err != nil {
		return Tensor{}, fault.Input("%s: %w", strings.Join(append([]string{f.name}, keys...), ": "), err)
	}
	t.name = f.name
	return t, nil
}

// at returns an empty object if there is none at a path.
func (f *File) at(keys []string) *object {
	value := f.root
	for _, key := range keys {
		value = as[*object](value, &object{}).items[key]
	}
	return as(value, &object{})
}

func as[T any](value any, otherwise T) T {
	if typed, is := value.(T); is {
		return typed
	}
	return otherwise
}
