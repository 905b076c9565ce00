package main

import (
	"encoding/xml"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/torchfile"
)

func TestSendCountsOnlyWhatWasAnswered(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body, _ := io.ReadAll(r.Body); string(body) {
		case `{"documents":[{"text":"東京😀","lang":"ja"}]}`:
			_, _ = io.WriteString(w, `{"documents":[{"mentions":[{"start":0},{"start":1}]}]}`)
		case `{"documents":[{"text":"lost"}]}`:
			_, _ = io.WriteString(w, `{"documents":[]}`)
		default:
			w.WriteHeader(http.StatusTooManyRequests)
		}
	}))
	defer server.Close()
	sendFile := func(content string) (timing, error) {
		path := filepath.Join(t.TempDir(), "bench.jsonl")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		documents, err := readDocuments(path)
		if err != nil {
			return timing{}, err
		}
		return send(t.Context(), overHTTP(server.URL), documents, 2)
	}

	const good = `{"text":"東京😀","lang":"ja","mentions":[{"start":0,"end":2}]}` + "\n"
	if got, err := sendFile(good + good); err != nil || got.characters != 6 || got.mentions != 4 {
		t.Errorf("got %+v, %v", got, err)
	}
	for content, want := range map[string]string{good + `{"text":"shed"}`: "429", good + `{"text":"lost"}`: "not one document", "": "no documents"} {
		if _, err := sendFile(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestChart(t *testing.T) {
	c := chart{title: "A <race>", unit: "texts", bars: []bar{{"ours", 4000, false}, {"theirs", 2.5, true}}}
	c.atLeast("times", 1.996, 2)
	c.atMost("share", 0.05, 0.1)
	var got strings.Builder
	c.print(&got)
	if diff := cmp.Diff("A <race> (texts) ours 4000 theirs 2.50 times: 2.00, at least 2: MISSED share: 0.050, at most 0.1: met",
		strings.Join(strings.Fields(got.String()), " ")); diff != "" {
		t.Error(diff)
	}
	var drawn struct {
		Rects []struct {
			Width string `xml:"width,attr"`
		} `xml:"rect"`
	}
	if err := xml.Unmarshal(c.svg(), &drawn); err != nil || fmt.Sprint(drawn.Rects) != "[{100%} {300} {0}]" {
		t.Errorf("bars %v, error %v", drawn.Rects, err)
	}
}

func TestAMedianFavoursNeitherSide(t *testing.T) {
	if even, odd := median([]float64{9, 6}), median([]float64{9, 1, 6}); even != 7.5 || odd != 6 {
		t.Errorf("got %v and %v", even, odd)
	}
}

func TestThePeersFiguresAreItsLastLine(t *testing.T) {
	var got peerFigures
	if err := lastLine([]byte("loading\n"+`{"released": 1000.0, "tuned": 2500.0}`+"\n"), &got); err != nil || got != (peerFigures{1000, 2500}) {
		t.Errorf("got %v, %v", got, err)
	}
	if lastLine([]byte("{}\nKilled"), &got) == nil {
		t.Error("a peer with no figures passed")
	}
}

func TestRunSaysWhatIsMissing(t *testing.T) {
	for rows, want := range map[string]string{"": "kb: no such file", "usual,base": "set PEER", "start, speed": `no row "speed"`, "texts": "set INDEX"} {
		if err := (&bench{data: t.TempDir(), work: t.TempDir()}).run(t.Context(), rows); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", rows, err, want)
		}
	}
}

func TestASyntheticReleaseHoldsTheVectorsThatWereSearched(t *testing.T) {
	const count, dim, wanted = 3000, 16, 2500
	files, source := release{t.TempDir()}, newClusters(count, dim)
	var seen []float32
	if err := files.write(t.Context(), source, count, func(_ int, vectors []float32) { seen = append(seen, vectors...) }); err != nil {
		t.Fatal(err)
	}
	file, err := torchfile.Open(files.embeddings())
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	matrix, err := file.Tensor()
	if err != nil {
		t.Fatal(err)
	}
	if stored, err := matrix.Load(); err != nil || !slices.Equal(stored.Float32s(), seen) {
		t.Fatalf("error %v, or the file has other vectors", err)
	}
	exact := newExactSearch(seen[wanted*dim:][:dim], dim)
	exact.see(0, seen)
	if best := exact.best[0]; len(best) != neighbours || best[0].row != wanted || best[1].score < best[neighbours-1].score {
		t.Errorf("the nearest are %v", best)
	}
}
