// Package fleettlstest makes folders of certificates for tests.
package fleettlstest

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/linkfleet/linkfleet/internal/fleettls"
)

// New returns the folder of a new fleet.
func New(t testing.TB) string {
	t.Helper()
	data, err := fleettls.Rotate(nil, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	return Write(t, t.TempDir(), data)
}

// Write puts a Secret's data in dir, and returns dir.
func Write(t testing.TB, dir string, data map[string][]byte) string {
	t.Helper()
	for name, content := range data {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}
