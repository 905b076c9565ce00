package table

import (
	"io"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// Pairs visits the lines of a tab-separated file that has no header and at least
// two columns, which are described for errors. Names hold commas and stray
// quotes too often for any other separator to be guessed.
func Pairs(name string, r io.Reader, columns string, visit func(cells []string)) error {
	return textfile.Lines(name, r, func(number int, line []byte) error {
		cells := strings.Split(strings.TrimSpace(string(line)), "\t")
		for i, cell := range cells {
			if cell = strings.TrimSpace(cell); len(cell) > 1 && cell[0] == '"' && cell[len(cell)-1] == '"' {
				cell = strings.ReplaceAll(cell[1:len(cell)-1], `""`, `"`)
			}
			cells[i] = cell
		}
		if len(cells) >= 2 {
			visit(cells)
		} else if cells[0] != "" {
			return fault.Input("%s:%d: the line has one column; it needs %s, with a tab between them", name, number, columns)
		}
		return nil
	})
}
