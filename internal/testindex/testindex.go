// Package testindex builds real indexes, with the real small model, for tests.
package testindex

import (
	"context"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"testing"

	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/router"
)

var (
	scratch string
	lock    sync.Mutex
	built   = map[int]string{}
)

// Main runs a package's tests, and removes the indexes that they shared.
func Main(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "linkfleet-test-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(scratch)
	m.Run()
}

// ExamplePath is the path of a file in the examples folder.
func ExamplePath(name string) string {
	_, here, _, _ := runtime.Caller(0)
	return filepath.Join(here, "..", "..", "..", "examples", name)
}

// Example returns an index of the example KB, which tests must not change. It needs Main.
func Example(t testing.TB, shards int) string {
	t.Helper()
	lock.Lock()
	defer lock.Unlock()
	if built[shards] == "" {
		dir := filepath.Join(scratch, strconv.Itoa(shards))
		options := indexer.Options{KB: []string{ExamplePath("kb")}, Model: model.Default, Shards: shards}
		if _, err := indexer.Build(context.Background(), dir, options); err != nil {
			t.Fatal(err)
		}
		built[shards] = dir
	}
	return built[shards]
}

// Build makes an index for one test. The model defaults to the small one.
func Build(t testing.TB, options indexer.Options) string {
	t.Helper()
	if options.Model == "" {
		options.Model = model.Default
	}
	dir := t.TempDir()
	if _, err := indexer.Build(t.Context(), dir, options); err != nil {
		t.Fatal(err)
	}
	return dir
}

// File writes lines to a temporary file, and returns its path in a list.
func File(t testing.TB, name string, lines ...string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(strings.Join(lines, "\n")+"\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{path}
}

// Open loads an index for one test.
func Open(t testing.TB, dir string, settings router.Settings) *router.Pipeline {
	t.Helper()
	pipeline, err := router.OpenEmbedded(t.Context(), dir, settings)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(pipeline.Close)
	return pipeline
}
