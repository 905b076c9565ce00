package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/store/storetest"
)

// fullDisk is a folder whose writes fail as the kernel fails them.
type fullDisk struct{ *folder }

func (f fullDisk) write(ctx context.Context, key string, fill func(io.Writer) error) error {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	if err != nil {
		return err
	}
	defer full.Close()
	return f.folder.write(ctx, key, func(io.Writer) error { return fill(full) })
}

func TestAFullDiskIsNamedAndLosesNothing(t *testing.T) {
	s := open(t, t.TempDir())
	put(t, s, "a/file", "old")
	s.backend = fullDisk{s.backend.(*folder)}
	for _, size := range []int{1, 1 << 20} {
		err := s.Write(t.Context(), "a/file", func(w io.Writer) error {
			if _, err := w.Write(make([]byte, size)); err != nil {
				return fault.Input("reading something else: %w", err)
			}
			return nil
		})
		if !errors.Is(err, syscall.ENOSPC) || fault.IsInput(err) || !strings.HasPrefix(err.Error(), "write "+s.Name("a/file")+": no space left on device; free") {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
	wantContent(t, s, "a/file", "old")
	if left, _ := os.ReadDir(s.String()); len(left) != 1 {
		t.Errorf("the folder holds %v", left)
	}
}

func TestDeletePendingLeavesOtherFiles(t *testing.T) {
	s := open(t, t.TempDir())
	put(t, s, "kept", "")
	err := errors.Join(os.WriteFile(filepath.Join(s.String(), pendingPrefix+"1"), nil, 0o600), s.DeletePending())
	if left, _ := os.ReadDir(s.String()); err != nil || len(left) != 1 || left[0].Name() != "kept" {
		t.Errorf("the folder holds %v, %v", left, err)
	}
}

func faultyBucket(t *testing.T, handler http.HandlerFunc) *Store {
	t.Helper()
	storetest.Bucket(t)
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return open(t, "s3://bucket/index?endpoint="+server.URL)
}

func TestAStoreThatIsDownIsNamedAndIsNotTakenForEmpty(t *testing.T) {
	var calls sync.WaitGroup // The SDK pauses for seconds between its attempts.
	defer calls.Wait()
	for name, handler := range map[string]http.HandlerFunc{
		"failing":    func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"hanging up": func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"silent":     func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		s := faultyBucket(t, handler)
		if name == "silent" {
			s.backend.(*bucket).stall = 50 * time.Millisecond
		}
		for _, call := range []func() error{
			func() error { _, err := s.Read(t.Context(), "file"); return err },
			func() error { _, err := s.List(t.Context(), ""); return err },
			func() error { return s.Delete(t.Context(), "file") },
		} {
			calls.Go(func() {
				err := call()
				if err == nil || fault.IsInput(err) || errors.Is(err, fs.ErrNotExist) || errors.Is(err, context.Canceled) || !strings.Contains(err.Error(), "s3://bucket/index") {
					t.Errorf("%s: %v", name, err)
				}
			})
		}
	}
}

// cutOff breaks the connection after some bytes of a response.
type cutOff struct {
	http.ResponseWriter
	after int
}

func (c cutOff) Write(p []byte) (int, error) {
	if len(p) <= c.after {
		return c.ResponseWriter.Write(p)
	}
	_, _ = c.ResponseWriter.Write(p[:c.after])
	_ = http.NewResponseController(c.ResponseWriter).Flush()
	panic(http.ErrAbortHandler)
}

func TestABrokenDownloadGoesOnUnlessTheFileChanged(t *testing.T) {
	content := fmt.Sprint(make([]int, 20), "and the end")
	for _, test := range []struct {
		after    int
		replaced bool
		want     string
	}{{7, false, ""}, {7, true, "replaced"}, {0, false, "unexpected EOF"}} {
		var requests atomic.Int64
		s := faultyBucket(t, func(w http.ResponseWriter, r *http.Request) {
			modified := time.Unix(1e9, 0)
			if requests.Add(1) > 1 && test.replaced {
				modified = modified.Add(time.Hour)
			}
			http.ServeContent(cutOff{w, test.after}, r, "file.txt", modified, strings.NewReader(content))
		})
		r, err := s.Read(t.Context(), "file")
		if err != nil {
			t.Fatal(err)
		}
		got, err := io.ReadAll(r)
		if _ = r.Close(); (err == nil) != (test.want == "") || !strings.Contains(fmt.Sprint(err), test.want) || err == nil && string(got) != content {
			t.Errorf("%+v: read %q, %v", test, got, err)
		}
	}
}
