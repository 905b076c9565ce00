// Package morph undoes the prefixes and suffixes that languages put on names.
//
// It only guesses dictionary forms. A guess counts if the lexicon has it, so a
// rule that fires too often costs a look-up and nothing else.
package morph

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// shortestStem, in letters, keeps a rule from reducing a word to an abbreviation.
	shortestStem = 3
	// In a longer name than this, only the outer words are taken to be inflected.
	agreeingWords = 3
	maxVariants   = 48
)

// Rule replaces the start or the end of a folded word. One of Prefix and Suffix is set.
type Rule struct {
	Prefix      string `json:"prefix,omitempty"`
	Suffix      string `json:"suffix,omitempty"`
	Replacement string `json:"replacement,omitempty"`
}

// Rules are listed by language.
type Rules map[string][]Rule

// Merge adds other's rules, and orders each language's from the longest affix down.
func (rules Rules) Merge(other Rules) {
	for lang, more := range other {
		all := slices.Concat(rules[lang], more)
		slices.SortFunc(all, func(a, b Rule) int {
			return cmp.Or(cmp.Compare(len(b.Prefix)+len(b.Suffix), len(a.Prefix)+len(a.Suffix)),
				strings.Compare(a.Prefix, b.Prefix), strings.Compare(a.Suffix, b.Suffix), strings.Compare(a.Replacement, b.Replacement))
		})
		rules[lang] = slices.Compact(all)
	}
}

// Variants guesses the dictionary forms of a folded name, likeliest first.
func (rules Rules) Variants(lang, folded string) []string {
	own := rules[lang]
	if len(own) == 0 {
		return nil
	}
	variants := append([]string{folded}, undo(own, folded, false)...)
	for _, stem := range slices.Clone(variants) {
		variants = append(variants, undo(own, stem, true)...)
	}
	// Given names and adjectives agree with the last word, as in "Тараса Шевченка".
	if words := strings.Fields(folded); len(words) <= agreeingWords {
		at := len(folded)
		for i := len(words) - 2; i >= 0; i-- {
			at = strings.LastIndexByte(folded[:at], ' ')
			stems := undo(own, folded[:at], false)
			for _, variant := range slices.Clone(variants) {
				if rest, intact := strings.CutPrefix(variant, folded[:at+1]); intact {
					for _, stem := range stems {
						variants = append(variants, stem+" "+rest)
					}
				}
			}
		}
	}
	return variants[1:min(len(variants), 1+maxVariants)]
}

// undo applies each of the prefix rules, or of the suffix rules, that fits a text.
func undo(rules []Rule, text string, prefixes bool) (undone []string) {
	for _, r := range rules {
		switch {
		case prefixes && r.Prefix != "" && strings.HasPrefix(text, r.Prefix):
			stem := strings.TrimPrefix(text[len(r.Prefix):], " ")
			if word, _, _ := strings.Cut(stem, " "); isStem(word) {
				undone = append(undone, r.Replacement+stem)
			}
		case !prefixes && r.Suffix != "" && strings.HasSuffix(text, r.Suffix):
			// Folding makes a word of an affix that follows an apostrophe or a hyphen.
			stem := strings.TrimSuffix(text[:len(text)-len(r.Suffix)], " ")
			if isStem(stem[strings.LastIndexByte(stem, ' ')+1:]) {
				undone = append(undone, stem+r.Replacement)
			}
		}
	}
	return undone
}

// isStem also takes two letters of a syllabic script, which need six bytes.
func isStem(word string) bool {
	return utf8.RuneCountInString(word) >= shortestStem || len(word) >= 2*shortestStem
}
