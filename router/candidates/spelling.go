package candidates

import (
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/names"
)

// Spelling says how a mention's romanised text resembles a name's. Each value is from 0 to 1.
type Spelling struct {
	// Letters and Sounds are edit similarities.
	Letters, Sounds float32
	// Stem is the share of the shorter that both begin with: high for inflections and abbreviations.
	Stem float32
	// Length is the mention's share of their lengths together.
	Length float32
	// MentionWords and NameWords are the shares of each side's words that begin like one of the other's.
	MentionWords, NameWords float32
	// MentionEnd and NameEnd say how much each side's last word, often a surname, sounds like any of the other's.
	MentionEnd, NameEnd float32
	// Digits is 1 if their numbers differ, as for "Apollo 11" and "Apollo 13".
	Digits float32
}

// compareSpelling measures a mention against the name that sounds most like it.
func compareSpelling(mention string, closest []string) (s Spelling) {
	if mention == "" || len(closest) == 0 {
		return s
	}
	name := closest[0]
	for _, other := range closest {
		if other == mention {
			return Spelling{Letters: 1, Sounds: 1, Stem: 1, Length: 0.5, MentionWords: 1, NameWords: 1, MentionEnd: 1, NameEnd: 1}
		}
		s.Letters = max(s.Letters, names.Similarity(mention, other))
		if sounds := names.SoundSimilarity(mention, other); sounds > s.Sounds {
			s.Sounds, name = sounds, other
		}
	}
	s.Stem = float32(commonPrefix(mention, name)) / float32(min(len(mention), len(name)))
	s.Length = float32(len(mention)) / float32(len(mention)+len(name))
	s.MentionWords, s.NameWords = sharedWords(mention, name), sharedWords(name, mention)
	s.MentionEnd, s.NameEnd = lastWordIn(mention, name), lastWordIn(name, mention)
	if !slices.Equal(digits(mention), digits(name)) {
		s.Digits = 1
	}
	return s
}

func lastWordIn(a, b string) (likeness float32) {
	last := a[strings.LastIndexByte(a, ' ')+1:]
	for word := range strings.FieldsSeq(b) {
		likeness = max(likeness, names.SoundSimilarity(last, word))
	}
	return likeness
}

func commonPrefix(a, b string) int {
	n := 0
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}

// sharedWords is the mean, over the words of a, of the longest share that a word of b begins with.
func sharedWords(a, b string) float32 {
	var sum, words float32
	for word := range strings.FieldsSeq(a) {
		longest := 0
		for other := range strings.FieldsSeq(b) {
			longest = max(longest, commonPrefix(word, other))
		}
		sum += float32(longest) / float32(len(word))
		words++
	}
	return sum / max(words, 1)
}

func digits(romanized string) (found []byte) {
	for _, c := range []byte(romanized) {
		if '0' <= c && c <= '9' {
			found = append(found, c)
		}
	}
	return found
}
