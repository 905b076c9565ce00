package candidates

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Sources is a set of candidate sources. It is also a command-line flag's value.
type Sources uint16

// The sources, in the order of sourceNames.
const (
	Name Sources = 1 << iota
	Word
	Part
	Abbreviation
	Anchor
	QueryLog
	Morphology
	Translation
	Pivot
	Document
	Transliteration
	Dense
	Search
	Maps

	// All is the default. A source that has no data or service proposes nothing.
	All = Maps<<1 - 1
)

var sourceNames = []string{
	"name", "word", "part", "abbreviation", "anchor", "querylog", "morphology", "translation", "pivot", "document",
	"transliteration", "dense", "search", "maps",
}

// Has reports whether the sets have a source in common.
func (s Sources) Has(other Sources) bool { return s&other != 0 }

// Count is the number of sources.
func (s Sources) Count() int { return bits.OnesCount16(uint16(s)) }

// Names lists the sources as users know them.
func (s Sources) Names() []string {
	list := make([]string, 0, s.Count())
	for i, name := range sourceNames {
		if s.Has(1 << i) {
			list = append(list, name)
		}
	}
	return list
}

// String is the list that Set reads.
func (s *Sources) String() string { return strings.Join(s.Names(), ",") }

// Type names the flag's value in help.
func (*Sources) Type() string { return "list" }

// Set reads names separated by commas. If the first has a leading minus, the
// list starts from all sources.
func (s *Sources) Set(list string) error {
	*s = 0
	for i, item := range strings.Split(list, ",") {
		name, without := strings.CutPrefix(strings.ToLower(strings.TrimSpace(item)), "-")
		at := slices.Index(sourceNames, name)
		switch {
		case at < 0:
			return fault.Input("%q is not a candidate source; choose from %s", item, strings.Join(sourceNames, ", "))
		case !without:
			*s |= 1 << at
		case i == 0:
			*s = All &^ (1 << at)
		default:
			*s &^= 1 << at
		}
	}
	return nil
}
