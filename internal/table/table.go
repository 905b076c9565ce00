// Package table reads CSV and TSV files as spreadsheets save them: with any
// common separator, a title above the header, and empty rows. Its errors never
// quote a row's cells.
package table

import (
	"bytes"
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

const (
	// A table is held in memory, since the meaning of a row may depend on later ones.
	maxBytes = 1 << 30
	// The header is looked for in this many lines, under any title.
	maxHeaderLine = 100
)

var workbookExts = []string{".xlsx", ".xls", ".ods", ".numbers", ".parquet"}

// Layout is what a reader expects of a table.
type Layout struct {
	// IsHeader reports whether some cells name the columns.
	IsHeader func(cells []string) bool
	// Columns lists them for a user whose table has no header.
	Columns string
}

// Table is a file from its header on. An empty file has no header and no rows.
type Table struct {
	Header     []string
	HeaderLine int
	Separator  rune

	name string
	body bytes.Buffer
}

// Row is a row that holds data. It may have fewer cells than the header.
type Row struct {
	Cells []string
	Line  int
}

// Cell returns a column's value without the space around it, or "" if there is no such column.
func (r Row) Cell(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return strings.TrimSpace(r.Cells[column])
}

// Read loads the file called name.
func Read(ctx context.Context, name string, r io.Reader, layout Layout) (*Table, error) {
	if ext := textfile.Ext(name); slices.Contains(workbookExts, ext) {
		return nil, fault.Input("%s: %s files are not read; export the table as CSV in UTF-8, and keep the original in another folder", name, ext)
	}
	noHeader := fault.Input("%s: found no header; a table needs a row that names the columns %s", name, layout.Columns)
	t := &Table{name: name, Separator: ','}
	titleLines := 0
	err := textfile.Lines(name, r, func(number int, line []byte) error {
		switch {
		case t.Header != nil:
			if t.body.Len() > maxBytes {
				return t.Invalid(number, fmt.Errorf("the table is larger than %d GiB; split it", maxBytes>>30))
			}
			t.body.Write(line)
			t.body.WriteByte('\n')
		case t.findHeader(line, layout):
			t.HeaderLine = number
		case len(bytes.Trim(line, "\t ,;\"")) > 0:
			if titleLines++; titleLines >= maxHeaderLine {
				return noHeader
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return nil, err
	case titleLines > 0 && t.Header == nil:
		return nil, noHeader
	case titleLines > 0:
		progress.Printf(ctx, "%s:%d: taking this line as the header, and the %d above it as a title", name, t.HeaderLine, titleLines)
	}
	return t, nil
}

// Invalid says what is wrong at a line of the file.
func (t *Table) Invalid(line int, problem error) error {
	return fault.Input("%s:%d: %w", t.name, line, problem)
}

// findHeader takes line as the header if some separator splits it into one.
func (t *Table) findHeader(line []byte, layout Layout) bool {
	for _, separator := range ",;\t|" {
		if cells, _ := newCSV(line, separator, true).Read(); layout.IsHeader(cells) {
			// Cells under an unnamed last column are rows that an unquoted separator has shifted.
			for blank(cells[len(cells)-1]) {
				cells = cells[:len(cells)-1]
			}
			t.Separator, t.Header = separator, cells
			return true
		}
	}
	return false
}

func newCSV(text []byte, separator rune, lazyQuotes bool) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = separator, -1, lazyQuotes
	r.TrimLeadingSpace = separator != '\t' // it would trim the tabs of empty cells
	return r
}

// Rows calls visit with each row in turn. It may be called again.
func (t *Table) Rows(ctx context.Context, visit func(Row) error) error {
	body := t.body.Bytes()
	for records := newCSV(body, t.Separator, true); ctx.Err() == nil; {
		start := records.InputOffset()
		cells, err := records.Read()
		if err == io.EOF {
			return nil
		}
		if err != nil {
			return fault.Input("%s: %w", t.name, err)
		}
		line, _ := records.FieldPos(0)
		line += t.HeaderLine
		if err := t.checkRow(cells, body[start:records.InputOffset()]); err != nil {
			return t.Invalid(line, err)
		}
		cells = cells[:min(len(cells), len(t.Header))]
		// Tables that were joined end to end repeat the header.
		if blank(cells...) || slices.Equal(cells, t.Header) {
			continue
		}
		if err := visit(Row{cells, line}); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// checkRow refuses a row whose cells may not be the ones that its author meant.
func (t *Table) checkRow(cells []string, raw []byte) error {
	// A quote inside a cell, as in 5" disk, is harmless. One that opens a cell
	// and does not close it takes in the cells and rows that follow.
	if bytes.ContainsRune(raw, '"') {
		_, err := newCSV(raw, t.Separator, false).Read()
		swallowed := slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") })
		if errors.Is(err, csv.ErrQuote) || err != nil && swallowed {
			return errors.New(`a cell starts with " but does not end with it; put the whole cell in quotes, and double the quotes inside it`)
		}
	}
	if len(cells) > len(t.Header) && !blank(cells[len(t.Header):]...) {
		return fmt.Errorf("the row has %d cells but the header has %d; put quotes around a cell that holds %q", len(cells), len(t.Header), t.Separator)
	}
	return nil
}

func blank(cells ...string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
