package textfile

import (
	"compress/bzip2"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/linkfleet/linkfleet/internal/fault"
)

var decompressors = map[string]func(io.Reader) (io.Reader, error){
	".gz":  func(r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	".bz2": func(r io.Reader) (io.Reader, error) { return bzip2.NewReader(r), nil }, //nolint:unparam // The map fixes the signature.
	// With one thread the decoder starts no goroutine, and needs no Close.
	".zst": func(r io.Reader) (io.Reader, error) { return zstd.NewReader(r, zstd.WithDecoderConcurrency(1)) },
}

// Ext returns the lower-case extension of name, under any of compression:
// ".csv" for "KB.CSV.gz".
func Ext(name string) string {
	name = strings.ToLower(name)
	if ext := path.Ext(name); decompressors[ext] != nil {
		name = strings.TrimSuffix(name, ext)
	}
	return path.Ext(name)
}

// Decode returns the text of r. It decompresses it if name ends in .gz, .bz2 or
// .zst, and converts it from UTF-16 if it starts with a byte order mark.
func Decode(name string, r io.Reader) (io.Reader, error) {
	if decompress := decompressors[strings.ToLower(path.Ext(name))]; decompress != nil {
		archive := &archive{name: name, source: watched{Reader: r}}
		var err error
		if archive.content, err = decompress(&archive.source); err != nil {
			return nil, archive.blame(err)
		}
		r = archive
	}
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop)), nil
}

// archive tells a damaged file, which is the user's to fix, from a failing disk
// or network, which is worth another try.
type archive struct {
	name    string
	source  watched
	content io.Reader
}

func (a *archive) Read(p []byte) (int, error) {
	n, err := a.content.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = a.blame(err)
	}
	return n, err
}

func (a *archive) blame(err error) error {
	if a.source.failure != nil {
		return a.source.failure
	}
	return fault.Input("%s cannot be decompressed (%w); it is cut short, damaged, or not a %s file", a.name, err, path.Ext(a.name))
}

type watched struct {
	io.Reader
	failure error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != io.EOF {
		w.failure = err
	}
	return n, err
}
