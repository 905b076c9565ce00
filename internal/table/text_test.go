package table

import (
	"slices"
	"strings"
	"testing"
)

func TestSpaceInACellIsKeptWhetherOrNotItsRowHasQuotes(t *testing.T) {
	layout := Layout{IsHeader: func(cells []string) bool { return slices.Contains(cells, "text") }}
	table, err := Read(t.Context(), "a.csv", strings.NewReader("id,text\n1, a\n\"2\", a\n3, \" a\"\n"), layout)
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	err = table.Rows(t.Context(), func(row Row) error { got = append(got, row.Verbatim(1)); return nil })
	if err != nil || !slices.Equal(got, []string{" a", " a", " a"}) {
		t.Errorf("got %q, %v", got, err)
	}
}
