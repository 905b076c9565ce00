package textfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/store/storetest"
)

func gzipped(text string) string {
	var out strings.Builder
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func decoded(name string, r io.Reader) (string, error) {
	r, err := Decode(name, r)
	if err != nil {
		return "", err
	}
	text, err := io.ReadAll(r)
	return string(text), err
}

func wantInputError(t *testing.T, err error, want string) {
	t.Helper()
	if !fault.IsInput(err) || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want an input error with %q", err, want)
	}
}

func TestDecode(t *testing.T) {
	compressor, _ := zstd.NewWriter(nil)
	for name, content := range map[string]string{
		"plain":       "é😀",
		"marked":      "\ufeffé😀",
		"little":      "\xff\xfe\xe9\x00\x3d\xd8\x00\xde",
		"big":         "\xfe\xff\x00\xe9\xd8\x3d\xde\x00",
		"members.GZ":  gzipped("\ufeffé") + gzipped("😀"),
		"text.zst":    string(compressor.EncodeAll([]byte("é😀"), nil)),
		"letters.bz2": "\x42\x5a\x68\x39\x31\x41\x59\x26\x53\x59\x7a\x25\x94\x8c\x00\x00\x02\x00\x74\xc0\x00\x00\x40\x80\x20\x08\x00\x40\x00\x20\x00\x22\x18\x68\x30\x04\xc2\x98\x5d\xc9\x14\xe1\x42\x41\xe8\x96\x52\x30",
	} {
		if got, err := decoded(name, strings.NewReader(content)); got != "é😀" || err != nil {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}

func TestDamagedArchiveIsTheUsersToFixButAFailedReadIsNot(t *testing.T) {
	whole := gzipped("some text")
	for name, content := range map[string]string{"cut.gz": whole[:len(whole)-3], "empty.gz": "", "a.gz": "plain text here", "a.bz2": "plain", "a.zst": "plain"} {
		_, err := decoded(name, strings.NewReader(content))
		wantInputError(t, err, name+" cannot be decompressed")
	}
	_, err := decoded("a.gz", io.MultiReader(strings.NewReader(whole[:12]), iotest.ErrReader(os.ErrDeadlineExceeded)))
	if fault.IsInput(err) || !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Errorf("failed read: %v", err)
	}
}

func walk(t *testing.T, locations ...string) ([]string, error) {
	t.Helper()
	var visited []string
	err := Walk(t.Context(), locations, func(name string, r io.Reader) error {
		text, err := io.ReadAll(r)
		visited = append(visited, path.Base(name)+"="+string(text))
		return err
	})
	return visited, err
}

func TestWalk(t *testing.T) {
	root := t.TempDir()
	for kind, at := range map[string]func(string) string{
		"folder": func(path string) string { return root + "/" + path },
		"s3":     storetest.Bucket(t),
	} {
		t.Run(kind, func(t *testing.T) {
			s, err := store.Open(t.Context(), at(""))
			if err != nil {
				t.Fatal(err)
			}
			defer s.Close()
			for key, content := range map[string]string{"kb/b": "2", "kb/a/z.gz": gzipped("1"), "kb/.hidden": "", "kb/.git/config": "", "kb-more": "3", ".named": "4"} {
				if err := s.Write(t.Context(), key, func(w io.Writer) error { _, err := io.WriteString(w, content); return err }); err != nil {
					t.Fatal(err)
				}
			}
			got, err := walk(t, at("kb"), at("kb-more"), at(".named"))
			if diff := cmp.Diff([]string{"z.gz=1", "b=2", "kb-more=3", ".named=4"}, got); diff != "" || err != nil {
				t.Error(err, diff)
			}
			got, err = walk(t, at("kb"), at("typo"))
			wantInputError(t, err, "typo: no such file")
			if len(got) > 0 {
				t.Errorf("visited %v before finding the typo", got)
			}
		})
	}
}

func TestWalkFollowsLinks(t *testing.T) {
	data, links := t.TempDir(), t.TempDir()
	if err := errors.Join(
		os.WriteFile(filepath.Join(data, "a"), []byte("1"), 0o644),
		os.Symlink(data, filepath.Join(links, "folder")),
		os.Symlink(filepath.Join(data, "a"), filepath.Join(links, "link")),
	); err != nil {
		t.Fatal(err)
	}
	got, err := walk(t, links)
	if diff := cmp.Diff([]string{"a=1", "link=1"}, got); diff != "" || err != nil {
		t.Error(err, diff)
	}
}

func lines(r io.Reader) ([]string, error) {
	var all []string
	err := Lines("in", r, func(number int, line []byte) error {
		if all = append(all, string(line)); number != len(all) {
			return fmt.Errorf("line %d has number %d", len(all), number)
		}
		return nil
	})
	return all, err
}

func TestLinesRefuses(t *testing.T) {
	_, err := lines(strings.NewReader("fine\ncaf\xe9\n"))
	wantInputError(t, err, "in:2: invalid UTF-8")

	longest := bytes.Repeat([]byte("x"), MaxLine)
	got, err := lines(io.MultiReader(strings.NewReader("\r\n"), bytes.NewReader(longest), strings.NewReader("\r\n"), bytes.NewReader(longest), strings.NewReader("xx")))
	wantInputError(t, err, "in:3: the line is longer than 64 MiB")
	if len(got) != 2 {
		t.Errorf("read %d lines within the limit", len(got))
	}

	got, err = lines(io.MultiReader(strings.NewReader("whole\nha"), iotest.ErrReader(os.ErrDeadlineExceeded)))
	if !errors.Is(err, os.ErrDeadlineExceeded) || len(got) != 1 {
		t.Errorf("a failed read gave %q, %v", got, err)
	}
}

func FuzzLines(f *testing.F) {
	for _, seed := range []string{"", "\n", "a", "a\r\n", "a\r\n\r\nb\rc\n\n\r", "\r\r\n\nd", "é\xff"} {
		f.Add(seed)
	}
	lineEnd := regexp.MustCompile("\r\n|\r|\n")
	f.Fuzz(func(t *testing.T, text string) {
		want := lineEnd.Split(text, -1)
		if want[len(want)-1] == "" {
			want = want[:len(want)-1]
		}
		for _, r := range []io.Reader{strings.NewReader(text), iotest.OneByteReader(strings.NewReader(text))} {
			got, err := lines(r)
			if !utf8.ValidString(text) {
				wantInputError(t, err, "invalid UTF-8")
			} else if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" || err != nil {
				t.Error(err, diff)
			}
		}
	})
}
