package table

import (
	"context"
	"regexp"
	"strings"
)

var (
	spacing      = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "")
	oneGroup     = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	decimalPoint = regexp.MustCompile(`^([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d*)(\.\d+)?([eE][+-]?\d+)?$`) // groups of two are Indian
	decimalComma = regexp.MustCompile(`^([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][+-]?\d+)?$`)
)

// DecimalMarkOf returns "." or "," if a number can be read in only one way.
func DecimalMarkOf(cell string) string {
	if !strings.ContainsAny(cell, ".,") {
		return ""
	}
	number := spacing.Replace(cell)
	switch point, comma := decimalPoint.MatchString(number), decimalComma.MatchString(number); {
	case point == comma:
		return ""
	case point:
		return "."
	default:
		return ","
	}
}

// DecimalMark returns "." or "," if some number of a column gives the mark away. It comes before Rows.
func (t *Table) DecimalMark(ctx context.Context, column int) (mark string, err error) {
	if column < 0 {
		return "", nil
	}
	err = t.Preview(ctx, func(row Row) error {
		if mark == "" {
			mark = DecimalMarkOf(row.Cell(column))
		}
		return nil
	})
	return mark, err
}

// PlainNumber undoes a spreadsheet's grouping of digits and its decimal comma.
// A number such as 1,234 is read by the decimal mark of its column, and is not ok without one.
func PlainNumber(cell, columnMark string) (number string, ok bool) {
	number = spacing.Replace(cell)
	mark := DecimalMarkOf(cell)
	if mark == "" && oneGroup.MatchString(number) {
		if mark = columnMark; mark == "" {
			return "", false
		}
	}
	switch mark {
	case ".":
		return strings.ReplaceAll(number, ",", ""), true
	case ",":
		return strings.Replace(strings.ReplaceAll(number, ".", ""), ",", ".", 1), true
	default:
		return number, true
	}
}
