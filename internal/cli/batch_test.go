package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/batch"
	"github.com/linkfleet/linkfleet/internal/sizing"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
)

func TestBatchPartsShareACorpusWhetherEmbeddedOrThroughARouter(t *testing.T) {
	input, output, index := t.TempDir(), t.TempDir(), testindex.Example(t, 1)
	for name, content := range map[string]string{
		"README.md": "Paris",
		"a.jsonl":   `{"id":"a","text":"We love Lisbon."}` + "\n" + `{"text":"Nairobi is far."}`,
		"b.csv":     "id,text\r\nb,\"We love\nLisbon.\"\r\n",
	} {
		if err := os.WriteFile(filepath.Join(input, name), []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	_, target := startServer(t, "serve", "--index", index)
	for _, test := range []struct {
		part, linker string
		linked       int
	}{{"0", "--index=" + index, 2}, {"1", "--router=" + target, 1}, {"0", "--index=never opened", 0}} {
		stdout, stderr, status := run(t, "", "batch", "--input", input, "--output", output, "--chunk=1", "--parts=2", "--part", test.part, test.linker)
		if status != 0 || decodeLines[batch.Summary](t, stdout)[0].Linked != test.linked {
			t.Fatalf("%+v: status %d: %s%s", test, status, stdout, stderr)
		}
	}
	type line struct {
		router.Linked
		File, Revision string
	}
	var got []string
	chunks, _ := filepath.Glob(filepath.Join(output, "chunk-*"))
	for _, chunk := range chunks {
		content, _ := os.ReadFile(chunk)
		for _, l := range decodeLines[line](t, string(content)) {
			if len(l.Mentions) == 1 && l.Revision != "" {
				got = append(got, l.ID+l.File+" "+*l.Mentions[0].Entity)
			}
		}
	}
	if diff := cmp.Diff([]string{"a lisbon", "a.jsonl nairobi", "b lisbon"}, got); diff != "" {
		t.Error(diff)
	}
	_, stderr, status := run(t, "", "batch", "--input", input, "--output", input+"/links", "--index", index)
	if status != exitBadInput || !strings.Contains(stderr, "inside the input") {
		t.Errorf("status %d: %s", status, stderr)
	}
}

func TestPlanMarksItsEstimates(t *testing.T) {
	args := []string{"plan", "--index", testindex.Example(t, 1), "--gpu=L4", "--load=70000", "--encoder-speed=20000"}
	stdout, stderr, status := run(t, "", args...)
	if status != 0 || decodeLines[sizing.Plan](t, stdout)[0].Cards != 5+2 {
		t.Errorf("status %d: %s%s", status, stdout, stderr)
	}
	if stdout, _, _ := run(t, "", append(args, "--format=pretty")...); !strings.Contains(stdout, "20,000 (measured)") || !strings.Contains(stdout, ",000 (estimate)") {
		t.Error(stdout)
	}
}
