package lexicon

import (
	"encoding/binary"
	"math"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/linkfleet/linkfleet/internal/names"
)

// Table is one of the lexicon's maps from keys to entities. Its value is stored.
type Table byte

// The tables.
const (
	// Names holds labels and aliases, weighted by popularity.
	Names Table = 'n'
	// Words holds the first and last words of longer names, and what precedes their comma, weighted by popularity.
	Words Table = 'w'
	// Abbreviations holds the beginnings of one-word labels, weighted by popularity.
	Abbreviations Table = 's'
	// Anchors holds the texts of links, and AnchorWords their words, weighted by count.
	Anchors     Table = 'a'
	AnchorWords Table = 'b'
	// Queries holds a search log, weighted by count.
	Queries Table = 'q'
	// Titles holds Wikipedia titles, under TitleKey.
	Titles Table = 't'
	// Translations holds words, with the words of main labels in place of entities, weighted by count.
	Translations Table = 'x'
	// Bags holds main labels as sorted words, weighted by popularity.
	Bags Table = 'y'
)

// kept is how many entities a key keeps, heaviest first.
func (t Table) kept() int {
	switch t {
	case Names:
		return 48
	case Translations, Bags:
		return 3
	}
	return 10
}

// key leaves spaces out, since texts and KBs disagree about them: "U. S.",
// "#NewYork", OCR that joins words, and scripts that need none.
func (t Table) key(folded string) string {
	return string(rune(t)) + strings.ReplaceAll(folded, " ", "")
}

// Traits say how an entity bears a name.
type Traits uint8

// Label is set for a label, as opposed to an alias. The others are the letter
// cases in which the KB writes the name.
const (
	Label Traits = 1 << iota
	Lower
	Title
	Upper
)

// Languages is a lossy set of language codes: it may hold some that were never added.
type Languages uint32

// Language is the set of one code, without its region or script.
func Language(code string) Languages {
	if code == "" {
		return 0
	}
	hash := xxhash.Sum64String(names.Language(code))
	return 1<<(hash%32) | 1<<(hash/32%32)
}

// Has reports whether the set holds a language.
func (set Languages) Has(language Languages) bool { return language != 0 && set&language == language }

// Posting is an entity under a key.
type Posting struct {
	Entity    string
	Weight    float32
	Traits    Traits
	Languages Languages
}

func (p *Posting) merge(other Posting) {
	p.Weight += other.Weight
	p.Traits |= other.Traits
	p.Languages |= other.Languages
}

// postingBytes is the size of a stored posting, without its entity.
const postingBytes = 9

func appendText(data []byte, text string) []byte {
	return append(binary.AppendUvarint(data, uint64(len(text))), text...)
}

func readText(data []byte) (text, rest []byte) {
	length, n := binary.Uvarint(data)
	return data[n : n+int(length)], data[n+int(length):]
}

func appendPosting(data []byte, p Posting) []byte {
	data = binary.LittleEndian.AppendUint32(appendText(data, p.Entity), math.Float32bits(p.Weight))
	return binary.LittleEndian.AppendUint32(append(data, byte(p.Traits)), uint32(p.Languages))
}

func readPosting(data []byte) (p Posting, rest []byte) {
	entity, data := readText(data)
	p.Entity = string(entity)
	p.Weight = math.Float32frombits(binary.LittleEndian.Uint32(data))
	p.Traits, p.Languages = Traits(data[4]), Languages(binary.LittleEndian.Uint32(data[5:]))
	return p, data[postingBytes:]
}
