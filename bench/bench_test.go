package main

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestLinkFileCountsOnlyWhatWasAnswered(t *testing.T) {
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
	send := func(content string) (timing, error) {
		path := filepath.Join(t.TempDir(), "bench.jsonl")
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
		return linkFile(t.Context(), server.URL, path)
	}

	const good = `{"text":"東京😀","lang":"ja","mentions":[{"start":0,"end":2}]}` + "\n"
	if got, err := send(good + good); err != nil || got.documents != 2 || got.characters != 6 || got.mentions != 4 {
		t.Errorf("got %+v, %v", got, err)
	}
	for content, want := range map[string]string{good + `{"text":"shed"}`: "429", good + `{"text":"lost"}`: "not one document", "": "no documents"} {
		if _, err := send(content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestReport(t *testing.T) {
	peer, err := parsePeer([]byte("loading\n" + `{"released": 1000.0, "tuned": 2500.0}` + "\n"))
	if err != nil {
		t.Fatal(err)
	}
	var got strings.Builder
	err = report(&got, 4000, peer)
	want := `                 characters/s  linkfleet's ratio
linkfleet                4000
peer, released           1000              4.00x
peer, tuned              2500              1.60x
`
	if diff := cmp.Diff(want, got.String()); diff != "" || err != nil {
		t.Error(err, diff)
	}
	if report(io.Discard, 3999, peer) == nil {
		t.Error("a ratio under 4 passed")
	}
	if _, err := parsePeer([]byte("{}")); err == nil {
		t.Error("a peer with no speeds passed")
	}
}

func TestRaceSaysWhatIsMissing(t *testing.T) {
	err := race(t.Context(), options{data: t.TempDir()})
	if err == nil || !strings.Contains(err.Error(), "kb: no such file") || !strings.Contains(err.Error(), "set PEER") {
		t.Errorf("got %v", err)
	}
}
