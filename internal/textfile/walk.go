// Package textfile is the one place that opens users' files. It finds them in
// folders and buckets, decompresses them and hands them over as UTF-8.
package textfile

import (
	"archive/tar"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/store"
)

// Walk calls visit with the decoded text of each file at locations. A location
// is a file or a folder, local or in a bucket. Folders are read at any depth, in
// sorted order, without the files and folders whose names start with a dot.
// A tar file is read like a folder. Nothing is visited unless every location exists.
func Walk(ctx context.Context, locations []string, visit func(name string, r io.Reader) error) error {
	stores, keys := make([]*store.Store, len(locations)), make([][]string, len(locations))
	for i, location := range locations {
		s, err := store.Open(ctx, location)
		if err != nil {
			return err
		}
		defer s.Close()
		stores[i] = s
		if keys[i], err = find(ctx, s); err != nil {
			return explain(s.String(), err)
		}
	}
	for i, s := range stores {
		for _, key := range keys[i] {
			if err := read(ctx, s, key, visit); err != nil {
				return err
			}
		}
	}
	return nil
}

// find returns the keys of the files in s. The empty key is s itself.
func find(ctx context.Context, s *store.Store) ([]string, error) {
	if root, ok := s.LocalPath(""); ok {
		return findLocal(root, "")
	}
	listed, listErr := s.List(ctx, "")
	if len(listed) == 0 {
		// Permission to read one object need not include listing.
		object, err := s.Read(ctx, "")
		if err != nil && listErr != nil {
			return nil, listErr
		}
		if err != nil {
			return nil, err
		}
		return []string{""}, object.Close()
	}
	var keys []string
	for _, key := range listed {
		if !hidden(key) {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

// findLocal follows symbolic links, unlike a store's listing: users link data
// into place, and Kubernetes mounts every file of a ConfigMap as a link.
func findLocal(root, key string) ([]string, error) {
	info, err := os.Stat(filepath.Join(root, key))
	if err != nil {
		return nil, err
	}
	if !info.IsDir() {
		return []string{key}, nil
	}
	entries, err := os.ReadDir(filepath.Join(root, key))
	if err != nil {
		return nil, err
	}
	var keys []string
	for _, entry := range entries {
		if hidden(entry.Name()) {
			continue
		}
		inner, err := findLocal(root, path.Join(key, entry.Name()))
		if err != nil {
			return nil, err
		}
		keys = append(keys, inner...)
	}
	return keys, nil
}

func hidden(key string) bool { return strings.Contains("/"+key, "/.") || key == "lost+found" }

func read(ctx context.Context, s *store.Store, key string, visit func(string, io.Reader) error) error {
	name := s.Name(key)
	file, err := s.Read(ctx, key)
	if err != nil {
		return explain(name, err)
	}
	defer file.Close()
	ctx, stop := context.WithCancel(ctx) // Decompression may run ahead.
	defer stop()
	text, err := decode(ctx, name, cancellable{ctx, file})
	switch {
	case err != nil:
		return err
	case Ext(name) == ".tar":
		return readMembers(ctx, name, tar.NewReader(text), visit)
	}
	return visit(name, text)
}

// readMembers reads a tar file, the form of Wikimedia Enterprise's snapshots, as a folder.
func readMembers(ctx context.Context, name string, members *tar.Reader, visit func(string, io.Reader) error) error {
	for {
		header, err := members.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil && header.Typeflag == tar.TypeReg && !hidden(path.Clean(header.Name)) {
			member := name + "/" + path.Clean(header.Name)
			var text io.Reader
			if text, err = decode(ctx, member, members); err == nil {
				err = visit(member, text)
			}
		}
		if !fault.IsInput(err) && (errors.Is(err, tar.ErrHeader) || errors.Is(err, io.ErrUnexpectedEOF)) {
			return fault.Input("%s cannot be unpacked (%w); it is cut short, damaged, or not a tar file", name, err)
		}
		if err != nil {
			return err
		}
	}
}

type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
}

// explain marks the failures to open a file that are the user's to fix.
func explain(name string, err error) error {
	inPath, local := errors.AsType[*fs.PathError](err)
	switch {
	case local && !errors.Is(err, syscall.EIO):
		return fault.Input("%s: %w", inPath.Path, inPath.Err)
	case errors.Is(err, fs.ErrPermission):
		return fault.Input("%w", err)
	case errors.Is(err, fs.ErrNotExist):
		return fault.Input("%s: no such file or folder: %w", name, fs.ErrNotExist)
	default:
		return err
	}
}
