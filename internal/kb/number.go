package kb

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	spacing      = strings.NewReplacer(" ", "", "\u00a0", "", "\u202f", "", "'", "", "’", "")
	oneGroup     = regexp.MustCompile(`^[1-9]\d{0,2}[.,]\d{3}$`)
	decimalPoint = regexp.MustCompile(`^([1-9]\d{0,2}(,\d{2,3})*,\d{3}|\d*)(\.\d+)?([eE][+-]?\d+)?$`) // groups of two are Indian
	decimalComma = regexp.MustCompile(`^([1-9]\d{0,2}(\.\d{3})+|\d*)(,\d+)?([eE][+-]?\d+)?$`)
)

// decimalMarkOf returns "." or "," if a number can be read in only one way.
func decimalMarkOf(cell string) string {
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

// plainNumber undoes a spreadsheet's grouping of digits and its decimal comma.
// A number such as 1,234 is read by the decimal mark of its column.
func plainNumber(cell, columnMark string, separator rune) (string, error) {
	number, mark := spacing.Replace(cell), decimalMarkOf(cell)
	if oneGroup.MatchString(number) {
		mark = columnMark
		// With commas between cells and a point in the number, it is as a program wrote it.
		if mark == "" && (separator != ',' || strings.Contains(number, ",")) {
			return "", fmt.Errorf("popularity %q could be a count of thousands or a fraction; write it without grouping, or with other than three decimals", cell)
		}
	}
	switch mark {
	case ".":
		return strings.ReplaceAll(number, ",", ""), nil
	case ",":
		return strings.Replace(strings.ReplaceAll(number, ".", ""), ",", ".", 1), nil
	default:
		return number, nil
	}
}
