package links

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/table"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// columns leaves out "id", which in a log is as likely to number the rows.
var columns = table.Columns{
	"query": {"queries", "searchquery", "searchterm"}, "entity": {"entityid", "qid"},
	"count": {"counts", "clicks", "frequency"}, "lang": {"language"},
}

var queryLog = table.Layout{
	Columns:  "query and entity, and may add count and lang",
	IsHeader: func(cells []string) bool { return columns.Has(cells, "query") && columns.Has(cells, "entity") },
}

// ReadQueryLog calls visit with each row of the search logs at locations, and
// fails if there is none. Queries are users' text, so no error or note quotes a cell.
func ReadQueryLog(ctx context.Context, locations []string, visit func(Link) error) error {
	out := sink{visit: visit}
	err := textfile.WalkData(ctx, locations, func(name string, r io.Reader) error {
		return table.Each(ctx, name, r, queryLog, func(t *table.Table) error { return readQueries(ctx, t, out.add) })
	})
	if err == nil && out.added == 0 {
		return fault.Input("found no query with an entity in %s; a search log is a table with the columns %s", strings.Join(locations, ", "), queryLog.Columns)
	}
	return err
}

func readQueries(ctx context.Context, t *table.Table, visit func(Link) error) error {
	at, err := t.Locate(ctx, columns)
	if err != nil {
		return err
	}
	mark, err := t.DecimalMark(ctx, at["count"])
	if err != nil {
		return err
	}
	incomplete := 0
	err = t.Rows(ctx, func(row table.Row) error {
		link := Link{Lang: row.Cell(at["lang"]), Anchor: row.Cell(at["query"]), Entity: row.Cell(at["entity"])}
		if link.Anchor == "" || link.Entity == "" { // a search that led nowhere, or a row of totals
			incomplete++
			return nil
		}
		var err error
		if link.Count, err = parseCount(row.Cell(at["count"]), mark); err != nil {
			return t.Invalid(row.Line, err)
		}
		return visit(link)
	})
	if incomplete > 0 {
		progress.Printf(ctx, "%s: rows left out for want of a query or an entity: %d", t.Name, incomplete)
	}
	return err
}

func parseCount(cell, decimalMark string) (int, error) {
	// Counts are whole, so 1.234 and 1,234 are thousands unless the column shows otherwise.
	notInCell := "."
	if strings.Contains(cell, ".") {
		notInCell = ","
	}
	number, _ := table.PlainNumber(cmp.Or(cell, "1"), cmp.Or(decimalMark, notInCell))
	count, err := strconv.ParseFloat(number, 64)
	if err != nil || count < 0 || count > 1<<53 || count != math.Trunc(count) {
		return 0, errors.New("the count is not a whole number of zero or more; give how often the query led to the entity")
	}
	return int(count), nil
}
