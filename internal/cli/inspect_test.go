package cli

import (
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/store/storetest"
	"github.com/linkfleet/linkfleet/internal/testindex"
)

func filesIn(t *testing.T, dir string) (names []string) {
	t.Helper()
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, name)
		}
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return names
}

// put replaces a file, and so leaves alone any other link to it.
func put(t *testing.T, dir, name, content string) {
	t.Helper()
	path := filepath.Join(dir, name)
	_ = os.Remove(path)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

// exampleCopy returns the example index, as hard links that a test may remove.
func exampleCopy(t *testing.T) string {
	t.Helper()
	from, to := testindex.Example(t, 1), t.TempDir()
	for _, name := range filesIn(t, from) {
		if err := os.MkdirAll(filepath.Join(to, filepath.Dir(name)), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.Link(filepath.Join(from, name), filepath.Join(to, name)); err != nil {
			t.Fatal(err)
		}
	}
	return to
}

func TestVerifyNamesEveryDamagedFile(t *testing.T) {
	dir := exampleCopy(t)
	inspected, _, _ := run(t, "", "index", "inspect", "--index", dir)
	if s := decodeLines[summary](t, inspected)[0]; s.Shards != 1 || s.Names < s.Entities || s.Files != len(filesIn(t, dir))-1 {
		t.Errorf("inspect shows %s", inspected)
	}
	if stdout, stderr, status := run(t, "", "index", "verify", dir); status != 0 || stdout != inspected {
		t.Errorf("a sound index gives %d: %s%s", status, stdout, stderr)
	}
	put(t, dir, "linkfleet-a/"+index.AffixesFile, "")
	if err := os.Remove(filepath.Join(dir, "linkfleet-a", index.ShardFolder(0), index.NameIndex)); err != nil {
		t.Fatal(err)
	}
	_, stderr, status := run(t, "", "index", "verify", dir)
	if status != exitBadInput || !strings.Contains(stderr, "is cut short") || !strings.Contains(stderr, index.NameIndex+" is missing") {
		t.Errorf("a damaged index gives %d: %s", status, stderr)
	}
}

func TestDeleteRemovesOnlyWhatBuildsWrote(t *testing.T) {
	dir := exampleCopy(t)
	others := []string{"kb.csv", "linkfleet-a/model/notes.txt", "linkfleet-ab/work/plan.json", "linkfleet-b/notes.txt", "team/linkfleet-a/work/plan.json"}
	for _, name := range append([]string{".linkfleet-pending-1", "linkfleet-a/work/plan.json", "linkfleet-b/work/part-0.gob", "linkfleet-b/shards/3/names.faiss"}, others...) {
		put(t, dir, name, "x")
	}
	want := len(filesIn(t, dir)) - len(others) - 1 // A write that was killed left no file to count.
	stdout, stderr, _ := run(t, "", "index", "delete", dir)
	if left := filesIn(t, dir); !slices.Equal(left, others) || decodeLines[map[string]int](t, stdout)[0]["deleted"] != want {
		t.Errorf("left %q: %s%s", left, stdout, stderr)
	}

	foreign := t.TempDir()
	put(t, foreign, index.ManifestName, `{"name":"an app"}`)
	for _, location := range []string{foreign, filepath.Join(foreign, "absent"), storetest.Bucket(t)("absent")} {
		if stdout, stderr, status := run(t, "", "index", "delete", location); status != 0 || stdout != `{"deleted":0}`+"\n" {
			t.Errorf("%s: %d %s%s", location, status, stdout, stderr)
		}
	}
	if left := filesIn(t, foreign); len(left) != 1 {
		t.Errorf("left %q", left)
	}
}
