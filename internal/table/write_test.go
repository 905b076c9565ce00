package table

import (
	"bytes"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"
	"pgregory.net/rapid"
)

func written(t interface{ Fatal(...any) }, format string, cells ...any) *bytes.Buffer {
	var out bytes.Buffer
	w := NewWriter(&out, format)
	if err := errors.Join(w.Write(cells...), w.Close()); err != nil {
		t.Fatal(err)
	}
	return &out
}

func TestTextCellsAreEscapedOnlyWhereAFormulaCouldStart(t *testing.T) {
	if got, want := written(t, "csv", "=1+1", " @a", "a;-b", "Jean-Luc", -1.5).String(), "'=1+1,' @a,a;'-b,Jean-Luc,-1.5\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestNoCellIsAFormulaWhateverTheSeparator(t *testing.T) {
	cell := rapid.StringOfN(rapid.RuneFrom([]rune("=+-@,;\t\r\n\" a")), 0, 8, -1)
	rapid.Check(t, func(t *rapid.T) {
		text := written(t, rapid.SampledFrom([]string{"csv", "tsv"}).Draw(t, "format"), cell.Draw(t, "a"), cell.Draw(t, "b")).String()
		for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune(",;\t\r\n", r) }) {
			if strings.IndexAny(strings.TrimLeft(piece, `" `), "=+-@") == 0 {
				t.Errorf("%q holds the formula %q", text, piece)
			}
		}
	})
}

func TestWorkbookKeepsTextAsItIs(t *testing.T) {
	book, err := excelize.OpenReader(written(t, "xlsx", "=1+1", "007", 3))
	if err != nil {
		t.Fatal(err)
	}
	defer book.Close()
	rows, _ := book.GetRows("Sheet1")
	if formula, _ := book.GetCellFormula("Sheet1", "A1"); formula != "" || !slices.Equal(rows[0], []string{"=1+1", "007", "3"}) {
		t.Errorf("got %q with the formula %q", rows, formula)
	}
}
