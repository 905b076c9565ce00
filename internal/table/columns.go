package table

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/progress"
)

// Columns lists the columns that a reader knows, each with the other headings that it may have.
type Columns map[string][]string

var wordBreaks = strings.NewReplacer(" ", "", "_", "", "-", "")

// of returns the column that a heading names, or "".
func (c Columns) of(heading string) string {
	heading = wordBreaks.Replace(strings.ToLower(strings.TrimSpace(heading)))
	for column, others := range c {
		if heading == column || slices.Contains(others, heading) {
			return column
		}
	}
	return ""
}

// Has reports whether one of some headings names a column.
func (c Columns) Has(headings []string, column string) bool {
	return slices.ContainsFunc(headings, func(heading string) bool { return c.of(heading) == column })
}

// Locate returns the place of each column in the header, or -1.
func (t *Table) Locate(ctx context.Context, columns Columns) (map[string]int, error) {
	at := map[string]int{}
	for column := range columns {
		at[column] = -1
	}
	for i, heading := range t.Header {
		switch column := columns.of(heading); {
		case column == "":
			progress.Printf(ctx, "%s:%d: ignoring the column %.40q", t.Name, t.HeaderLine, heading)
		case at[column] >= 0:
			return nil, t.Invalid(t.HeaderLine, fmt.Errorf("two columns give the %s; remove or rename %.40q", column, heading))
		default:
			at[column] = i
		}
	}
	return at, nil
}
