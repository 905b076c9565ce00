package index

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"path"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/hub"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/store"
)

const (
	concurrentFetches = 4
	bufferBytes       = 256 << 10
)

// Folder is where one build keeps its files, each with a checksum.
type Folder struct {
	Store *store.Store
	Name  string
}

// Key is the store's key of a file.
func (f Folder) Key(name string) string { return path.Join(f.Name, name) }

// Write stores a file atomically and describes it.
func (f Folder) Write(ctx context.Context, name string, write func(io.Writer) error) (File, error) {
	sum := newChecksum()
	err := f.Store.Write(ctx, f.Key(name), func(w io.Writer) error {
		buffered := bufio.NewWriterSize(io.MultiWriter(w, sum), bufferBytes)
		if err := write(buffered); err != nil {
			return err
		}
		return buffered.Flush()
	})
	return sum.file(name), err
}

// Copy is Write for content that is ready.
func (f Folder) Copy(ctx context.Context, name string, content io.Reader) (File, error) {
	return f.Write(ctx, name, func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	})
}

// Fetch verifies files, and returns a local folder that holds them under their
// names. Files in a bucket are downloaded to the cache; local ones stay in place.
func (f Folder) Fetch(ctx context.Context, files Files) (root string, err error) {
	fetch := f.read
	root, local := f.Store.LocalPath(f.Name)
	if !local {
		if root, err = hub.CacheDir(); err != nil {
			return "", err
		}
		root = filepath.Join(root, "indexes", files.Digest())
		cache, err := store.Open(ctx, root)
		if err != nil {
			return "", err
		}
		defer cache.Close()
		fetch = func(ctx context.Context, file File, bar io.Writer) error {
			if (Folder{Store: cache}).read(ctx, file, io.Discard) == nil {
				return nil
			}
			return cache.Write(ctx, file.Name, func(w io.Writer) error { return f.read(ctx, file, io.MultiWriter(w, bar)) })
		}
	}
	bar := progress.StartBytes(ctx, "Loading the index", files.Size())
	defer bar.Done()
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(concurrentFetches)
	for _, file := range files {
		group.Go(func() error { return fetch(ctx, file, bar) })
	}
	return root, group.Wait()
}

// read streams a file to w, and fails unless it is the file described.
func (f Folder) read(ctx context.Context, want File, w io.Writer) error {
	const remedy = "restore the index or build it again"
	key := f.Key(want.Name)
	r, err := f.Store.Read(ctx, key)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Input("%s is missing from %s; %s", key, f.Store, remedy)
	}
	if err != nil {
		return err
	}
	defer r.Close()
	sum := newChecksum()
	if _, err := io.CopyBuffer(io.MultiWriter(w, sum), io.LimitReader(r, want.Size+1), make([]byte, bufferBytes)); err != nil {
		return fmt.Errorf("reading %s in %s: %w", key, f.Store, err)
	}
	switch got := sum.file(want.Name); {
	case got.Size < want.Size:
		return fault.Input("%s in %s is cut short at %d of %d bytes; %s", key, f.Store, got.Size, want.Size, remedy)
	case got != want:
		return fault.Input("%s in %s is not the file that the index was built with: its SHA-256 differs; %s", key, f.Store, remedy)
	}
	return nil
}

// Remove deletes the files below one of the folder's folders, or below itself if that is "".
func (f Folder) Remove(ctx context.Context, folder string) error {
	keys, err := f.Store.List(ctx, f.Key(folder)+"/")
	if err != nil {
		return err
	}
	for _, key := range keys {
		if err := f.Store.Delete(ctx, key); err != nil {
			return err
		}
	}
	return nil
}

type checksum struct {
	hash hash.Hash
	size int64
}

func newChecksum() *checksum { return &checksum{hash: sha256.New()} }

func (c *checksum) Write(p []byte) (int, error) {
	c.size += int64(len(p))
	return c.hash.Write(p)
}

func (c *checksum) file(name string) File {
	return File{Name: name, Size: c.size, SHA256: hex.EncodeToString(c.hash.Sum(nil))}
}
