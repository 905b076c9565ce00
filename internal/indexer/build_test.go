package indexer_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
)

const (
	lima    = `{"id":"lima","labels":{"en":"Lima"},"descriptions":{"en":"capital of Peru"}}`
	oslo    = `{"id":"oslo","labels":{"en":"Oslo"}}`
	quillon = `{"id":"quillon","labels":{"en":"Quillon Robotics"},"descriptions":{"en":"a drone maker in Tartu"}}`
)

func options(t *testing.T, entities ...string) indexer.Options {
	t.Helper()
	return indexer.Options{KB: testindex.File(t, "kb.jsonl", entities...), Model: model.Default}
}

// listing has the name and size of each file below dir.
func listing(t *testing.T, dir string) map[string]int64 {
	t.Helper()
	sizes := map[string]int64{}
	if err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		sizes[name] = info.Size()
		return err
	}); err != nil {
		t.Fatal(err)
	}
	return sizes
}

func firstLink(t *testing.T, dir, text string) string {
	t.Helper()
	linked, err := testindex.Open(t, dir, router.Settings{}).Link(t.Context(), router.Document{Text: text}, router.Options{})
	if err != nil {
		t.Fatal(err)
	}
	if len(linked.Mentions) == 0 {
		return ""
	}
	return *linked.Mentions[0].Entity
}

func TestFailedBuildsExplainAndLeaveTheEarlierIndex(t *testing.T) {
	dir := testindex.Build(t, options(t, lima))
	before := listing(t, dir)
	for want, bad := range map[string]indexer.Options{
		`kb.jsonl:3: duplicate id "oslo", first used at `: options(t, oslo, lima, oslo),
		"kb.jsonl:2":                      options(t, oslo, `{"id":"x",`),
		"is empty":                        options(t),
		"absent.jsonl":                    {KB: []string{filepath.Join(dir, "absent.jsonl")}, Model: model.Default},
		"neither a preset":                {KB: options(t, oslo).KB, Model: "smal"},
		"cannot have 999 shards; choose ": {KB: options(t, oslo).KB, Shards: 999},
	} {
		if _, err := indexer.Build(t.Context(), dir, bad); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}

	// Interrupt a build once it has begun to write.
	ctx, interrupt := context.WithCancel(t.Context())
	go func() {
		for _, err := os.Stat(filepath.Join(dir, "linkfleet-b", "work")); err != nil && ctx.Err() == nil; _, err = os.Stat(filepath.Join(dir, "linkfleet-b", "work")) {
			time.Sleep(time.Millisecond)
		}
		interrupt()
	}()
	if _, err := indexer.Build(ctx, dir, options(t, oslo)); !errors.Is(err, context.Canceled) {
		t.Errorf("an interrupted build returned %v", err)
	}
	if diff := cmp.Diff(before, listing(t, dir)); diff != "" || firstLink(t, dir, "We flew to Lima.") != "lima" {
		t.Errorf("the earlier index changed: %s", diff)
	}
}

func TestStepsCanBeRepeatedAndReplaceOnlyTheirOwnFiles(t *testing.T) {
	dir := testindex.Build(t, options(t, lima, oslo))
	if got := firstLink(t, dir, "Quillon Robotics hired ten people."); got != "" {
		t.Errorf("a name that the KB lacks was linked to %s", got)
	}
	if err := os.WriteFile(filepath.Join(dir, "notes.txt"), []byte("mine"), 0o600); err != nil {
		t.Fatal(err)
	}
	out, err := store.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	next := options(t, lima, quillon)
	next.Shards = 3 // One at least is empty.
	full, err := indexer.Build(t.Context(), t.TempDir(), next)
	if err != nil {
		t.Fatal(err)
	}
	next.Base = dir
	if _, err := indexer.Prepare(t.Context(), out, next); err != nil {
		t.Fatal(err)
	}
	if _, err := indexer.Finalize(t.Context(), out); err == nil || !strings.Contains(err.Error(), "shard 0") {
		t.Errorf("finalising too early: error %v", err)
	}
	for _, shard := range []int{2, 0, 1, 0} {
		if err := indexer.Encode(t.Context(), out, shard, false); err != nil {
			t.Fatal(err)
		}
	}
	if firstLink(t, dir, "We flew to Oslo.") != "oslo" {
		t.Error("an unfinished build displaced the index")
	}
	for range 2 {
		manifest, err := indexer.Finalize(t.Context(), out)
		if err != nil || manifest.Digest() != full.Digest() {
			t.Fatalf("error %v, or a build on a base differs from a full one", err)
		}
	}
	if files := listing(t, dir); len(files) != len(full.Files)+2 || files["notes.txt"] != 4 {
		t.Errorf("files = %v, want the index's, its manifest and the user's", files)
	}
	if got := firstLink(t, dir, "Quillon Robotics hired ten people."); got != "quillon" {
		t.Errorf("the new entity was linked to %q", got)
	}
}

func TestTheMemoryOfABuildFollowsDistinctNamesAndShards(t *testing.T) {
	need := func(shards int, entities ...string) int64 {
		kb := options(t, entities...)
		kb.Shards = shards
		plan := must(indexer.Prepare(t.Context(), must(store.Open(t.Context(), t.TempDir()))(t), kb))(t)
		return plan.BuildMemoryBytes - plan.Files.EncoderMemoryBytes()
	}
	const different, alike = `{"id":"a","labels":{"en":"Oslo","lt":"Osla","ga":"Oslu"}}`, `{"id":"a","labels":{"en":"Oslo","lt":"Oslo","ga":"Oslo"}}`
	if whole, halved, repeated := need(1, different), need(2, different), need(1, alike); halved != whole/2 || repeated <= 0 || repeated >= whole {
		t.Errorf("%d bytes for three names, %d in two shards, and %d for one name in three languages", whole, halved, repeated)
	}
}

func TestAForeignManifestIsNotOverwritten(t *testing.T) {
	dir := filepath.Dir(testindex.File(t, index.ManifestName, `{"name":"my web app"}`)[0])
	if _, err := indexer.Build(t.Context(), dir, options(t, lima)); !fault.IsInput(err) || len(listing(t, dir)) != 1 {
		t.Errorf("error %v, files %v", err, listing(t, dir))
	}
}

func TestDamagedIndexesAreRefused(t *testing.T) {
	dir := testindex.Build(t, options(t, lima))
	for _, test := range []struct {
		file, want string
		damage     func([]byte) []byte
	}{
		{"linkfleet-a/shards/0/names.faiss", "cut short", func(b []byte) []byte { return b[:len(b)-1] }},
		{"linkfleet-a/lexicon/postings.bin", "SHA-256 differs", func(b []byte) []byte { return append([]byte{1}, b[1:]...) }},
		{"linkfleet-a/model/model.json", "not the file that the index was built with", func(b []byte) []byte { return append([]byte(" "), b...) }},
		{index.ManifestName, "upgrade linkfleet", func([]byte) []byte { return []byte(`{"formatVersion":99}`) }},
		{index.ManifestName, "damaged", func(b []byte) []byte { return []byte(strings.Replace(string(b), `"lexicon/`, `"../`, 1)) }},
	} {
		path := filepath.Join(dir, test.file)
		intact, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, test.damage(intact), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := router.OpenEmbedded(t.Context(), dir, router.Settings{}); !fault.IsInput(err) ||
			!strings.Contains(err.Error(), test.file) || !strings.Contains(err.Error(), test.want) {
			t.Errorf("%s: error %v, want %q", test.file, err, test.want)
		}
		if err := os.WriteFile(path, intact, 0o600); err != nil {
			t.Fatal(err)
		}
	}
}
