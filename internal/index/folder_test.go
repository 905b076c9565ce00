package index

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/store/storetest"
)

func TestOnlyWholeFilesLeaveABucketOrTheCache(t *testing.T) {
	bucket, err := store.Open(t.Context(), storetest.Bucket(t)("index"))
	if err != nil {
		t.Fatal(err)
	}
	defer bucket.Close()
	folder := Folder{bucket, "build"}
	put := func(content string) Files {
		file, err := folder.Copy(t.Context(), "vectors", strings.NewReader(content))
		if err != nil {
			t.Fatal(err)
		}
		return Files{file}
	}
	files := put("intact")
	t.Setenv("LINKFLEET_CACHE", t.TempDir())
	for content, want := range map[string]string{"int": "cut short", "intacT": "SHA-256", "intact!": "SHA-256"} {
		put(content)
		root, err := folder.Fetch(t.Context(), files)
		if left, _ := os.ReadDir(root); !fault.IsInput(err) || !strings.Contains(err.Error(), "build/vectors") || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("%q gave %v, and left %v", content, err, left)
		}
	}
	put("intact")
	for range 2 { // The second time, the cached copy is damaged.
		root, err := folder.Fetch(t.Context(), files)
		if content, _ := os.ReadFile(filepath.Join(root, "vectors")); err != nil || string(content) != "intact" {
			t.Fatalf("fetched %q, %v", content, err)
		}
		if err := os.WriteFile(filepath.Join(root, "vectors"), []byte("rotten"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
