package kb

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/linkfleet/linkfleet/internal/table"
)

func (f file) readTables(r io.Reader) error {
	layout := table.Layout{
		Columns: "id and label, and may add description, aliases, lang, popularity, types and url; map other headings as in --column id=SKU",
		// A header has an id and another known column.
		IsHeader: func(cells []string) bool {
			hasID, hasOther := false, false
			for _, cell := range cells {
				r := f.fields.lookUp(cell).role
				hasID = hasID || r == id
				hasOther = hasOther || r != id && (r != ignored || misspelt(cell) != "")
			}
			return hasID && hasOther
		},
		Ignores: func(heading string) bool { return f.fields.lookUp(heading).role == ignored },
		Sheet:   f.Sheet,
	}
	return table.Each(f.ctx, f.name, r, layout, func(t *table.Table) error {
		return (&tableReader{file: file{f.reader, t.Name}, Table: t}).read()
	})
}

// tableReader makes entities of the rows of a table.
type tableReader struct {
	file
	*table.Table
	columns     []field
	decimalMark string // "" unless some popularity gives it away
}

// unfinished is an entity that may have further rows.
type unfinished struct {
	draft
	line int
}

// read counts each id's rows first. They may be far apart, and an entity is then held only until its last.
func (t *tableReader) read() error {
	if err := t.nameColumns(); err != nil {
		return err
	}
	ids, popularities := t.column(id), t.column(popularity)
	rowsLeft := map[uint64]int32{} // by a hash of the id, since ids would take several times the memory
	err := t.Preview(t.ctx, func(row table.Row) error {
		if row.Cell(ids) == "" {
			return t.invalid(row.Line, errors.New("the row has no id; repeat the id on every row of an entity, and merge no cells"))
		}
		if t.decimalMark == "" && popularities >= 0 {
			t.decimalMark = table.DecimalMarkOf(row.Cell(popularities))
		}
		rowsLeft[xxhash.Sum64String(row.Cell(ids))]++
		return nil
	})
	if err != nil {
		return err
	}
	open := map[uint64][]*unfinished{}
	return t.Rows(t.ctx, func(row table.Row) error {
		key := row.Cell(ids)
		hash := xxhash.Sum64String(key)
		entities := open[hash]
		at := slices.IndexFunc(entities, func(u *unfinished) bool { return u.ID == key })
		if at < 0 {
			at, entities = len(entities), append(entities, &unfinished{line: row.Line})
		}
		if err := t.addRow(&entities[at].draft, row); err != nil {
			if first := entities[at].line; first != row.Line {
				err = fmt.Errorf("id %.60q is also on line %d: %w", key, first, err)
			}
			return t.invalid(row.Line, err)
		}
		if rowsLeft[hash]--; rowsLeft[hash] > 0 {
			open[hash] = entities
			return nil
		}
		delete(open, hash)
		for _, u := range entities {
			if err := t.emit(&u.draft, u.line); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *tableReader) nameColumns() error {
	for _, name := range t.Header {
		column, err := t.fields.resolve(name, Place{t.name, t.HeaderLine})
		if err != nil {
			return t.invalid(t.HeaderLine, err)
		}
		t.columns = append(t.columns, column)
	}
	for i, column := range t.columns {
		switch {
		case slices.ContainsFunc(t.columns, column.yieldsTo):
			t.columns[i] = field{}
		case column.role != ignored && !column.role.isList() && slices.Contains(t.columns[:i], column):
			return t.invalid(t.HeaderLine, fmt.Errorf("two columns give the %s; remove or rename %.40q", column.role, t.Header[i]))
		}
	}
	return nil
}

// column returns the position of a role, or -1.
func (t *tableReader) column(r role) int {
	return slices.IndexFunc(t.columns, func(f field) bool { return f.role == r })
}

var (
	// What a spreadsheet leaves of a value that it has lost.
	lostValues = []string{"#N/A", "#REF!", "#NAME?", "#VALUE!", "#DIV/0!", "#NUM!", "#NULL!"}
	roundedID  = regexp.MustCompile(`^\d([.,]\d+)?E\+\d\d$`)
)

func (t *tableReader) addRow(d *draft, row table.Row) error {
	lang := row.Cell(t.column(language))
	for i := range row.Cells {
		column, cell := t.columns[i], row.Cell(i)
		var err error
		switch {
		case column.role == ignored || cell == "":
		case slices.Contains(lostValues, cell):
			err = fmt.Errorf("%s is %s, the error of a formula; correct it, or empty the cell", column.role, cell)
		case column.role == id && strings.Contains(cell, "E+") && roundedID.MatchString(cell):
			err = fmt.Errorf("id %q is a long number that a spreadsheet has rounded; give the workbook itself, or format the column as text", cell)
		case t.Nested != nil && t.Nested[i] || column.role.isList() && cell[0] == '[' && jsontext.Value(cell).IsValid():
			err = d.addJSON(column, lang, cell)
		case column.role == popularity:
			cell, err = t.plainPopularity(cell)
			err = cmp.Or(err, d.add(popularity, "", cell))
		case column.role.isList(): // It may be typed one item to a line.
			err = d.addCell(column.role, cmp.Or(column.lang, lang), strings.ReplaceAll(cell, "\n", "|"))
		default:
			err = d.add(column.role, cmp.Or(column.lang, lang), cell)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *tableReader) plainPopularity(cell string) (string, error) {
	mark := t.decimalMark
	// With typed cells, or commas between them, a point is as a program wrote it.
	if mark == "" && (t.Separator == ',' || t.Separator == 0) && !strings.Contains(cell, ",") {
		mark = "."
	}
	number, ok := table.PlainNumber(cell, mark)
	if !ok {
		return "", fmt.Errorf("popularity %q could be a count of thousands or a fraction; write it without grouping, or with other than three decimals", cell)
	}
	return number, nil
}
