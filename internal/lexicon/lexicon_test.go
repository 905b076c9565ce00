package lexicon

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"github.com/linkfleet/linkfleet/internal/kb"
)

func entities() []kb.Entity {
	all := []kb.Entity{
		{ID: "nyc", Labels: map[string]string{"en": "New York", "ja": "ニューヨーク"}, Aliases: map[string][]string{"de": {"NEW YORK"}}, Popularity: 9},
		{ID: "york", Labels: map[string]string{"en": "York"}},
		{ID: "us", Labels: map[string]string{"en": "U.S."}},
		{ID: "c", Labels: map[string]string{"en": "C"}},
		{ID: "cpp", Labels: map[string]string{"en": "C++"}},
	}
	for i := range 60 {
		all = append(all, kb.Entity{ID: fmt.Sprint("s", i), Labels: map[string]string{"en": "Springfield"}, Popularity: float64(i / 2)})
	}
	return all
}

func build(t testing.TB, parts int) (*Lexicon, []byte) {
	t.Helper()
	runs, readers := make([]Run, parts), make([]io.Reader, parts)
	for i, entity := range entities() {
		runs[i%parts].AddEntity(entity, uint64(i))
		runs[i%parts].Add(Anchors, "big apple", Posting{Entity: "nyc", Weight: 1})
	}
	for i := range runs {
		var written bytes.Buffer
		if err := runs[i].Write(&written); err != nil {
			t.Fatal(err)
		}
		readers[i] = &written
	}
	var keys, postings bytes.Buffer
	if err := Merge(t.Context(), readers, &keys, &postings); err != nil {
		t.Fatal(err)
	}
	dir := t.TempDir()
	for name, content := range map[string][]byte{KeysFile: keys.Bytes(), PostingsFile: postings.Bytes()} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	lexicon, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(lexicon.Close)
	return lexicon, append(keys.Bytes(), postings.Bytes()...)
}

func TestLookupMergesRunsAndKeepsTheHeaviest(t *testing.T) {
	lexicon, merged := build(t, 7)
	if _, whole := build(t, 1); !bytes.Equal(whole, merged) {
		t.Error("the files depend on the number of runs")
	}
	want := []Posting{{"nyc", 9, Label | Title | Upper, Language("en") | Language("de")}}
	for table, key := range map[Table]string{Names: "new york", Words: "york"} {
		if diff := cmp.Diff(want, lexicon.Lookup(table, key)); diff != "" {
			t.Errorf("%q: %s", key, diff)
		}
	}
	if got := lexicon.Lookup(Anchors, "big apple"); len(got) != 1 || got[0].Weight != 65 {
		t.Errorf("counts = %v, want their sum", got)
	}
	if got := lexicon.Lookup(Names, "springfield"); len(got) != Names.kept() || got[0].Entity != "s58" || got[1].Entity != "s59" {
		t.Errorf("namesakes = %v, want the most popular first, ties by id", got)
	}
}

func TestSpotFindsWholeWords(t *testing.T) {
	lexicon, _ := build(t, 1)
	const text = "Yorkshire, NEW\nYORK, #NewYork, the U. S, C++ 私はニューヨークに"
	var got []string
	for _, spot := range lexicon.Spot(text, Names) {
		got = append(got, text[spot.Start:spot.End])
	}
	if diff := cmp.Diff([]string{"NEW\nYORK", "YORK", "NewYork", "U. S", "C++", "ニューヨーク"}, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzSpot(f *testing.F) {
	lexicon, _ := build(f, 1)
	f.Add("\u0301New\u00adYork+ ニューヨーク\u3099")
	f.Fuzz(func(t *testing.T, text string) {
		for _, spot := range lexicon.Spot(text, Names) {
			if spot.Start >= spot.End || utf8.ValidString(text) && !utf8.ValidString(text[spot.Start:spot.End]) {
				t.Fatalf("%+v is not whole characters of %q", spot, text)
			}
		}
	})
}
