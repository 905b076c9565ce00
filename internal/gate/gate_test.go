package gate_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	v1 "github.com/linkfleet/linkfleet/api/v1"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/gate"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
)

func TestMain(m *testing.M) { testindex.Main(m) }

func serving(t *testing.T, dir string) gate.Options {
	t.Helper()
	opened, err := index.Open(t.Context(), dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = opened.Close() })
	return gate.Options{Index: opened, New: api.Local(testindex.Open(t, dir, router.Settings{}))}
}

func TestChangedMentionsAreListedWithoutTheirText(t *testing.T) {
	options := serving(t, testindex.Build(t, indexer.Options{KB: []string{testindex.ExamplePath("kb/people.jsonl")}}))
	options.Old = serving(t, testindex.Example(t, 2)).New
	line := `{"id":%q,"text":"🎉 Marie Curie was born in Warsaw.","mentions":[{"start":2,"end":13,"entity":"marie-curie"},{"start":26,"end":32,"entity":"warsaw"}]}`
	lines := append([]string{fmt.Sprintf(line, "d1")}, slices.Repeat([]string{fmt.Sprintf(line, strings.Repeat("<é", 200))}, 39)...)
	options.Documents = testindex.File(t, "golden.jsonl", lines...)[0]

	result, err := gate.Run(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	want := v1.ChangedMention{Document: "d1", Start: 26, End: 32, Old: "warsaw", Golden: "warsaw"}
	if result.OldF1 != "1.0000" || result.NewF1 != "0.6667" || result.Changed != 40 || result.Changes[0] != want || result.OwnNames.Value() < 0.95 {
		t.Errorf("got %+v", result)
	}
	if report, _ := json.Marshal(result); len(report) > 4096 || strings.Contains(string(report), "Warsaw") {
		t.Errorf("a Job cannot report %s", report)
	}

	options.Documents = testindex.File(t, "plain.jsonl", `{"text":"Warsaw"}`)[0]
	if _, err := gate.Run(t.Context(), options); !fault.IsInput(err) {
		t.Errorf("documents with no marks gave %v", err)
	}
}
