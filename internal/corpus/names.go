package corpus

import (
	"io"
	"path"
	"strings"

	"github.com/linkfleet/linkfleet/internal/table"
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
	err = table.Pairs(name, r, "a name and an entity's id", func(cells []string) {
		set.Names, set.Entities = append(set.Names, cells[0]), append(set.Entities, cells[1])
	})
	return set, err
}
