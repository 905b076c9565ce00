package kb

import (
	"math/rand/v2"
	"testing"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Coverage-guided fuzzing needs its own build of every library, so plain damage is tried on each run.
func TestDamagedFilesAreRefusedOrRead(t *testing.T) {
	for name, content := range map[string]string{
		"kb.json": wikidataDump, "kb.ttl": vocabulary, "kb.csv": forms[3].content, "kb.parquet": parquetFile(t), "kb.xlsx": workbook(t),
	} {
		random := rand.New(rand.NewPCG(1, 2))
		whole, _, _ := parse(t.Context(), name, content)
		for range 300 {
			damaged := []byte(content)
			for range 1 + random.IntN(3) {
				damaged[random.IntN(len(damaged))] = content[random.IntN(len(content))]
			}
			got, _, err := parse(t.Context(), name, string(damaged))
			// Only a workbook has checksums by which all damage can be told.
			if err != nil && !fault.IsInput(err) || err == nil && name == "kb.xlsx" && len(got) != len(whole) {
				t.Fatalf("%s gives %d entities and %v, for %q", name, len(got), err, damaged)
			}
		}
	}
}
