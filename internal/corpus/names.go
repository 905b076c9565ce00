package corpus

import (
	"io"
	"path"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// NameSet is one table of names, without context, and their entities.
type NameSet struct {
	// Lang is the file's name up to its first dot, as in sw.test.tsv.
	Lang            string
	Names, Entities []string
}

// ParseNames loads a tab-separated file with no header, whose first two
// columns are a name and its entity's id.
func ParseNames(name string, r io.Reader) (set NameSet, err error) {
	set.Lang, _, _ = strings.Cut(path.Base(name), ".")
	err = textfile.Lines(name, r, func(number int, line []byte) error {
		columns := strings.Split(strings.TrimSpace(string(line)), "\t")
		if len(columns) >= 2 {
			set.Names, set.Entities = append(set.Names, columns[0]), append(set.Entities, strings.TrimSpace(columns[1]))
		} else if columns[0] != "" {
			return fault.Input("%s:%d: the line has one column; it needs a name, a tab and an entity's id", name, number)
		}
		return nil
	})
	return set, err
}
