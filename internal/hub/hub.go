// Package hub downloads model files from Hugging Face, or from a mirror of it,
// into a cache that processes share.
package hub

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
)

var errChecksum = errors.New("wrong checksum")

// File names one file of a model repository. SHA256, in hex, is optional.
type File struct{ Repo, Revision, Name, SHA256 string }

// CacheDir returns $LINKFLEET_CACHE, or else a folder in the user's cache.
func CacheDir() (string, error) {
	if dir := os.Getenv("LINKFLEET_CACHE"); dir != "" {
		return dir, nil
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fault.Input("no cache folder: %w; set LINKFLEET_CACHE to one", err)
	}
	return filepath.Join(dir, "linkfleet"), nil
}

// Fetch returns the path of f in the cache, downloading it first if it is
// missing or damaged. It honours HF_ENDPOINT and HF_TOKEN.
func Fetch(ctx context.Context, f File) (string, error) {
	for _, part := range []string{f.Repo, f.Revision, f.Name} {
		if !fs.ValidPath(part) {
			return "", fault.Input("repository %q, revision %q and file %q do not name a file on a model hub", f.Repo, f.Revision, f.Name)
		}
	}
	cache, err := CacheDir()
	if err != nil {
		return "", err
	}
	target := filepath.Join(cache, "hub", f.Repo, f.Revision, f.Name)
	// The first look takes no lock, so that a read-only cache works.
	if f.verify(target) == nil {
		return target, nil
	}
	if err := f.fill(ctx, target); err != nil {
		return "", fmt.Errorf("download %s: %w", path.Join(f.Repo, f.Name), err)
	}
	return target, nil
}

// fill downloads f to target, unless another process does so first.
func (f File) fill(ctx context.Context, target string) error {
	if err := os.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return fmt.Errorf("%w; set LINKFLEET_CACHE to a folder that can be written", err)
	}
	hidden := filepath.Join(filepath.Dir(target), "."+filepath.Base(target))
	lock := flock.New(hidden + ".lock")
	defer lock.Close()
	locked, err := lock.TryLock()
	if err == nil && !locked {
		progress.Printf(ctx, "Waiting for another process to download %s", f.Name)
		_, err = lock.TryLockContext(ctx, 100*time.Millisecond)
	}
	if err != nil {
		return err
	}
	if f.verify(target) == nil {
		return nil
	}
	partial := hidden + ".partial"
	if err := download(ctx, f, partial); err != nil {
		return err
	}
	return os.Rename(partial, target)
}

// verify checks that the file at name exists and has f's checksum, if f has one.
func (f File) verify(name string) error {
	file, err := os.Open(name)
	if err != nil {
		return err
	}
	defer file.Close()
	if f.SHA256 == "" {
		return nil
	}
	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); !strings.EqualFold(got, f.SHA256) {
		return fmt.Errorf("%w: SHA-256 is %s, not %s; the hub or a proxy serves another file", errChecksum, got, f.SHA256)
	}
	return nil
}
