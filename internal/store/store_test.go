package store

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/store/storetest"
)

func open(t *testing.T, location string) *Store {
	t.Helper()
	s, err := Open(t.Context(), location)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func put(t *testing.T, s *Store, key, content string) {
	t.Helper()
	err := s.Write(t.Context(), key, func(w io.Writer) error {
		_, err := io.WriteString(w, content)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}

func wantContent(t *testing.T, s *Store, key, want string) {
	t.Helper()
	r, err := s.Read(t.Context(), key)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	if got, err := io.ReadAll(r); err != nil || string(got) != want {
		t.Errorf("%s holds %.20q (%d bytes), %v; want %.20q", key, got, len(got), err, want)
	}
}

func wantKeys(t *testing.T, s *Store, prefix string, want ...string) {
	t.Helper()
	got, err := s.List(t.Context(), prefix)
	if diff := cmp.Diff(want, got); diff != "" || err != nil {
		t.Errorf("List(%q): %v %s", prefix, err, diff)
	}
}

// eachKind runs a test on every kind of store. at makes a location of a path.
func eachKind(t *testing.T, test func(t *testing.T, at func(path string) string)) {
	t.Helper()
	t.Run("folder", func(t *testing.T) {
		root := t.TempDir()
		test(t, func(path string) string { return root + "/" + path })
	})
	t.Run("s3", func(t *testing.T) { test(t, storetest.Bucket(t)) })
}

func TestRoundTrip(t *testing.T) {
	eachKind(t, func(t *testing.T, at func(string) string) {
		put(t, open(t, at("index-old")), "neighbour", "")
		s := open(t, at("index/"))
		wantKeys(t, s, "")
		large := strings.Repeat("0123456789", 2<<20) // several parts of an upload
		for key, content := range map[string]string{"a/b/c": "deep", "a/d": "", "a-1": large, "東京 1": "spaced"} {
			put(t, s, key, "replaced")
			put(t, s, key, content)
			wantContent(t, s, key, content)
		}
		wantContent(t, open(t, at("index/a/b/c")), "", "deep")
		wantKeys(t, s, "", "a-1", "a/b/c", "a/d", "東京 1")
		wantKeys(t, s, "a", "a-1", "a/b/c", "a/d")
		wantKeys(t, s, "a/", "a/b/c", "a/d")
		wantKeys(t, s, "none/")

		for range 2 {
			if err := s.Delete(t.Context(), "a/b/c"); err != nil {
				t.Error(err)
			}
		}
		wantKeys(t, s, "a/", "a/d")
		if _, err := s.Read(t.Context(), "a/b/c"); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("reading a deleted key: %v", err)
		}
		if _, err := s.Read(t.Context(), "../index-old/neighbour"); !fault.IsInput(err) {
			t.Errorf("reading outside the store: %v", err)
		}
	})
}

func TestUnfinishedWriteKeepsOldContent(t *testing.T) {
	eachKind(t, func(t *testing.T, at func(string) string) {
		s := open(t, at("index"))
		put(t, s, "manifest", "old")
		for _, want := range []error{io.ErrShortWrite, context.Canceled} {
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			err := s.Write(ctx, "manifest", func(w io.Writer) error {
				_, _ = w.Write(bytes.Repeat([]byte("new"), 1<<20))
				// This is also what a kill would leave.
				wantContent(t, s, "manifest", "old")
				wantKeys(t, s, "", "manifest")
				if errors.Is(want, context.Canceled) {
					cancel()
					return nil
				}
				return want
			})
			if !errors.Is(err, want) {
				t.Errorf("Write = %v, want %v", err, want)
			}
			wantContent(t, s, "manifest", "old")
		}
	})
}

func TestFolderOnDisk(t *testing.T) {
	root := filepath.Join(t.TempDir(), "new", "index")
	t.Setenv("TMPDIR", "/nonexistent")
	s := open(t, root)
	if _, err := os.Stat(filepath.Dir(root)); err == nil {
		t.Error("Open made a folder")
	}
	put(t, s, "a/b/c", "")
	path, _ := s.LocalPath("a/b/c")
	if info, err := os.Stat(path); err != nil || info.Mode() != 0o644 {
		t.Errorf("%s: %v, %v", path, info, err)
	}

	abandoned := filepath.Join(root, pendingPrefix+"1")
	if err := errors.Join(os.WriteFile(abandoned, nil, 0o600), os.Chtimes(abandoned, time.Time{}, time.Now().Add(-2*abandonedAge))); err != nil {
		t.Fatal(err)
	}
	_ = s.Write(t.Context(), "failed/write", func(io.Writer) error { return io.ErrShortWrite })
	if err := s.Delete(t.Context(), "a/b/c"); err != nil {
		t.Fatal(err)
	}
	if left, err := os.ReadDir(root); err != nil || len(left) > 0 {
		t.Errorf("left in the root: %v, %v", left, err)
	}
}

func TestMessagesHoldNoCredentials(t *testing.T) {
	endpoint := storetest.Bucket(t)("")
	for _, location := range []string{
		"s3://key:SECRET@bucket/kb",
		"s3://key:SECRET/more@bucket/kb",
		"s3://key:12/SECRET@bucket/kb",
		"https://example.invalid/kb?token=SECRET",
		endpoint + "&secret_access_key=SECRET",
		endpoint + "&a=%SECRET",
	} {
		if _, err := Open(t.Context(), location); !fault.IsInput(err) || strings.Contains(err.Error(), "SECRET") {
			t.Errorf("Open(%s) = %v", location, err)
		}
	}

	// Azure's SDK puts the shared access signature in the URL of each request.
	err := &url.Error{Op: "Get", URL: "https://user:SECRET@example.invalid/kb?sv=1&sig=SECRET", Err: io.ErrUnexpectedEOF}
	if got := redact(err).Error(); strings.Contains(got, "SECRET") || !strings.Contains(got, "/kb") {
		t.Errorf("redacted to %s", got)
	}
	if got := open(t, endpoint).String(); got != "s3://bucket" {
		t.Errorf("String() = %s", got)
	}
}

func TestGCSAndAzureAskForTheKeyUnderThePrefix(t *testing.T) {
	paths := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		paths <- r.URL.Path
		w.Header().Set("X-Ms-Error-Code", "BlobNotFound")
		w.WriteHeader(http.StatusNotFound)
	}))
	defer server.Close()
	host := server.Listener.Addr().String()
	for name, value := range map[string]string{
		"STORAGE_EMULATOR_HOST":           host,
		"GCE_METADATA_HOST":               host,
		"AZURE_STORAGE_ACCOUNT":           "account",
		"AZURE_STORAGE_KEY":               "",
		"AZURE_STORAGE_CONNECTION_STRING": "",
		"AZURE_STORAGE_SAS_TOKEN":         "sv=1&sig=SECRET",
		"AZURE_STORAGE_DOMAIN":            host,
		"AZURE_STORAGE_PROTOCOL":          "http",
		"AZURE_STORAGE_IS_LOCAL_EMULATOR": "true",
	} {
		t.Setenv(name, value)
	}
	for location, want := range map[string]string{"gs://bucket/index": "/bucket/index/key", "azblob://bucket/index": "/account/bucket/index/key"} {
		_, err := open(t, location).Read(t.Context(), "key")
		if !errors.Is(err, fs.ErrNotExist) || strings.Contains(err.Error(), "SECRET") {
			t.Fatalf("%s: %v", location, err)
		}
		if got := <-paths; got != want {
			t.Errorf("%s: asked for %s", location, got)
		}
	}

	t.Setenv("STORAGE_EMULATOR_HOST", "")
	t.Setenv("GOOGLE_APPLICATION_CREDENTIALS", filepath.Join(t.TempDir(), "missing"))
	if _, err := Open(t.Context(), "gs://bucket"); !fault.IsInput(err) {
		t.Errorf("without credentials: %v", err)
	}
}
