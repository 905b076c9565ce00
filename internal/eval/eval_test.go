package eval

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/candidates"
)

func TestMain(m *testing.M) { testindex.Main(m) }

func TestFiguresByLanguageAndSource(t *testing.T) {
	pipeline := testindex.Open(t, testindex.Example(t, 1), router.Settings{Sources: candidates.Name})
	documents := testindex.File(t, "gold.jsonl",
		`{"lang":"en","text":"We flew from Lisbon to Paris.","mentions":[{"start":23,"end":28,"entity":"paris-texas"},{"start":13,"end":19,"entity":"lisbon"}]}`,
		`{"lang":"en","text":"We flew to Nairobi. <script>","mentions":[{"start":11,"end":18,"entity":null}]}`)
	names := testindex.File(t, "xx.tsv", "Madrid\tmadrid", "", "Zzyzx\tberlin\tanother column")
	got, err := Run(t.Context(), pipeline, Options{Files: append(documents, names...), K: 5})
	if err != nil {
		t.Fatal(err)
	}
	linking := &Linking{Precision: 33.3, Recall: 50, F1: 40, BagF1: 40}
	want := []Row{
		{"en", 2, 50, 100, 100, 100, linking, map[string]SourceRow{"name": {100, 100, 100}}, nil},
		{"xx", 2, 50, 50, 50, 50, nil, map[string]SourceRow{"name": {50, 50, 50}}, nil},
		{"mean", 4, 50, 75, 75, 75, linking, map[string]SourceRow{"name": {75, 75, 75}}, nil},
	}
	if diff := cmp.Diff(want, got.Rows, cmpopts.IgnoreFields(Row{}, "Errors", "Linking.CalibrationError"),
		cmp.Transformer("float", func(p Percent) float64 { return float64(p) }), cmpopts.EquateApprox(0, 0.1)); diff != "" {
		t.Error(diff)
	}

	var page strings.Builder
	if err := got.WriteHTML(&page); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"Lisbon to <mark>Paris</mark>.", "wanted <bdi>paris-texas</bdi>", "<mark>Nairobi</mark>. &lt;script&gt;", "<polyline points=\"50.0,"} {
		if !strings.Contains(page.String(), want) {
			t.Errorf("the report lacks %q:\n%s", want, &page)
		}
	}
}

func TestELEVANTsFiles(t *testing.T) {
	pipeline := testindex.Open(t, testindex.Example(t, 1), router.Settings{Sources: candidates.Name})
	benchmark := testindex.File(t, "benchmark.jsonl",
		`{"id":0,"text":"🎉 We flew from Lisbon to Madrid and then to Nairobi.","evaluation_span":[0,31],`+
			`"labels":[{"span":[15,21],"entity_id":"lisbon"},{"span":[25,31],"entity_id":"madrid","optional":true}]}`,
		`{"id":1,"text":"","labels":[]}`)
	report, err := Run(t.Context(), pipeline, Options{Files: benchmark, K: 5})
	if err != nil {
		t.Fatal(err)
	}
	if row := report.Rows[0]; row.Mentions != 1 || row.Linking.F1 != 100 {
		t.Errorf("an optional label or the unlabelled part counted: %+v, %+v", row, row.Linking)
	}
	const want = `{"predictions":[{"entity_reference":"lisbon","start_char":15,"end_char":21},{"entity_reference":"madrid","start_char":25,"end_char":31},` +
		`{"entity_reference":"nairobi","start_char":44,"end_char":51}]}` + "\n" + `{"predictions":[]}` + "\n"
	var got strings.Builder
	if err := report.WriteELEVANT(&got); err != nil || got.String() != want {
		t.Errorf("error %v in %s", err, &got)
	}
}

func TestCalibrationError(t *testing.T) {
	d := corpus.Document{Document: router.Document{Mentions: []router.GivenMention{{Start: 0, End: 1}}}, Entities: []string{"a"}}
	link := func(entity string, score float64) router.Link {
		return router.Link{End: 1, Entity: &entity, Score: score}
	}
	var s Sweep
	s.Add(d, []router.Link{link("a", 0.9), link("b", 0.9), link("a", 0.5), link("b", 0.5), link("b", 0.01)})
	if got := s.calibrationError().String(); got != "20.0" {
		t.Errorf("got %s, want 20.0: two links are 40 points off and two are right", got)
	}
}
