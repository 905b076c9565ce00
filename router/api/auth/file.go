package auth

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"os"
	"sync/atomic"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// File accepts the tokens on the lines of a file. It reads the file for each check, which takes
// microseconds, so a token stops working the moment that it is removed.
type File struct {
	path string
	last atomic.Pointer[tokenList]
}

type tokenList struct {
	content []byte
	// Digests have one length, so comparing them gives away nothing of a token's.
	digests [][sha256.Size]byte
}

// OpenFile fails unless the file has a token.
func OpenFile(path string) (*File, error) {
	f := &File{path: path}
	list, err := f.read()
	if err != nil {
		return nil, err
	}
	if len(list.digests) == 0 {
		return nil, fault.Input("%s has no token; put one on each line, such as the output of `openssl rand -hex 32`", path)
	}
	return f, nil
}

// Verify implements Verifier.
func (f *File) Verify(_ context.Context, token string) error {
	list, err := f.read()
	if err != nil {
		return err
	}
	offered, matches := sha256.Sum256([]byte(token)), 0
	for _, digest := range list.digests {
		matches |= subtle.ConstantTimeCompare(offered[:], digest[:])
	}
	if matches == 0 {
		return ErrRefused
	}
	return nil
}

func (f *File) read() (*tokenList, error) {
	content, err := os.ReadFile(f.path)
	if err != nil {
		return nil, fault.Input("cannot read the tokens: %w", err)
	}
	if last := f.last.Load(); last != nil && bytes.Equal(last.content, content) {
		return last, nil
	}
	text, err := textfile.Decode(f.path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	list := &tokenList{content: content}
	err = textfile.Lines(f.path, text, func(_ int, line []byte) error {
		if line = bytes.TrimSpace(line); len(line) > 0 && line[0] != '#' {
			list.digests = append(list.digests, sha256.Sum256(line))
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	f.last.Store(list)
	return list, nil
}
