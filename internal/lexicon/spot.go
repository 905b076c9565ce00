package lexicon

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/names"
)

// Spot is a stretch of text, in bytes, that is a key of the lexicon.
type Spot struct{ Start, End int }

// Spot finds every stretch of whole words that is in one of some tables, by start and then end.
func (l *Lexicon) Spot(text string, tables ...Table) []Spot {
	var spots []Spot
	words := split(text)
	for _, table := range tables {
		if !l.IsEmpty(table) {
			spots = l.appendSpots(spots, table, words)
		}
	}
	slices.SortFunc(spots, func(a, b Spot) int { return cmp.Or(cmp.Compare(a.Start, b.Start), cmp.Compare(a.End, b.End)) })
	return slices.Compact(spots)
}

func (l *Lexicon) appendSpots(spots []Spot, table Table, words []word) []Spot {
	// No real name has more words. The bound keeps the work linear whatever the KB holds.
	const longest = 32
	root := l.keys.Accept(l.keys.Start(), byte(table))
	for i, first := range words {
		state := root
		for _, last := range words[i:min(len(words), i+longest)] {
			for j := 0; j < len(last.key) && l.keys.CanMatch(state); j++ {
				state = l.keys.Accept(state, last.key[j])
			}
			if !l.keys.CanMatch(state) {
				break
			}
			if l.keys.IsMatch(state) {
				spots = append(spots, Spot{first.start, last.end})
			}
		}
	}
	return spots
}

// word is a stretch of text at whose edges a name may begin and end.
type word struct {
	start, end int
	key        string
}

// Unspaced reports whether a letter is of a script in which a name may touch
// its neighbours. Korean has spaces, but joins particles to names.
func Unspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul,
		unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

// InWord reports whether a character can be a part of a word.
func InWord(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r) }

func split(text string) []word {
	var words []word
	for at := 0; at < len(text); {
		first, size := utf8.DecodeRuneInString(text[at:])
		start, alone := at, Unspaced(first)
		at += size
		if !InWord(first) || unicode.IsMark(first) {
			continue
		}
		for at < len(text) {
			r, size := utf8.DecodeRuneInString(text[at:])
			if !unicode.IsMark(r) && (alone || !InWord(r) || Unspaced(r)) {
				break
			}
			at += size
		}
		if signs := strings.TrimLeft(text[at:], "+#"); !alone { // As in C++, but not in a+b.
			if next, _ := utf8.DecodeRuneInString(signs); !InWord(next) {
				at = len(text) - len(signs)
			}
		}
		words = append(words, word{start, at, strings.ReplaceAll(names.Fold(text[start:at]), " ", "")})
	}
	return words
}
