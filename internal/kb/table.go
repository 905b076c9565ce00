package kb

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/table"
)

var layout = table.Layout{
	Columns: "id and label, and may add description, aliases, lang, popularity, types and url",
	// A header has an id and another known column.
	IsHeader: func(cells []string) bool {
		hasID, hasOther := false, false
		for _, cell := range cells {
			r := fieldOf(cell).role
			hasID = hasID || r == id
			hasOther = hasOther || r != id && (r != ignored || misspelt(cell) != "")
		}
		return hasID && hasOther
	},
}

// tableReader makes entities of the rows of a CSV or TSV file.
type tableReader struct {
	file
	*table.Table
	columns     []field
	decimalMark string // "" unless some popularity gives it away
}

func (f file) readTable(r io.Reader) (err error) {
	t := tableReader{file: f}
	if t.Table, err = table.Read(f.ctx, f.name, r, layout); err != nil {
		return err
	}
	if err := t.nameColumns(); err != nil {
		return err
	}
	if t.decimalMark, err = t.DecimalMark(f.ctx, t.column(popularity)); err != nil {
		return err
	}
	// The rows of one entity may be far apart.
	var ids []string
	byID := map[string][]table.Row{}
	err = t.Rows(f.ctx, func(row table.Row) error {
		key := row.Cell(t.column(id))
		if key == "" {
			return t.invalid(row.Line, errors.New("the row has no id; repeat the id on every row of an entity"))
		}
		if byID[key] == nil {
			ids = append(ids, key)
		}
		byID[key] = append(byID[key], row)
		return nil
	})
	for i := 0; err == nil && i < len(ids); i++ {
		err = cmp.Or(t.emitRows(ids[i], byID[ids[i]]), f.ctx.Err())
	}
	return err
}

func (t *tableReader) nameColumns() error {
	for _, name := range t.Header {
		column, err := t.fields.resolve(name, Place{t.name, t.HeaderLine})
		if err == nil && column.role != ignored && !column.role.isList() && slices.Contains(t.columns, column) {
			err = fmt.Errorf("two columns give the %s; remove or rename %.40q", column.role, name)
		}
		if err != nil {
			return t.invalid(t.HeaderLine, err)
		}
		t.columns = append(t.columns, column)
	}
	return nil
}

// column returns the position of a role, or -1.
func (t *tableReader) column(r role) int { return slices.Index(t.columns, field{role: r}) }

// emitRows makes one entity of the rows of an id.
func (t *tableReader) emitRows(key string, rows []table.Row) error {
	var d draft
	for i, row := range rows {
		if err := t.addRow(&d, row); err != nil {
			if i > 0 {
				err = fmt.Errorf("id %.60q is also on line %d: %w", key, rows[0].Line, err)
			}
			return t.invalid(row.Line, err)
		}
	}
	return t.emit(&d, rows[0].Line)
}

func (t *tableReader) addRow(d *draft, row table.Row) error {
	lang := row.Cell(t.column(language))
	for i := range row.Cells {
		column, cell := t.columns[i], row.Cell(i)
		var err error
		switch {
		case column.role == ignored:
			continue
		case column.role == popularity:
			cell, err = t.plainPopularity(cell)
		case column.role.isList():
			cell = strings.ReplaceAll(cell, "\n", "|") // a list typed one item to a line
		}
		if err := cmp.Or(err, d.addCell(column.role, cmp.Or(column.lang, lang), cell)); err != nil {
			return err
		}
	}
	return nil
}

func (t *tableReader) plainPopularity(cell string) (string, error) {
	mark := t.decimalMark
	// With commas between cells and a point in the number, it is as a program wrote it.
	if mark == "" && t.Separator == ',' && !strings.Contains(cell, ",") {
		mark = "."
	}
	number, ok := table.PlainNumber(cell, mark)
	if !ok {
		return "", fmt.Errorf("popularity %q could be a count of thousands or a fraction; write it without grouping, or with other than three decimals", cell)
	}
	return number, nil
}
