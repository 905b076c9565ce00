// Package table reads tables as streams: CSV and TSV as spreadsheets save them,
// Excel workbooks and Parquet. A title above the header and empty rows are
// skipped. Its errors never quote a row's cells.
package table

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/spill"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// The header is looked for in this many rows, under any title.
const maxHeaderLine = 100

// Layout is what a reader expects of a table.
type Layout struct {
	// IsHeader reports whether some cells name the columns.
	IsHeader func(cells []string) bool
	// Columns lists them for a user whose table has no header.
	Columns string
	// Ignores, unless nil, tells the columns whose cells may be left empty to save time.
	Ignores func(heading string) bool
	// Sheet is the only sheet of a workbook to read, or "" for all that are visible.
	Sheet string
}

// Table is a file or a sheet from its header on. An empty one has no header and no rows.
type Table struct {
	// Name is the file's, with the sheet in brackets.
	Name       string
	Header     []string
	HeaderLine int
	// Separator is 0 unless the table is text.
	Separator rune
	// Nested, unless nil, tells the columns whose cells are JSON.
	Nested []bool

	next func() (Row, error) // ends with io.EOF
	held *spill.List[Row]    // after a Preview
}

// Row is a row that holds data. It may have fewer cells than the header.
type Row struct {
	Cells []string
	Line  int
}

// Cell returns a column's value without the space around it, or "" if there is no such column.
func (r Row) Cell(column int) string { return strings.TrimSpace(r.Verbatim(column)) }

// Verbatim is Cell with the space.
func (r Row) Verbatim(column int) string {
	if column < 0 || column >= len(r.Cells) {
		return ""
	}
	return r.Cells[column]
}

// Named reports whether a file's name says that it is a table.
func Named(name string) bool {
	return slices.Contains([]string{".csv", ".tsv", ".tab", ".xlsx", ".xlsm", ".parquet", ".xls", ".ods", ".numbers"}, textfile.Ext(name))
}

// Each visits the table in the file called name, or each that a workbook has.
func Each(ctx context.Context, name string, r io.Reader, layout Layout, visit func(*Table) error) error {
	start, r, err := textfile.Peek(r)
	if err != nil {
		return err
	}
	visitAndClose := func(t *Table) error {
		defer t.close()
		return visit(t)
	}
	switch ext := textfile.Ext(name); {
	// The last is the container of Excel before 2007, and of any workbook with a password.
	case ext == ".ods" || ext == ".numbers" || bytes.HasPrefix(start, []byte("\xD0\xCF\x11\xE0")):
		return fault.Input("%s: this kind of workbook is not read; save it as .xlsx with no password, or as CSV in UTF-8", name)
	case ext == ".zip":
		return fault.Input("%s: zip archives are not read; unpack it", name)
	case ext == ".xlsx" || bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return eachSheet(ctx, name, r, layout, visitAndClose)
	case ext == ".parquet" || bytes.HasPrefix(start, []byte("PAR1\x15")):
		return readParquet(name, r, layout, visitAndClose)
	}
	t, err := Read(ctx, name, r, layout)
	if err != nil {
		return err
	}
	return visitAndClose(t)
}

// Invalid says what is wrong at a line of the file.
func (t *Table) Invalid(line int, problem error) error {
	return fault.Input("%s:%d: %w", t.Name, line, problem)
}

var errNoHeader = errors.New("found no header")

func (t *Table) noHeader(layout Layout) error {
	return fault.Input("%s: %w; a table needs a row that names the columns %s", t.Name, errNoHeader, layout.Columns)
}

// findHeader takes the first row that is a header.
func (t *Table) findHeader(ctx context.Context, layout Layout, next func() (Row, error)) error {
	for titles := 0; titles < maxHeaderLine; {
		row, err := next()
		switch {
		case errors.Is(err, io.EOF) && titles == 0:
			return nil
		case errors.Is(err, io.EOF):
			return t.noHeader(layout)
		case err != nil:
			return err
		case layout.IsHeader(row.Cells):
			// Cells under an unnamed last column are rows that an unquoted separator has shifted.
			for t.Header, t.HeaderLine = row.Cells, row.Line; blank(t.Header[len(t.Header)-1]); {
				t.Header = t.Header[:len(t.Header)-1]
			}
			if titles > 0 {
				progress.Printf(ctx, "%s:%d: taking this line as the header, and the %d above it as a title", t.Name, row.Line, titles)
			}
			return nil
		case !blank(row.Cells...):
			titles++
		}
	}
	return t.noHeader(layout)
}

// Preview is Rows for a reader that must see the rows twice: it keeps them on disk for Rows.
func (t *Table) Preview(ctx context.Context, visit func(Row) error) error {
	held := new(spill.List[Row])
	err := t.Rows(ctx, func(row Row) error {
		if err := held.Add(row); err != nil {
			return err
		}
		return visit(row)
	})
	t.close()
	t.held = held
	return err
}

func (t *Table) close() {
	if t.held != nil {
		t.held.Close()
	}
}

// Rows calls visit with each row in turn.
func (t *Table) Rows(ctx context.Context, visit func(Row) error) error {
	if t.held != nil {
		return t.held.Each(ctx, visit)
	}
	for t.Header != nil && ctx.Err() == nil {
		row, err := t.next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		if width := len(t.Header); len(row.Cells) > width {
			if !blank(row.Cells[width:]...) {
				return t.Invalid(row.Line, t.tooWide(row))
			}
			row.Cells = row.Cells[:width]
		}
		// Tables that were joined end to end repeat the header.
		if blank(row.Cells...) || len(t.Header) > 1 && t.isHeader(row) {
			continue
		}
		if err := visit(row); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (t *Table) isHeader(row Row) bool {
	return slices.EqualFunc(row.Cells, t.Header, func(cell, heading string) bool { return strings.TrimSpace(cell) == strings.TrimSpace(heading) })
}

func (t *Table) tooWide(row Row) error {
	remedy := "give every column a heading"
	if t.Separator != 0 {
		remedy = fmt.Sprintf("put quotes around a cell that holds %q", t.Separator)
	}
	return fmt.Errorf("the row has %d cells but the header has %d; %s", len(row.Cells), len(t.Header), remedy)
}

func blank(cells ...string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
