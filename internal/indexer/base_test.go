package indexer_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/testindex"
)

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// towns have names in two languages, so that they fill every table of the lexicon, and enough aliases for IVF.
func towns(from, to int) (lines []string) {
	for i := from; i < to; i++ {
		var aliases []string
		for j := range 100 {
			aliases = append(aliases, fmt.Sprintf(`"Ward %c%d %d"`, 'a'+j%26, i, j))
		}
		lines = append(lines, fmt.Sprintf(`{"id":"t%d","labels":{"en":"Lake Town%[1]d","fr":"Lac Town%[1]d"},"aliases":{"en":[%s]},"popularity":%[1]d}`,
			i, strings.Join(aliases, ",")))
	}
	return lines
}

// buildNoting also returns what the build told the user.
func buildNoting(t *testing.T, dir string, options indexer.Options) (*index.Manifest, string) {
	t.Helper()
	log := must(os.Create(filepath.Join(t.TempDir(), "log")))(t)
	defer log.Close()
	manifest := must(indexer.Build(progress.To(t.Context(), log), dir, options))(t)
	return manifest, string(must(os.ReadFile(log.Name()))(t))
}

func TestABuildOnABaseEqualsAFullOne(t *testing.T) {
	before := slices.Concat(towns(0, 130), []string{lima, oslo})
	base := testindex.Build(t, options(t, before...))
	for name, kb := range map[string][]string{
		"a dozen added, others changed and removed": slices.Concat(towns(3, 141), []string{quillon, strings.Replace(lima, "capital", "city", 1)}),
		// The same names give the same quantisers, so that their codes are kept too.
		"only popularity changed": slices.Concat(towns(0, 130), []string{lima, `{"popularity":5,"labels":{"en":"Oslo"},"id":"oslo"}`}),
	} {
		next := options(t, kb...)
		full := must(indexer.Build(t.Context(), t.TempDir(), next))(t)
		next.Base = base
		if built, notes := buildNoting(t, t.TempDir(), next); !cmp.Equal(full, built) || strings.Contains(notes, "without the base") {
			t.Errorf("%s: %s%s", name, notes, cmp.Diff(full, built))
		}
	}
}

func TestALargeBaseKeepsItsQuantisers(t *testing.T) {
	const large = 12_000
	before := []string{lima, oslo}
	for i := range large {
		before = append(before, fmt.Sprintf(`{"id":"n%d","labels":{"en":"%[1]d"}}`, i))
	}
	on := func(base string, kb ...string) (string, *index.Manifest) {
		dir, next := t.TempDir(), options(t, kb...)
		next.Base = base
		return dir, must(indexer.Build(t.Context(), dir, next))(t)
	}
	quantisers := func(m *index.Manifest) string { return m.Files.Under("quantizers/").Digest() }
	base, first := on("", before...)
	changed, second := on(base, append([]string{quillon, strings.Replace(lima, "capital", "city", 1)}, before[2:]...)...)
	if quantisers(second) != quantisers(first) {
		t.Error("a few changes gave new quantisers")
	}
	for text, want := range map[string]string{"Quillon Robotics hired ten people.": "quillon", "We flew to Oslo.": ""} {
		if got := firstLink(t, changed, text); got != want {
			t.Errorf("%q was linked to %q, want %q", text, got, want)
		}
	}
	if _, back := on(changed, before...); !cmp.Equal(first, back) {
		t.Errorf("undoing the changes did not give the first index: %s", cmp.Diff(first, back))
	}
	if _, shrunk := on(base, before[:large/3]...); quantisers(shrunk) == quantisers(first) {
		t.Error("a third of the KB kept the quantisers")
	}
}

func TestABaseOnlySparesWork(t *testing.T) {
	next := options(t, lima, quillon)
	full := must(indexer.Build(t.Context(), t.TempDir(), next))(t)
	edit := func(name string, change func(string) string) func(string) error {
		return func(base string) error {
			path := filepath.Join(base, name)
			return os.WriteFile(path, []byte(change(string(must(os.ReadFile(path))(t)))), 0o600)
		}
	}
	for note, spoil := range map[string]func(base string) error{
		"is not an index": os.RemoveAll,
		"cut short":       edit("linkfleet-a/runs/0.run", func(run string) string { return run[1:] }),
		"another model": edit(index.ManifestName, func(manifest string) string {
			return strings.Replace(manifest, "encoder/encoder.json", "encoder/other.json", 1)
		}),
	} {
		next.Base = testindex.Build(t, options(t, lima, oslo))
		if err := spoil(next.Base); err != nil {
			t.Fatal(err)
		}
		if built, notes := buildNoting(t, t.TempDir(), next); built.Digest() != full.Digest() || !strings.Contains(notes, note) {
			t.Errorf("%s: the index differs from a full build's, or the notes are %q", note, notes)
		}
	}
}

func TestAnIndexOutlivesItsBase(t *testing.T) {
	next := options(t, lima, quillon)
	next.Base = testindex.Build(t, options(t, lima, oslo))
	dir := testindex.Build(t, next)
	if err := os.RemoveAll(next.Base); err != nil {
		t.Fatal(err)
	}
	for text, want := range map[string]string{"Quillon Robotics hired ten people.": "quillon", "We flew to Lima.": "lima", "We flew to Oslo.": ""} {
		if got := firstLink(t, dir, text); got != want {
			t.Errorf("%q was linked to %q, want %q", text, got, want)
		}
	}
}

func TestAnEncodeStepTouchesOnlyItsOwnPart(t *testing.T) {
	dir, kb := t.TempDir(), options(t, towns(0, 12)...)
	kb.Shards = 2
	out := must(store.Open(t.Context(), dir))(t)
	must(indexer.Prepare(t.Context(), out, kb))(t)
	file := func(name string) string { return filepath.Join(dir, "linkfleet-a", name) }
	// Each step runs with the other's entities out of its reach.
	encodeAlone := func(shard int) {
		other, aside := file(fmt.Sprint("work/part-", 1-shard)), filepath.Join(dir, "aside")
		if err := os.Rename(other, aside); err != nil {
			t.Fatal(err)
		}
		if err := indexer.Encode(t.Context(), out, shard, false); err != nil {
			t.Fatal(err)
		}
		if err := os.Rename(aside, other); err != nil {
			t.Fatal(err)
		}
	}
	encodeAlone(0)
	table := file(index.ShardFolder(0) + index.EntityTable)
	first := must(os.Stat(table))(t)

	// A step that is killed leaves some of its files, and no report.
	encodeAlone(1)
	for _, name := range []string{"work/shard-1.json", index.ShardFolder(1) + index.NameIndex} {
		if err := os.Remove(file(name)); err != nil {
			t.Fatal(err)
		}
	}
	if _, err := indexer.Finalize(t.Context(), out); err == nil || !strings.Contains(err.Error(), "--shard 1") {
		t.Errorf("finalising too early: error %v", err)
	}
	encodeAlone(1)
	manifest := must(indexer.Finalize(t.Context(), out))(t)
	if !os.SameFile(first, must(os.Stat(table))(t)) || manifest.Shards[0].Entities+manifest.Shards[1].Entities != 12 {
		t.Errorf("shard 0 was written again, or the shards overlap: %+v", manifest.Shards)
	}
	if manifest.Digest() != must(indexer.Build(t.Context(), t.TempDir(), kb))(t).Digest() {
		t.Error("the index differs from one built without a break")
	}
}
