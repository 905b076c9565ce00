package gate_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/linkfleet/linkfleet/internal/gate"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/testindex"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// transplant copies an index with one file of another, and checksums that are right, as a faulty build would leave it.
func transplant(t *testing.T, into, from, file string) string {
	t.Helper()
	dir, name := t.TempDir(), index.ShardFolder(0)+file
	must(0, os.CopyFS(dir, os.DirFS(into)))
	host, donor := must(index.Open(t.Context(), dir)), must(index.Open(t.Context(), from))
	host.Files[slices.Index(host.Files, host.Files.Under(name)[0])] = donor.Files.Under(name)[0]
	must(0, os.WriteFile(filepath.Join(dir, host.Folder, name), must(os.ReadFile(filepath.Join(from, donor.Folder, name))), 0o600))
	must(0, os.WriteFile(filepath.Join(dir, index.ManifestName), must(json.Marshal(host.Manifest)), 0o600))
	return dir
}

func TestOwnNamesCatchVectorsThatAreOutOfStepWithTheirIDs(t *testing.T) {
	var lines, shifted []string
	words := strings.Fields("Harbour Violin Copper Meadow Falcon Lantern Glacier Orchard")
	for i := range 64 {
		label := words[i/8] + " " + words[i%8]
		lines = append(lines, fmt.Sprintf(`{"id":"%02d","label":%q}`, i, label))
		shifted = append(shifted, fmt.Sprintf(`{"id":"%02d","label":%q}`, (i+27)%64, label))
	}
	sound := testindex.Build(t, indexer.Options{KB: testindex.File(t, "kb.jsonl", lines...)})
	other := testindex.Build(t, indexer.Options{KB: testindex.File(t, "kb.jsonl", shifted...)})
	for name, dir := range map[string]string{
		"sound": sound, "entities": transplant(t, sound, other, index.EntityIndex), "names": transplant(t, sound, other, index.NameIndex),
	} {
		share := must(gate.Run(t.Context(), serving(t, dir))).OwnNames
		if t.Log(name, share); (share.Value() >= 0.7) != (dir == sound) {
			t.Errorf("%s: it links %s of its own names", name, share)
		}
	}
}
