// Package linkdiff compares the links that two revisions make in one text.
package linkdiff

import (
	"cmp"
	"maps"
	"slices"
)

// Span is a mention's offsets.
type Span struct{ Start, End int }

// Links has the entity of each span that is linked.
type Links map[Span]string

// Changed lists, in the text's order, the spans that only one side links, or that the two link differently.
func Changed(before, after Links) []Span {
	spans := slices.AppendSeq(slices.Collect(maps.Keys(before)), maps.Keys(after))
	spans = slices.DeleteFunc(spans, func(s Span) bool { return before[s] == after[s] })
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
	return slices.Compact(spans)
}
