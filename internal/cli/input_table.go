package cli

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/router"
)

// documentFields are what a table's columns may hold, each with its other heading.
var documentFields = map[string]string{"text": "text", "id": "id", "lang": "lang", "language": "lang"}

// documentColumns is the value of link's --column, where a heading alone is that of the text.
type documentColumns struct{ table.Mapping }

func (c *documentColumns) Set(pair string) error {
	field, _, found := strings.Cut(pair, "=")
	if !found {
		return c.Mapping.Set("text=" + pair)
	}
	if documentFields[strings.ToLower(strings.TrimSpace(field))] == "" {
		return fmt.Errorf("%q is not a field of a document; map text, id or lang, as in text=Body", field)
	}
	return c.Mapping.Set(pair)
}

// headings returns those that the user named for a field.
func (c *documentColumns) headings(field string) (headings []string) {
	for _, m := range c.Mapping {
		if documentFields[m.Field] == field {
			headings = append(headings, m.Heading)
		}
	}
	return headings
}

// fieldOf returns what a column holds, or "".
func (c *documentColumns) fieldOf(heading string) string {
	if mapped, found := c.Field(heading); found {
		return documentFields[mapped]
	}
	if field := documentFields[strings.ToLower(strings.TrimSpace(heading))]; len(c.headings(field)) == 0 {
		return field
	}
	return ""
}

// readTables yields a document for each row.
func (c *documentColumns) readTables(ctx context.Context, name string, r io.Reader, sheet string, yield func(placed) error) error {
	layout := table.Layout{
		Columns: fmt.Sprintf("%q and perhaps id and lang; --column names the one with the text", append(c.headings("text"), "text")[0]),
		IsHeader: func(cells []string) bool {
			return slices.ContainsFunc(cells, func(cell string) bool { return c.fieldOf(cell) == "text" })
		},
		Ignores: func(heading string) bool { return c.fieldOf(heading) == "" },
		Sheet:   sheet,
	}
	return table.Each(ctx, name, r, layout, func(t *table.Table) error {
		at, err := c.locate(t.Header)
		if err != nil {
			return t.Invalid(t.HeaderLine, err)
		}
		return t.Rows(ctx, func(row table.Row) error {
			return yield(placed{router.Document{ID: row.Cell(at["id"]), Text: row.Verbatim(at["text"]), Lang: row.Cell(at["lang"])}, t.Name, row.Line})
		})
	})
}

func (c *documentColumns) locate(header []string) (map[string]int, error) {
	at := map[string]int{"text": -1, "id": -1, "lang": -1}
	for i, heading := range header {
		if field := c.fieldOf(heading); field != "" && at[field] >= 0 {
			return nil, fmt.Errorf("two columns give the %s; choose one, or rename %.40q", field, heading)
		} else if field != "" {
			at[field] = i
		}
	}
	for _, m := range c.Mapping {
		if header != nil && at[documentFields[m.Field]] < 0 {
			return nil, fmt.Errorf("there is no column %q; check its spelling", m.Heading)
		}
	}
	return at, nil
}
