package kb

import (
	"bytes"
	"cmp"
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
	// A table is held in memory, since the rows of one entity may be far apart.
	maxTable = 1 << 30
	// The header is looked for in this many lines, under any title.
	maxHeaderLine = 100
)

// table is a CSV or TSV file, from its header on.
type table struct {
	file
	separator   rune
	header      []string
	headerLine  int
	columns     []field
	decimalMark string // "" unless some popularity gives it away
}

func (f file) readTable(r io.Reader) error {
	t := table{file: f}
	var body bytes.Buffer
	titleLines := 0
	err := textfile.Lines(f.name, r, func(number int, line []byte) error {
		switch {
		case t.header != nil:
			if body.Len() > maxTable {
				return f.invalid(number, fmt.Errorf("the table is larger than %d GiB; split it, or use JSON Lines", maxTable>>30))
			}
			body.Write(line)
			return body.WriteByte('\n')
		case t.findHeader(line):
			t.headerLine = number
			return t.nameColumns()
		case len(bytes.Trim(line, "\t ,;\"")) > 0:
			if titleLines++; titleLines >= maxHeaderLine {
				return t.noHeader()
			}
		}
		return nil
	})
	switch {
	case err != nil:
		return err
	case titleLines > 0 && t.header == nil:
		return t.noHeader()
	case titleLines > 0:
		progress.Printf(f.ctx, "%s: taking this line as the header, and the %d above it as a title", Place{f.name, t.headerLine}, titleLines)
	case t.header == nil:
		return nil
	}
	rows, err := t.readRows(body.Bytes())
	if err != nil {
		return err
	}
	return t.emitRows(rows)
}

func (t *table) noHeader() error {
	return fault.Input("%s: found no header; a table needs a row that names the columns id and label, and may add description, aliases, lang, popularity, types and url", t.name)
}

// findHeader takes line as the header if some separator splits it into an id
// and another known column.
func (t *table) findHeader(line []byte) bool {
	for _, separator := range ",;\t|" {
		cells, _ := newCSV(line, separator, true).Read()
		hasID, hasOther := false, false
		for _, cell := range cells {
			r := fieldOf(cell).role
			hasID = hasID || r == id
			hasOther = hasOther || r != id && (r != ignored || misspelt(cell) != "")
		}
		if hasID && hasOther {
			t.separator, t.header = separator, cells
			return true
		}
	}
	return false
}

func (t *table) nameColumns() error {
	// Cells under an unnamed last column are rows that an unquoted separator has shifted.
	for blank(t.header[len(t.header)-1]) {
		t.header = t.header[:len(t.header)-1]
	}
	for _, name := range t.header {
		column, err := t.fields.resolve(name, Place{t.name, t.headerLine})
		if err == nil && column.role != ignored && !column.role.isList() && slices.Contains(t.columns, column) {
			err = fmt.Errorf("two columns give the %s; remove or rename %.40q", column.role, name)
		}
		if err != nil {
			return t.invalid(t.headerLine, err)
		}
		t.columns = append(t.columns, column)
	}
	return nil
}

func newCSV(text []byte, separator rune, lazyQuotes bool) *csv.Reader {
	r := csv.NewReader(bytes.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.LazyQuotes = separator, -1, lazyQuotes
	r.TrimLeadingSpace = separator != '\t' // it would trim the tabs of empty cells
	return r
}

type row struct {
	cells []string
	line  int
}

// readRows returns the rows that hold data.
func (t *table) readRows(body []byte) ([]row, error) {
	var rows []row
	for records := newCSV(body, t.separator, true); ; {
		start := records.InputOffset()
		cells, err := records.Read()
		if err == io.EOF {
			return rows, nil
		}
		if err != nil {
			return nil, fault.Input("%s: %w", t.name, err)
		}
		line, _ := records.FieldPos(0)
		line += t.headerLine
		if err := t.checkRow(cells, body[start:records.InputOffset()]); err != nil {
			return nil, t.invalid(line, err)
		}
		// Tables that were joined end to end repeat the header.
		isHeader := len(cells) >= len(t.header) && slices.Equal(cells[:len(t.header)], t.header)
		if !isHeader && !blank(cells...) {
			rows = append(rows, row{cells, line})
		}
	}
}

// emitRows makes one entity of the rows of each id, in order of first appearance.
func (t *table) emitRows(rows []row) error {
	byID := map[string][]row{}
	for _, r := range rows {
		key := t.cell(r.cells, id)
		byID[key] = append(byID[key], r)
		t.decimalMark = cmp.Or(t.decimalMark, decimalMarkOf(t.cell(r.cells, popularity)))
	}
	for _, first := range rows {
		key := t.cell(first.cells, id)
		if byID[key][0].line != first.line {
			continue
		}
		var d draft
		for _, r := range byID[key] {
			if err := t.addRow(&d, r.cells); err != nil {
				if r.line != first.line {
					err = fmt.Errorf("id %.60q is also on line %d: %w", key, first.line, err)
				}
				return t.invalid(r.line, err)
			}
		}
		if err := cmp.Or(t.emit(&d, first.line), t.ctx.Err()); err != nil {
			return err
		}
	}
	return nil
}

// checkRow refuses a row whose cells may not be the ones that its author meant.
func (t *table) checkRow(cells []string, raw []byte) error {
	// A quote inside a cell, as in 5" disk, is harmless. One that opens a cell
	// and does not close it takes in the cells and rows that follow.
	if bytes.ContainsRune(raw, '"') {
		_, err := newCSV(raw, t.separator, false).Read()
		swallowed := slices.ContainsFunc(cells, func(cell string) bool { return strings.Contains(cell, "\n") })
		if errors.Is(err, csv.ErrQuote) || err != nil && swallowed {
			return errors.New(`a cell starts with " but does not end with it; put the whole cell in quotes, and double the quotes inside it`)
		}
	}
	if len(cells) > len(t.columns) && !blank(cells[len(t.columns):]...) {
		return fmt.Errorf("the row has %d cells but the header has %d; put quotes around a cell that holds %q", len(cells), len(t.columns), t.separator)
	}
	if t.cell(cells, id) == "" && !blank(cells...) {
		return errors.New("the row has no id; repeat the id on every row of an entity")
	}
	return nil
}

func (t *table) addRow(d *draft, cells []string) error {
	lang := t.cell(cells, language)
	for i, cell := range cells[:min(len(cells), len(t.columns))] {
		column := t.columns[i]
		cell = strings.TrimSpace(cell)
		var err error
		switch {
		case column.role == ignored:
			continue
		case column.role == popularity:
			cell, err = plainNumber(cell, t.decimalMark, t.separator)
		case column.role.isList():
			cell = strings.ReplaceAll(cell, "\n", "|") // a list typed one item to a line
		}
		if err := cmp.Or(err, d.addCell(column.role, cmp.Or(column.lang, lang), cell)); err != nil {
			return err
		}
	}
	return nil
}

// cell returns a row's value for a role, or "" if it has none.
func (t *table) cell(cells []string, r role) string {
	if i := slices.Index(t.columns, field{role: r}); 0 <= i && i < len(cells) {
		return strings.TrimSpace(cells[i])
	}
	return ""
}

func blank(cells ...string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return strings.TrimSpace(cell) != "" })
}
