package indexer

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/textfile"
)

// idList has the id of each imported vector. Millions of separate strings
// would take twice the memory, and be traced by every garbage collection.
type idList struct {
	joined string
	// starts has one more element than there are ids.
	starts []int
}

func (l idList) len() int           { return len(l.starts) - 1 }
func (l idList) at(line int) string { return l.joined[l.starts[line]:l.starts[line+1]] }

func readIDs(ctx context.Context, location string) (idList, error) {
	var joined strings.Builder
	starts, blank := []int{0}, false
	err := textfile.Walk(ctx, []string{location}, func(name string, r io.Reader) error {
		return textfile.Lines(name, r, func(_ int, line []byte) error {
			switch id := bytes.TrimSpace(line); {
			case len(id) == 0:
				blank = true
			case blank: // Line n names row n, so skipping a line would misname every later row.
				return fault.Input("%s:%d: the line is empty; each line names the row of its number", location, len(starts))
			default:
				joined.Write(id)
				starts = append(starts, joined.Len())
			}
			return nil
		})
	})
	return idList{joined.String(), starts}, err
}
