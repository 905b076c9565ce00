package bela_test

import (
	"bytes"
	"cmp"
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/linkfleet/linkfleet/internal/bela"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/indexer"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/testindex"
	"github.com/linkfleet/linkfleet/internal/transformer"
	"github.com/linkfleet/linkfleet/router"
	"github.com/linkfleet/linkfleet/router/api"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// fixtures is a folder that hack/reference/bela.py wrote.
var fixtures = cmp.Or(os.Getenv("LINKFLEET_TEST_BELA_FIXTURES"), "testdata")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func importModel(t *testing.T, options bela.ImportOptions) (dir string, err error) {
	t.Helper()
	dir = t.TempDir()
	to, err := store.Open(t.Context(), dir)
	check(t, err)
	defer to.Close()
	return dir, bela.Import(t.Context(), to, options)
}

func importOptions(t *testing.T, precision string) indexer.ImportOptions {
	t.Helper()
	dir, err := importModel(t, bela.ImportOptions{Checkpoint: fixtures + "/model.ckpt", Tokenizer: fixtures + "/tokenizer.model", Precision: precision})
	check(t, err)
	return indexer.ImportOptions{Options: indexer.Options{Model: dir, Shards: 3}, Embeddings: fixtures + "/embeddings.pt", IDs: fixtures + "/index.txt"}
}

func open(t *testing.T, options indexer.ImportOptions) *router.Pipeline {
	t.Helper()
	dir := t.TempDir()
	_, err := indexer.Import(t.Context(), dir, options)
	check(t, err)
	return testindex.Open(t, dir, router.Settings{})
}

// span is one of BELA's outputs: md scores the mention, and el the link.
type span struct {
	Start, End int
	Entity     string
	MD, EL     float64
}

type output struct {
	Text  string
	Spans []span
}

// examine returns every span before rejection and overlaps, as the released code does.
func examine(t *testing.T, p *router.Pipeline, text string) (spans []span) {
	t.Helper()
	var lock sync.Mutex
	ruler := router.NewRuler(text, router.CodePoints)
	_, err := p.Examine(t.Context(), router.Document{Text: text}, router.Options{}, func(_ int, m *candidates.Mention) {
		lock.Lock()
		defer lock.Unlock()
		best := m.Candidates[0]
		spans = append(spans, span{ruler.Offset(int(m.GetStart())), ruler.Offset(int(m.GetEnd())), best.Entity, float64(m.GetProbability()), float64(best.Score)})
	})
	check(t, err)
	slices.SortFunc(spans, func(a, b span) int { return cmp.Or(a.Start-b.Start, a.End-b.End) })
	return spans
}

func wantOutputs(t *testing.T, p *router.Pipeline, outputs []output, mdTolerance, elTolerance float64) {
	t.Helper()
	var worst float64
	for _, want := range outputs {
		if got := examine(t, p, want.Text); !slices.EqualFunc(got, want.Spans, func(a, b span) bool {
			md, el := math.Abs(a.MD-b.MD), math.Abs(a.EL-b.EL)
			worst = max(worst, md, el)
			return a.Start == b.Start && a.End == b.End && a.Entity == b.Entity && md < mdTolerance && el < elTolerance
		}) || len(got) == 0 {
			t.Errorf("%q gives\n%v, want\n%v", want.Text, got, want.Spans)
		}
	}
	t.Logf("the largest difference is %.1e", worst)
}

func expected(t *testing.T) (outputs []output) {
	t.Helper()
	lines, err := os.ReadFile(fixtures + "/expected.jsonl")
	check(t, err)
	for line := range bytes.Lines(lines) {
		outputs = append(outputs, output{})
		check(t, json.Unmarshal(line, &outputs[len(outputs)-1]))
	}
	return outputs
}

func TestMatchesPyTorch(t *testing.T) {
	wantOutputs(t, open(t, importOptions(t, transformer.Float32)), expected(t), 1e-4, 1e-4)
	if _, err := os.Stat("executed"); err == nil {
		t.Error("the command in the checkpoint's pickle was run")
	}
}

func TestPublishedOutputs(t *testing.T) {
	released := os.Getenv("LINKFLEET_TEST_BELA")
	if released == "" {
		t.Skip("set LINKFLEET_TEST_BELA to a folder with model_wiki.ckpt, embeddings.pt and index.txt")
	}
	dir, err := importModel(t, bela.ImportOptions{Checkpoint: released + "/model_wiki.ckpt", Precision: transformer.Float32})
	check(t, err)
	p := open(t, indexer.ImportOptions{Options: indexer.Options{Model: dir}, Embeddings: released + "/embeddings.pt", IDs: released + "/index.txt", Exact: true})
	// These figures are from the README of PyThaiNLP's MultiEL. Its link scores carry the error of a float16 search.
	const ceo, apple = "Q484876", "Q312"
	wantOutputs(t, p, []output{
		{"Jobs was CEO of Apple", []span{{9, 12, ceo, 0.24853, 0.48497}, {16, 21, apple, 0.70431, 0.95045}}},
		{"Jobs war der CEO von Apple", []span{{13, 16, ceo, 0.46443, 0.69507}, {21, 26, apple, 0.79751, 0.96269}}},
		{"ジョブズ氏はアップルのCEOだった", []span{{6, 11, apple, 0.82063, 0.93980}, {6, 14, apple, 0.29379, 0.02396}, {11, 14, ceo, 0.27034, 0.42193}}},
		{"जॉब्स एप्पल के सीईओ थे", []span{{6, 11, apple, 0.54198, 0.89743}, {15, 19, ceo, 0.20519, 0.35410}}},
		{"จ๊อบเคยเป็นซีอีโอบริษัทแอปเปิล", []span{{11, 17, ceo, 0.30302, 0.71425}, {23, 30, apple, 0.63995, 0.86570}}},
	}, 1e-3, 1e-2)
}

func TestLongAndEmptyTextsAreLinkedWithoutOverlaps(t *testing.T) {
	p := open(t, importOptions(t, transformer.Int8))
	long := strings.Repeat("Oslo is cold. ", 300)
	linked, err := api.Local(p).Link(t.Context(), []router.Document{{ID: "same", Text: long}, {ID: "same"}}, router.Options{Threshold: new(0.0)})
	check(t, err)
	end := 0
	for _, link := range linked.Documents[0].Mentions {
		if link.Start < end || link.Start == link.End {
			t.Fatalf("%+v is empty, or starts before %d", link, end)
		}
		end = link.End
	}
	if end < len(long)-20 || len(linked.Documents[1].Mentions) > 0 {
		t.Errorf("the links end at %d of %d, and the empty text has %v", end, len(long), linked.Documents[1].Mentions)
	}
}

func TestAKnowledgeBaseAddsLabelsAndNames(t *testing.T) {
	options := importOptions(t, transformer.Float32)
	options.KB = testindex.File(t, "kb.csv", "id,label", "Q7,Oslo", "Q9999,Oslo")
	listings, err := open(t, options).Candidates(t.Context(), []string{"Oslo", ""}, router.NameOptions{K: 200})
	check(t, err)
	named := slices.DeleteFunc(listings[0].Candidates, func(c router.Candidate) bool { return !slices.Contains(c.Sources, "name") })
	if len(named) != 1 || named[0].Entity != "Q7" || named[0].Label != "Oslo" || len(listings[1].Candidates) > 0 {
		t.Errorf("found by name: %+v; for the empty name: %+v", named, listings[1])
	}
}

func TestWrongFilesAreNamed(t *testing.T) {
	good := importOptions(t, transformer.Float32)
	ids, err := os.ReadFile(good.IDs)
	check(t, err)
	withIDs := func(from, to string) indexer.ImportOptions {
		options := good
		options.IDs = testindex.File(t, "index.txt", strings.Replace(string(ids), from, to, 1))[0]
		return options
	}
	wrongModel, wrongMatrix := good, good
	wrongModel.Model, wrongMatrix.Embeddings = "small", fixtures+"/model.ckpt"
	for want, options := range map[string]indexer.ImportOptions{
		`index.txt:8: duplicate id "Q2", first used on line 3`: withIDs("Q7\n", "Q2\n"),
		"index.txt:8: the line is empty":                       withIDs("Q7\n", "\n"),
		"has 199 ids":                                          withIDs("Q7\n", ""),
		"the model is not the one":                             wrongModel,
		"model.ckpt: there is no tensor":                       wrongMatrix,
	} {
		out := filepath.Join(t.TempDir(), "index")
		if _, err := indexer.Import(t.Context(), out, options); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	for checkpoint, want := range map[string]string{good.Embeddings: "not a checkpoint of BELA", good.IDs: "not a valid zip file"} {
		if _, err := importModel(t, bela.ImportOptions{Checkpoint: checkpoint}); !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
			t.Errorf("error %v, want %q", err, want)
		}
	}
	if _, err := indexer.Build(t.Context(), t.TempDir(), indexer.Options{KB: []string{testindex.ExamplePath("kb")}, Model: good.Model}); !fault.IsInput(err) {
		t.Errorf("indexing a KB with BELA: error %v", err)
	}
}
