package textfile

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"path"
	"strings"

	"github.com/cosnicolaou/pbzip2"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// bufferBytes makes few system calls of a large file.
const bufferBytes = 256 << 10

var decompressors = map[string]func(context.Context, io.Reader) (io.Reader, error){
	".gz": func(_ context.Context, r io.Reader) (io.Reader, error) { return gzip.NewReader(r) },
	// Wikimedia's dumps come in bzip2, which is slow enough to need every core.
	".bz2": func(ctx context.Context, r io.Reader) (io.Reader, error) { return pbzip2.NewReader(ctx, r), nil }, //nolint:unparam // The map fixes the signature.
	// With one thread the decoder starts no goroutine, and needs no Close.
	".zst": func(_ context.Context, r io.Reader) (io.Reader, error) {
		return zstd.NewReader(r, zstd.WithDecoderConcurrency(1))
	},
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
	return decode(context.Background(), name, r)
}

func decode(ctx context.Context, name string, r io.Reader) (io.Reader, error) {
	if decompress := decompressors[strings.ToLower(path.Ext(name))]; decompress != nil {
		archive := &archive{ctx: ctx, name: name, source: watched{Reader: r}}
		var err error
		if archive.content, err = decompress(ctx, bufio.NewReaderSize(&archive.source, bufferBytes)); err != nil {
			return nil, archive.blame(err)
		}
		r = archive
	}
	text := bufio.NewReaderSize(r, bufferBytes)
	// A mark starts with one of these. Other files are spared the transformer's small reads.
	if first, err := text.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if len(first) == 1 && first[0] >= 0xEF {
		return transform.NewReader(text, unicode.BOMOverride(transform.Nop)), nil
	}
	return text, nil
}

// Peek returns the start of a file, enough to tell its format by, and a reader of the whole.
func Peek(r io.Reader) (start []byte, whole io.Reader, err error) {
	buffered := bufio.NewReaderSize(r, bufferBytes)
	if start, err = buffered.Peek(64 << 10); errors.Is(err, io.EOF) {
		err = nil
	}
	return start, buffered, err
}

// archive tells a damaged file, which is the user's to fix, from a failing disk
// or network, which is worth another try.
type archive struct {
	ctx     context.Context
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
	if failure := cmp.Or(a.ctx.Err(), a.source.failure); failure != nil {
		return failure
	}
	return fault.Input("%s cannot be decompressed (%w); it is cut short, damaged, or not a %s file", a.name, err, path.Ext(a.name))
}

type watched struct {
	io.Reader
	failure error
}

func (w *watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		w.failure = err
	}
	return n, err
}
