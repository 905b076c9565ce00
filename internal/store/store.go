// Package store keeps files in a local folder or under a prefix of an S3, GCS
// or Azure bucket. Keys are relative paths with forward slashes.
package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"syscall"

	"github.com/linkfleet/linkfleet/internal/fault"
)

type backend interface {
	read(ctx context.Context, key string) (io.ReadCloser, error)
	write(ctx context.Context, key string, fill func(io.Writer) error) error
	list(ctx context.Context, prefix string) ([]string, error)
	delete(ctx context.Context, key string) error
	close() error
}

// Store is an open location. It is safe for concurrent use.
type Store struct {
	name    string
	backend backend
}

var hasScheme = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9+.-]*://`)

// Open opens a local path or an s3://, gs:// or azblob:// URL. A URL's path is
// the prefix of every key, and its query configures the driver of
// gocloud.dev/blob. Nothing is created before the first write.
func Open(ctx context.Context, location string) (*Store, error) {
	switch {
	case location == "":
		return nil, fault.Input("the location is empty; give a path or a bucket URL")
	case hasScheme.MatchString(location):
		return openBucket(ctx, location)
	default:
		return openFolder(location), nil
	}
}

// String returns the location without its query, and so without credentials.
func (s *Store) String() string { return s.name }

// Name returns the place of key for use in messages.
func (s *Store) Name(key string) string {
	if key == "" {
		return s.name
	}
	return strings.TrimSuffix(s.name, "/") + "/" + key
}

// Close releases the store's connections.
func (s *Store) Close() error { return s.backend.close() }

// Read opens key, or the location itself as a file if key is empty. The error
// for a missing key is fs.ErrNotExist.
func (s *Store) Read(ctx context.Context, key string) (io.ReadCloser, error) {
	if key != "" && !validKey(key) {
		return nil, s.invalid(key)
	}
	r, err := s.backend.read(ctx, key)
	return r, s.failed("read", key, err)
}

// Write sets key to what fill writes. Readers see the old content until all of
// the new is durable; if fill fails or the process dies, the old content stays.
func (s *Store) Write(ctx context.Context, key string, fill func(io.Writer) error) error {
	if !validKey(key) {
		return s.invalid(key)
	}
	var fillErr error
	err := s.backend.write(ctx, key, func(w io.Writer) error {
		buffered := bufio.NewWriterSize(w, 64<<10)
		if err := fill(struct{ io.Writer }{buffered}); err != nil {
			// A failed write is the cause, whatever fill made of it.
			if _, unwritten := buffered.Write(nil); unwritten != nil {
				return unwritten
			}
			fillErr = err
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return buffered.Flush()
	})
	if fillErr != nil {
		return fillErr
	}
	return s.failed("write", key, err)
}

// List returns, sorted, the keys at any depth that start with prefix.
func (s *Store) List(ctx context.Context, prefix string) ([]string, error) {
	keys, err := s.backend.list(ctx, prefix)
	slices.Sort(keys)
	return keys, s.failed("list", prefix, err)
}

// Delete removes key if it exists, with the local folders that it leaves empty.
func (s *Store) Delete(ctx context.Context, key string) error {
	if !validKey(key) {
		return s.invalid(key)
	}
	return s.failed("delete", key, s.backend.delete(ctx, key))
}

// DeletePending removes what killed writes have left in a folder. No write may be under way.
func (s *Store) DeletePending() error {
	if f, local := s.backend.(*folder); local {
		return s.failed("clean", "", f.removePending(0))
	}
	return nil
}

// LocalPath returns the path that key has, or would have, in a local store.
func (s *Store) LocalPath(key string) (string, bool) {
	f, ok := s.backend.(*folder)
	if !ok || key != "" && !validKey(key) {
		return "", false
	}
	return f.path(key), true
}

// validKey keeps keys, which may come from a manifest, inside the store.
func validKey(key string) bool { return key != "." && fs.ValidPath(key) }

func (s *Store) invalid(key string) error {
	return fault.Input("%q is not the name of a file inside %s", key, s)
}

func (s *Store) failed(verb, key string, err error) error {
	if err == nil {
		return nil
	}
	if inPath, ok := err.(*fs.PathError); ok && inPath.Path == s.Name(key) { //nolint:errorlint // only a bare one merely repeats the name
		err = inPath.Err
	}
	for _, full := range []syscall.Errno{syscall.ENOSPC, syscall.EDQUOT} {
		if errors.Is(err, full) {
			return fmt.Errorf("%s %s: %w; free some space there, or use a larger volume", verb, s.Name(key), full)
		}
	}
	return fmt.Errorf("%s %s: %w", verb, s.Name(key), err)
}
