package hub

import (
	"crypto/sha256"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/fault"
)

const weights = "0123456789"

var (
	unpinned = File{Repo: "org/model", Revision: "main", Name: "onnx/weights"}
	pinned   = File{Repo: "org/model", Revision: "main", Name: "onnx/weights", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(weights)))}
)

func serve(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("ETag", strconv.Quote(content))
		http.ServeContent(w, r, "", time.Time{}, strings.NewReader(content))
	}
}

// cut sends the first four bytes of content and hangs up.
func cut(content string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", strconv.Quote(content))
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = io.WriteString(w, content[:4])
	}
}

func stall(w http.ResponseWriter, r *http.Request) {
	cut(weights)(w, r)
	_ = http.NewResponseController(w).Flush()
	<-r.Context().Done()
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(code) }
}

// startHub gives the answers in turn, repeating the last. It returns a function
// that lists the Range header of each request so far.
func startHub(t *testing.T, answers ...http.HandlerFunc) func() []string {
	t.Helper()
	var mu sync.Mutex
	var ranges []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/org/model/resolve/main/onnx/weights" || r.Header.Get("Authorization") != "Bearer token" {
			t.Errorf("request for %s with authorization %q", r.URL, r.Header.Get("Authorization"))
		}
		mu.Lock()
		answer := answers[min(len(ranges), len(answers)-1)]
		ranges = append(ranges, r.Header.Get("Range"))
		mu.Unlock()
		answer(w, r)
	}))
	t.Cleanup(server.Close)
	t.Setenv("HF_ENDPOINT", server.URL+"/")
	t.Setenv("HF_TOKEN", "token")
	t.Setenv("LINKFLEET_CACHE", t.TempDir())
	firstRetry, stallTimeout = time.Millisecond, 2*time.Second
	return func() []string {
		mu.Lock()
		defer mu.Unlock()
		return ranges
	}
}

func cached(name string) string {
	return filepath.Join(os.Getenv("LINKFLEET_CACHE"), "hub/org/model/main/onnx", name)
}

func wantWeights(t *testing.T, f File) {
	t.Helper()
	path, err := Fetch(t.Context(), f)
	if content, _ := os.ReadFile(path); err != nil || path != cached("weights") || string(content) != weights {
		t.Errorf("Fetch = %s holding %q, %v", path, content, err)
	}
}

func TestFetch(t *testing.T) {
	type answers = []http.HandlerFunc
	for name, test := range map[string]struct {
		file    File
		left    map[string]string // in the cache by an earlier process
		answers answers
		ranges  []string
	}{
		"plain":             {pinned, nil, answers{serve(weights)}, []string{""}},
		"server error":      {pinned, nil, answers{status(503), status(429), serve(weights)}, []string{"", "", ""}},
		"cut off":           {unpinned, nil, answers{cut(weights), serve(weights)}, []string{"", "bytes=4-"}},
		"stalled":           {pinned, nil, answers{stall, serve(weights)}, []string{"", "bytes=4-"}},
		"changed meanwhile": {unpinned, nil, answers{cut("abcdefghij"), serve(weights)}, []string{"", "bytes=4-"}},
		"cached":            {pinned, map[string]string{"weights": weights}, nil, nil},
		"damaged in cache":  {pinned, map[string]string{"weights": "01234"}, answers{serve(weights)}, []string{""}},
		"killed":            {pinned, map[string]string{".weights.partial": "012"}, answers{serve(weights)}, []string{"bytes=3-"}},
		"killed at the end": {pinned, map[string]string{".weights.partial": weights}, answers{serve(weights)}, []string{"bytes=10-", ""}},
		"stale start":       {pinned, map[string]string{".weights.partial": "abc"}, answers{serve(weights)}, []string{"bytes=3-", ""}},
		"uncheckable start": {unpinned, map[string]string{".weights.partial": "abc"}, answers{serve(weights)}, []string{""}},
	} {
		t.Run(name, func(t *testing.T) {
			ranges := startHub(t, test.answers...)
			for name, content := range test.left {
				_ = os.MkdirAll(cached(""), 0o755)
				if err := os.WriteFile(cached(name), []byte(content), 0o644); err != nil {
					t.Fatal(err)
				}
			}
			wantWeights(t, test.file)
			wantWeights(t, test.file)
			if diff := cmp.Diff(test.ranges, ranges()); diff != "" {
				t.Errorf("ranges requested: %s", diff)
			}
		})
	}
}

func TestConcurrentFetchesDownloadOnce(t *testing.T) {
	ranges := startHub(t, serve(weights))
	var fetches sync.WaitGroup
	for range 8 {
		fetches.Go(func() { wantWeights(t, pinned) })
	}
	fetches.Wait()
	if n := len(ranges()); n != 1 {
		t.Errorf("%d requests", n)
	}
}

func TestFetchFails(t *testing.T) {
	for want, test := range map[string]struct {
		file     File
		answer   http.HandlerFunc
		requests int
		input    bool
	}{
		"HF_TOKEN":       {pinned, status(404), 1, true},
		"502":            {pinned, status(502), maxTries, false},
		"wrong checksum": {pinned, serve("<html>"), 1, false},
		"do not name":    {File{Repo: "../model", Revision: "main", Name: "weights"}, nil, 0, true},
	} {
		t.Run(want, func(t *testing.T) {
			ranges := startHub(t, test.answer)
			_, err := Fetch(t.Context(), test.file)
			if err == nil || !strings.Contains(err.Error(), want) || fault.IsInput(err) != test.input || len(ranges()) != test.requests {
				t.Errorf("after %d requests: %v", len(ranges()), err)
			}
			if _, err := os.Stat(cached("weights")); err == nil {
				t.Error("the file was cached")
			}
		})
	}
}
