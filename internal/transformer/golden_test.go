package transformer

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
)

// golden is what hack/reference/golden.py computed for one text, in float32.
type golden struct {
	Text      string
	Sampled   []int // the tokens that states has a row for
	states    tensorfile.Tensor
	embedding []float32
}

var goldenTaps = []int{3, 6, 12}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func readGolden(t testing.TB, preset string) []golden {
	t.Helper()
	lines, err := os.ReadFile("testdata/" + preset + ".jsonl")
	check(t, err)
	file, err := tensorfile.Open("testdata/" + preset + ".safetensors")
	check(t, err)
	t.Cleanup(file.Close)
	states, err := file.Tensor("states")
	check(t, err)
	embeddings, err := file.Tensor("embeddings")
	check(t, err)
	var cases []golden
	for line := range bytes.Lines(lines) {
		g := golden{states: states.Row(len(cases)), embedding: embeddings.Row(len(cases)).Float32s()}
		check(t, json.Unmarshal(line, &g))
		cases = append(cases, g)
	}
	return cases
}

// openPreset also takes "small in float32".
func openPreset(t testing.TB, preset string) *Model {
	t.Helper()
	if preset == "base" && os.Getenv("LINKFLEET_TEST_BASE") == "" {
		t.Skip("set LINKFLEET_TEST_BASE=1 to download LaBSE (1.9 GB) and run this")
	}
	name, precision, _ := strings.Cut(preset, " in ")
	dir, err := map[string]Source{"small": Small, "base": Base}[name].Folder(t.Context())
	check(t, err)
	m, err := Open(dir)
	check(t, err)
	t.Cleanup(m.Close)
	m.config.Precision = precision
	return m
}

func newReader(t testing.TB, m *Model, taps ...int) *Reader {
	t.Helper()
	r, err := m.NewReader(taps)
	check(t, err)
	t.Cleanup(r.Close)
	return r
}

func newEmbedder(t testing.TB, m *Model) *Embedder {
	t.Helper()
	e, err := m.NewEmbedder()
	check(t, err)
	t.Cleanup(e.Close)
	return e
}

func idsOf(m *Model, text string) []int32 {
	var ids []int32
	for _, token := range m.Tokenize(text) {
		ids = append(ids, token.ID)
	}
	return ids
}

// agreement gathers how vectors compare with their references.
type agreement struct{ cosines, lengthRatios []float64 }

func (a *agreement) add(got, want []float32) {
	var dot, gotSquare, wantSquare float64
	for i := range want {
		dot += float64(got[i] * want[i])
		gotSquare += float64(got[i] * got[i])
		wantSquare += float64(want[i] * want[i])
	}
	a.cosines = append(a.cosines, dot/math.Sqrt(gotSquare*wantSquare))
	a.lengthRatios = append(a.lengthRatios, math.Sqrt(gotSquare/wantSquare))
}

func (a *agreement) require(t *testing.T, what string) {
	t.Helper()
	meanCosine, worst, ratio := stat.Mean(a.cosines, nil), slices.Min(a.cosines), stat.Mean(a.lengthRatios, nil)
	t.Logf("%s: mean cosine %.4f, worst %.4f, length ratio %.4f", what, meanCosine, worst, ratio)
	if agrees := meanCosine >= 0.995 && worst >= 0.97 && math.Abs(ratio-1) < 0.01; !agrees {
		t.Errorf("%s is too far from the reference", what)
	}
}

func TestMatchesHuggingFace(t *testing.T) {
	for _, preset := range []string{"small", "small in float32", "base"} {
		t.Run(preset, func(t *testing.T) {
			m := openPreset(t, preset)
			reader, embedder, width := newReader(t, m, goldenTaps...), newEmbedder(t, m), m.Width()
			layers, embeddings := make([]agreement, len(goldenTaps)), agreement{}
			for _, g := range readGolden(t, strings.Fields(preset)[0]) {
				states, err := reader.States(idsOf(m, g.Text))
				check(t, err)
				for row, token := range g.Sampled {
					got, want := states[token*len(goldenTaps)*width:], g.states.Row(row).Float32s()
					for tap := range layers {
						layers[tap].add(got[tap*width:], want[tap*width:][:width])
					}
				}
				vector, err := embedder.Embed(t.Context(), []string{g.Text})
				check(t, err)
				embeddings.add(vector, g.embedding)
			}
			for tap, layer := range goldenTaps {
				layers[tap].require(t, fmt.Sprint("layer ", layer))
			}
			embeddings.require(t, "embedding")
		})
	}
}

func TestAVectorDoesNotDependOnItsBatch(t *testing.T) {
	m := openPreset(t, "small")
	embedder, texts := newEmbedder(t, m), []string{"Oslo", "Lima", "", "Lake Victoria", "Rome", "Kyoto Station"}
	together, err := embedder.Embed(t.Context(), texts)
	check(t, err)
	for i, text := range texts {
		alone, err := embedder.Embed(t.Context(), []string{text})
		if check(t, err); !slices.Equal(alone, together[i*m.Width():][:m.Width()]) {
			t.Errorf("%q has another vector alone", text)
		}
	}
}

func TestOwnProductsGiveTheSameStates(t *testing.T) {
	if !kernels.CanMultiply() {
		t.Skip("this CPU has neither AMX nor AVX-512 VNNI")
	}
	m := openPreset(t, "small")
	var states [2][]float32
	for i := range states {
		s, err := m.newSession(goldenTaps, i == 0)
		check(t, err)
		states[i], err = s.run(idsOf(m, strings.Repeat("Marie Curie left Warsaw. ", 9)))
		s.close()
		check(t, err)
	}
	if !slices.Equal(states[0], states[1]) {
		t.Error("the states differ")
	}
}

func BenchmarkWindow(b *testing.B) {
	m := openPreset(b, "small")
	reader, ids := newReader(b, m, 3, 6), idsOf(m, strings.Repeat("Marie Curie left Warsaw. ", 30))[:130]
	for b.Loop() {
		_, err := reader.States(ids)
		check(b, err)
	}
}
