package router

import (
	"slices"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Unit is what a caller's offsets count. Inside the pipeline they count bytes.
type Unit int

// The units, in the order of the gRPC API's.
const (
	CodePoints Unit = iota
	UTF8
	UTF16
)

var unitNames = []string{"codepoints", "utf8", "utf16"}

// ParseUnit reads a unit's name. The empty name is CodePoints.
func ParseUnit(name string) (Unit, error) {
	at := slices.Index(unitNames, name)
	if at < 0 && name != "" {
		return 0, fault.Input("offsets cannot count %q; choose codepoints, utf8 or utf16", name)
	}
	return Unit(max(at, 0)), nil
}

func (u Unit) plural() string { return [...]string{"code points", "UTF-8 bytes", "UTF-16 units"}[u] }

// Ruler converts between the byte offsets of a text and those of a unit.
type Ruler struct {
	// The offsets of each character, and of the end.
	bytes, units []int32
}

// NewRuler measures a text.
func NewRuler(text string, unit Unit) Ruler {
	length := utf8.RuneCountInString(text) + 1
	r := Ruler{make([]int32, 0, length), make([]int32, 0, length)}
	position := 0
	for at, character := range text {
		r.bytes, r.units = append(r.bytes, int32(at)), append(r.units, int32(position))
		position += [...]int{1, utf8.RuneLen(character), utf16.RuneLen(character)}[unit]
	}
	return Ruler{append(r.bytes, int32(len(text))), append(r.units, int32(position))}
}

// Len is the text's length in units.
func (r Ruler) Len() int { return int(r.units[len(r.units)-1]) }

// Byte converts an offset in units. It is not whole if it lies outside the text or inside a character.
func (r Ruler) Byte(offset int) (at int, whole bool) {
	if offset < 0 || offset > r.Len() {
		return 0, false
	}
	i, whole := slices.BinarySearch(r.units, int32(offset))
	return int(r.bytes[i]), whole
}

// Offset converts the byte offset of a character to units.
func (r Ruler) Offset(at int) int {
	i, _ := slices.BinarySearch(r.bytes, int32(at))
	return int(r.units[i])
}
