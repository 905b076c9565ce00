package table

import (
	"bufio"
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/textfile"
)

// noSeparator is that of a table with one column, where no comma parts two cells.
const noSeparator = '\x1f'

// text reads the rows of a CSV or TSV file. It feeds encoding/csv one line at a
// time, and so knows the text that each row was made of.
type text struct {
	*Table
	lines   *textfile.LineReader
	records *csv.Reader
	raw     []byte // the lines of the current row
	fed     int    // how much of raw the CSV reader has had
	scratch *bufio.Reader
}

// Read starts on the CSV or TSV file called name.
func Read(ctx context.Context, name string, r io.Reader, layout Layout) (*Table, error) {
	t := &text{Table: &Table{Name: name, Separator: ','}, lines: textfile.NewLineReader(name, r), scratch: bufio.NewReader(nil)}
	if err := t.findHeader(ctx, layout, func() (Row, error) { return t.possibleHeader(layout) }); err != nil {
		return nil, err
	}
	t.records, t.next = newCSV(t, t.Separator, true), t.row
	return t.Table, nil
}

// possibleHeader splits a line by the separator that makes a header of it, if one does.
func (t *text) possibleHeader(layout Layout) (Row, error) {
	line, err := t.lines.Next()
	if err != nil {
		return Row{}, err
	}
	for _, separator := range ",;\t|" {
		if cells, _ := t.split(line, separator, true); layout.IsHeader(cells) {
			if t.Separator = separator; len(cells) == 1 {
				t.Separator = noSeparator
			}
			return Row{cells, t.lines.Number}, nil
		}
	}
	return Row{[]string{string(bytes.Trim(line, "\t ,;\""))}, t.lines.Number}, nil
}

func newCSV(r io.Reader, separator rune, lazyQuotes bool) *csv.Reader {
	records := csv.NewReader(r)
	records.Comma, records.FieldsPerRecord, records.LazyQuotes = separator, -1, lazyQuotes
	records.TrimLeadingSpace = separator != '\t' // it would trim the tabs of empty cells
	return records
}

func (t *text) split(row []byte, separator rune, lazyQuotes bool) ([]string, error) {
	t.scratch.Reset(bytes.NewReader(row))
	return newCSV(t.scratch, separator, lazyQuotes).Read()
}

// quotation matches a cell such as `"Heroes" is a song`, from a program that writes tabs and quotes nothing.
var quotation = regexp.MustCompile(`(^|\t)"[^"\t]+" *[^"\t ]`)

func (t *text) row() (Row, error) {
	line, err := t.lines.Next()
	if err != nil {
		return Row{}, err
	}
	row := Row{Line: t.lines.Number}
	if !bytes.ContainsRune(line, '"') || (t.Separator == '\t' || t.Separator == noSeparator) && quotation.Match(line) {
		row.Cells = strings.Split(string(line), string(t.Separator))
		return row, nil
	}
	t.raw, t.fed = append(append(t.raw[:0], line...), '\n'), 0
	if row.Cells, err = t.records.Read(); errors.Is(err, errLongRow) {
		return row, t.Invalid(row.Line, err)
	} else if err != nil {
		return row, err
	}
	// Space is trimmed only for the sake of a quote after it. Elsewhere it counts in a document's offsets.
	if !bytes.Contains(t.raw, []byte(` "`)) && bytes.Contains(t.raw, []byte{byte(t.Separator), ' '}) {
		t.scratch.Reset(bytes.NewReader(t.raw))
		verbatim := newCSV(t.scratch, t.Separator, true)
		verbatim.TrimLeadingSpace = false
		if cells, err := verbatim.Read(); err == nil && len(cells) == len(row.Cells) {
			row.Cells = cells
		}
	}
	// A quote inside a cell, as in 5" disk, is harmless. One that opens a cell
	// and does not close it takes in the cells and rows that follow.
	_, err = t.split(t.raw, t.Separator, false)
	swallowed := slices.ContainsFunc(row.Cells, func(cell string) bool { return strings.Contains(cell, "\n") })
	if errors.Is(err, csv.ErrQuote) || err != nil && swallowed {
		return row, t.Invalid(row.Line, errors.New(`a cell starts with " but does not end with it; put the whole cell in quotes, and double the quotes inside it`))
	}
	return row, nil
}

var errLongRow = fmt.Errorf(`the row is longer than %d MiB; look for a cell that starts with " but does not end with it`, textfile.MaxLine>>20)

// Read gives the CSV reader the rest of the current line, or else the next.
func (t *text) Read(p []byte) (int, error) {
	if t.fed == len(t.raw) {
		line, err := t.lines.Next()
		if err != nil {
			return 0, err
		}
		if t.raw = append(append(t.raw, line...), '\n'); len(t.raw) > textfile.MaxLine {
			return 0, errLongRow
		}
	}
	n := copy(p, t.raw[t.fed:])
	t.fed += n
	return n, nil
}
