// Package pivot respells a name as a related language with a larger Wikipedia would write it.
package pivot

import (
	"strings"
	"unicode"
)

// Spelling is a name in a language.
type Spelling struct{ Lang, Text string }

// richer names, for a language, the related one whose names it most often shares.
var richer = map[string]string{
	"as": "bn", "bho": "hi", "gu": "hi", "kn": "hi", "mai": "hi", "ml": "hi", "mr": "hi", "ne": "hi", "or": "hi", "pa": "hi",
	"sa": "hi", "te": "hi", "ta": "ml", "ti": "am", "lo": "th",
	"ba": "ru", "be": "ru", "cv": "ru", "kk": "ru", "ky": "ru", "mn": "ru", "sah": "ru", "tg": "ru", "tt": "ru", "mk": "bg",
	"ckb": "fa", "ps": "fa", "sd": "ur", "pnb": "ur", "ur": "fa", "arz": "ar", "yi": "he", "yue": "zh", "wuu": "zh",
	"jv": "id", "su": "id", "min": "id", "ms": "id", "ceb": "tl", "ilo": "tl", "war": "tl", "tl": "es",
	"rn": "rw", "rw": "fr", "lg": "sw", "xh": "zu", "mg": "fr", "wo": "fr", "ht": "fr", "br": "fr", "oc": "fr",
	"az": "tr", "tk": "tr", "uz": "tr", "af": "nl", "fy": "nl", "lb": "de", "gl": "pt", "qu": "es", "gn": "es", "fo": "da", "ltg": "lv",
}

// The Indic blocks of Unicode share one layout, so a letter moves between them by an offset.
const (
	devanagari, bengali, lastIndic = 0x0900, 0x0980, 0x0d7f
	blockMask                      = 0x7f
)

// toDevanagari covers the letters that a sister script has and Hindi does not use.
var toDevanagari = map[rune]rune{
	'ऎ': 'ए', 'ऒ': 'ओ', 'ॆ': 'े', 'ॊ': 'ो', 'ळ': 'ल', 'ऴ': 'ल', 'ऱ': 'र', 'ऩ': 'न', '\u095f': 'य',
	'॰': 'ं', 'ॱ': -1, // Gurmukhi's tippi and addak
}

var toRussian = strings.NewReplacer(
	"ә", "а", "ө", "о", "ү", "у", "ұ", "у", "ӯ", "у", "ў", "у", "і", "и", "ӣ", "и",
	"ң", "н", "ғ", "г", "қ", "к", "ҡ", "к", "ҳ", "х", "һ", "х", "ҷ", "дж", "җ", "дж", "ҙ", "з", "ҫ", "с")

var toPersian = strings.NewReplacer(
	"ٹ", "ت", "ټ", "ت", "ڈ", "د", "ډ", "د", "ڑ", "ر", "ړ", "ر", "ڕ", "ر", "ں", "ن", "ڼ", "ن", "ے", "ي", "ې", "ي", "ۍ", "ي", "ێ", "ي",
	"ہ", "ه", "ھ", "ه", "ە", "ه", "ګ", "گ", "ښ", "ش", "ږ", "ژ", "څ", "س", "ځ", "ز", "ۆ", "و", "ڵ", "ل", "ڤ", "و")

// Respell lists a folded name in the related languages, nearest first. The
// script alone is enough to pivot by, so lang may be "".
func Respell(lang, folded string) []Spelling {
	var spellings []Spelling
	add := func(to, text string) {
		if text != folded {
			spellings = append(spellings, Spelling{to, text})
		}
	}
	switch {
	case strings.ContainsFunc(folded, isIndic):
		hindi := strings.Map(func(r rune) rune { return moved(r, devanagari) }, strings.ReplaceAll(folded, "ୱ", "ଵ"))
		hindi = withoutFinalViramas(hindi)
		add("hi", hindi)
		add("bn", strings.Map(func(r rune) rune { return moved(r, bengali) }, strings.ReplaceAll(hindi, "व", "ब")))
	case richer[lang] == "ru" || lang == "":
		add("ru", toRussian.Replace(folded))
		fallthrough
	default:
		add("fa", toPersian.Replace(folded))
	}
	// Sharing a script, two languages may spell a name alike, and only one have an article on it.
	if to := richer[lang]; to != "" && (len(spellings) == 0 || spellings[0].Lang != to) {
		spellings = append([]Spelling{{to, folded}}, spellings...)
	}
	return spellings
}

func isIndic(r rune) bool { return devanagari <= r && r <= lastIndic }

func moved(r, block rune) rune {
	if !isIndic(r) {
		return r
	}
	r = block | r&blockMask
	if other, differs := toDevanagari[r]; differs {
		return other
	}
	if !unicode.In(r, unicode.L, unicode.M) {
		return -1
	}
	return r
}

// withoutFinalViramas follows Hindi, which leaves a last consonant's vowel silent unmarked.
func withoutFinalViramas(hindi string) string {
	return strings.TrimSuffix(strings.ReplaceAll(hindi, "् ", " "), "्")
}
