package store

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"time"
)

const (
	// A write in progress is a file with this prefix in the root, which keeps
	// it on the file system of its target and easy to find after a crash.
	pendingPrefix = ".linkfleet-pending-"
	abandonedAge  = 24 * time.Hour
)

// folder does not use gocloud's fileblob, which neither syncs what it writes
// nor leaves file names alone.
type folder struct {
	root string
	tree sync.Mutex // keeps delete from pruning a folder that write has just made
}

func openFolder(root string) *Store {
	root = filepath.Clean(root)
	return &Store{name: root, backend: &folder{root: root}}
}

func (f *folder) path(key string) string { return filepath.Join(f.root, key) }

func (f *folder) close() error { return nil }

func (f *folder) read(_ context.Context, key string) (io.ReadCloser, error) {
	file, err := os.Open(f.path(key))
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (f *folder) write(_ context.Context, key string, fill func(io.Writer) error) error {
	if err := os.MkdirAll(f.root, 0o755); err != nil {
		return err
	}
	_ = f.removePending(abandonedAge) // It only reclaims space.
	pending, err := os.CreateTemp(f.root, pendingPrefix)
	if err != nil {
		return err
	}
	defer os.Remove(pending.Name())
	defer pending.Close()
	if err := fill(pending); err != nil {
		return err
	}
	// Volumes that have no modes, such as SMB shares, refuse this and work anyway.
	_ = pending.Chmod(0o644)
	if err := errors.Join(pending.Sync(), pending.Close()); err != nil {
		return err
	}
	return f.publish(pending.Name(), key)
}

// publish renames a finished file to key and makes the new name durable.
func (f *folder) publish(pending, key string) error {
	f.tree.Lock()
	defer f.tree.Unlock()
	if err := os.MkdirAll(f.path(path.Dir(key)), 0o755); err != nil {
		return err
	}
	if err := os.Rename(pending, f.path(key)); err != nil {
		return err
	}
	for key != "." {
		key = path.Dir(key)
		dir, err := os.Open(f.path(key))
		if err != nil {
			return err
		}
		// EINVAL is how a file system says that it does not sync folders.
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil && !errors.Is(err, syscall.EINVAL) {
			return err
		}
	}
	return nil
}

// removePending reclaims the space of writes that were killed.
func (f *folder) removePending(age time.Duration) error {
	names, failures := fs.Glob(os.DirFS(f.root), pendingPrefix+"*")
	for _, name := range names {
		if info, err := os.Stat(f.path(name)); err == nil && (age == 0 || time.Since(info.ModTime()) > age) {
			failures = errors.Join(failures, os.Remove(f.path(name)))
		}
	}
	return failures
}

func (f *folder) list(ctx context.Context, prefix string) ([]string, error) {
	var keys []string
	err := fs.WalkDir(os.DirFS(f.root), path.Dir(prefix), func(key string, entry fs.DirEntry, err error) error {
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case key == "lost+found": // at the root of a volume, and for root's eyes only
			return fs.SkipDir
		case !entry.IsDir() && strings.HasPrefix(key, prefix) && !strings.HasPrefix(entry.Name(), pendingPrefix):
			keys = append(keys, key)
		}
		return ctx.Err()
	})
	return keys, err
}

func (f *folder) delete(_ context.Context, key string) error {
	if err := os.Remove(f.path(key)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	f.tree.Lock()
	defer f.tree.Unlock()
	// Rmdir refuses a folder that holds anything, and a link to a folder.
	for dir := path.Dir(key); dir != "." && syscall.Rmdir(f.path(dir)) == nil; {
		dir = path.Dir(dir)
	}
	return nil
}
