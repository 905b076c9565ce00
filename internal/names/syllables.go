package names

import (
	"slices"
	"strings"
)

// This file holds the readings that depend on the syllables around a letter.

func isVowel(c byte) bool { return c == 'a' || c == 'e' || c == 'i' || c == 'o' || c == 'u' }

func (s sound) startsWithVowel() bool { return s.text != "" && isVowel(s.text[0]) }
func (s sound) endsWithVowel() bool   { return s.open || s.text != "" && isVowel(s.text[len(s.text)-1]) }
func (s sound) isOneOf(texts ...string) bool {
	return slices.Contains(texts, s.text)
}

// hasVowel reports whether word[i] is a consonant with a vowel of its own.
func hasVowel(word []sound, i int) bool {
	if i >= len(word) || word[i].startsWithVowel() {
		return false
	}
	return word[i].open || i+1 < len(word) && word[i+1].joins && word[i+1].startsWithVowel()
}

// northIndic drops the inherent vowel where Hindi and its relatives do: at the
// end of a word, and between two syllables that keep theirs.
func northIndic(word []sound) {
	assimilateNasals(word)
	for i := len(word) - 1; i > 0; i-- {
		afterVowel := word[i-1].endsWithVowel() || isAnusvara(word[i-1])
		if i == len(word)-1 && (afterVowel || !word[i].isOneOf("r", "y")) || afterVowel && hasVowel(word, i+1) {
			word[i].open = false
		}
	}
}

// isAnusvara relies on the common layout of the Indic blocks.
func isAnusvara(s sound) bool { return s.char&0x7f == 0x02 || s.char == 'ੰ' }

// assimilateNasals reads the anusvara as m before a labial.
func assimilateNasals(word []sound) {
	for i := 1; i < len(word); i++ {
		if isAnusvara(word[i-1]) && word[i].isOneOf("p", "b", "bh", "m") {
			word[i-1].text = "m"
		}
	}
}

var tamilVoiced = map[string]string{"k": "g", "t": "d", "p": "b"}

// voiceTamil voices the stops, which Tamil does not write apart, after a nasal
// and between vowels.
func voiceTamil(word []sound) {
	for i := 1; i < len(word); i++ {
		afterNasal := !word[i-1].open && word[i-1].isOneOf("n", "m")
		if voiced, ok := tamilVoiced[word[i].text]; ok && (afterNasal || word[i-1].endsWithVowel() && hasVowel(word, i)) {
			word[i].text = voiced
		}
	}
}

// formsCluster reports whether two consonants start a Thai or Khmer syllable together.
func formsCluster(first, second sound) bool {
	return second.isOneOf("r", "l") && first.isOneOf("k", "p", "b", "f") ||
		second.text == "r" && first.isOneOf("t", "d") ||
		second.text == "w" && first.text == "k" ||
		first.text == "s" && second.isOneOf("t", "p", "k", "w")
}

// closeSyllables decides which bare consonants end a syllable, in scripts that
// do not mark them. The others get o in a closed syllable and a in an open one.
func closeSyllables(word []sound) {
	for i := range word {
		s := &word[i]
		switch {
		case !s.open:
		case s.text == "": // The vowel carrier is itself a vowel when bare.
			s.text, s.open = "o", false
		case i == len(word)-2 && word[i+1].open && word[i+1].text != "":
			s.text, s.open = s.text+"o", false
		case i == len(word)-1, i > 0 && word[i-1].endsWithVowel(), word[i+1].open && word[i+1].text == "":
			s.open = false
		case word[i+1].open && word[i+1].text == "w": // Between consonants, w is a vowel.
			s.open, word[i+1].text, word[i+1].open = false, "ua", false
		case formsCluster(*s, word[i+1]):
			s.open = false
		case word[i+1].open:
			s.text, s.open = s.text+"o", false
		}
	}
}

// orderThai moves the vowels that Thai and Lao write before their consonant to
// where they are spoken.
func orderThai(word []sound) {
	for i := 0; i+1 < len(word); i++ {
		vowel := word[i]
		if column := vowel.char & 0x7f; column < 0x40 || column > 0x44 || !vowel.startsWithVowel() || word[i+1].startsWithVowel() {
			continue
		}
		end := i + 1
		if end+1 < len(word) && word[end].open && formsCluster(word[end], word[end+1]) && continuesSyllable(word, end+1) {
			end++
		}
		for ; i < end; i++ {
			word[i] = word[i+1]
			word[i].open = false
		}
		word[i] = vowel
		if i+1 < len(word) {
			mergeThaiVowel(&word[i], &word[i+1])
		}
	}
	closeSyllables(word)
}

// continuesSyllable reports whether word[i], the second of a possible cluster,
// belongs to a vowel written before the first rather than to one of its own.
func continuesSyllable(word []sound, i int) bool {
	if i+1 == len(word) {
		return word[i].text == "r"
	}
	return word[i].open || word[i+1].isOneOf("ia", "ua")
}

// mergeThaiVowel reads a vowel that is written on both sides of its consonant.
func mergeThaiVowel(before, after *sound) {
	switch {
	case after.isOneOf("ia", "ua"):
		before.text = ""
	case after.joins && after.char&0x7f == 0x32 && before.text == "e": // sara aa
		before.text, after.text = "a", "o"
	case after.joins && after.startsWithVowel(), after.open && after.text == "" && before.text == "e":
		*after = *before
		after.char, before.text = 0, ""
	}
}

// findTibetanRoot keeps the inherent vowel for the root letter of a syllable
// alone, and drops the silent letters before it.
func findTibetanRoot(syllable []sound) {
	root := slices.IndexFunc(syllable, func(s sound) bool { return s.joins })
	switch {
	case root > 0 && (syllable[root].startsWithVowel() || syllable[root].isOneOf("y", "r", "l", "w", "h")):
		root--
	case root >= 0:
	case len(syllable) > 3, len(syllable) == 3 && syllable[2].text != "s":
		root = 1
	default:
		root = 0
	}
	for i := range syllable {
		switch s := &syllable[i]; {
		case i < root, i > root && i == len(syllable)-1 && s.open && s.isOneOf("s", "d"):
			*s = sound{}
		case i > root && !s.joins:
			s.open = false
		}
	}
}

// joinSmallKana lets a small kana replace the vowel before it: キャ is kya.
func joinSmallKana(word []sound) {
	for i := 1; i < len(word); i++ {
		before, small := &word[i-1], &word[i]
		if !small.joins || !before.endsWithVowel() {
			continue
		}
		switch before.text = strings.TrimRight(before.text, "aeiou"); {
		case before.isOneOf("sh", "ch", "j"):
			small.text = strings.TrimPrefix(small.text, "y")
		case before.char == 'ウ':
			before.text = "w"
		case before.char == 'イ':
			before.text = "y"
		case before.char == 'ク':
			before.text = "kw"
		}
	}
}
