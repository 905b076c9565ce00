// Package spill keeps in temporary files what a reader must see twice and cannot hold in memory.
package spill

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"math"
	"os"

	"github.com/klauspost/compress/s2"
)

// File returns a temporary file. It has no name, so it goes with the process, however that ends.
func File() (*os.File, error) {
	file, err := os.CreateTemp("", "linkfleet-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}

// List is a sequence of values, compressed in a file. Its zero value is empty,
// and it keeps only the exported fields of a struct.
type List[T any] struct {
	file       *os.File
	compressor *s2.Writer
	encoder    *gob.Encoder
	length     int64
}

// Add appends a value.
func (l *List[T]) Add(value T) (err error) {
	if l.file == nil {
		if l.file, err = File(); err != nil {
			return err
		}
		l.compressor = s2.NewWriter(l.file, s2.WriterConcurrency(1))
		l.encoder = gob.NewEncoder(l.compressor)
	}
	l.length++
	return l.encoder.Encode(value)
}

// Len is the number of values.
func (l *List[T]) Len() int64 { return l.length }

// Each visits the values in the order in which they were added.
func (l *List[T]) Each(ctx context.Context, visit func(T) error) error {
	if l.file == nil {
		return nil
	}
	if err := l.compressor.Flush(); err != nil {
		return err
	}
	decoder := gob.NewDecoder(s2.NewReader(io.NewSectionReader(l.file, 0, math.MaxInt64)))
	for range l.length {
		var value T
		if err := cmp.Or(ctx.Err(), decoder.Decode(&value)); err != nil {
			return err
		}
		if err := visit(value); err != nil {
			return err
		}
	}
	return nil
}

// Close frees the file.
func (l *List[T]) Close() {
	if l.file != nil {
		l.file.Close()
	}
}
