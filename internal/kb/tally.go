package kb

import (
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// tally counts what was left out, by the reason.
type tally map[string]int64

func (t tally) String() string {
	var parts []string
	for _, reason := range slices.Sorted(maps.Keys(t)) {
		parts = append(parts, humanize.Comma(t[reason])+" "+reason)
	}
	return strings.Join(parts, "; ")
}
