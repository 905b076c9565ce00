// Package names turns names into the forms that are compared: folded keys for
// exact look-up, romanised text for comparison across scripts, and vectors for
// nearest-neighbour search. Everything in it is safe for concurrent use.
package names

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/linkfleet/linkfleet/internal/names/icu"
)

// Fold returns the lexicon key of a name: its words, separated by single
// spaces, without the differences that writers make freely. Those are case,
// width, invisible characters, Latin and Greek accents, Cyrillic stress marks,
// Arabic and Hebrew vowel points, and the script of digits. Punctuation and
// symbols separate words, except for a + or # that ends one, as in C++.
//
// Folding word by word gives the same key as folding the whole name.
func Fold(s string) string {
	var buf [128]byte
	out := buf[:0]
	if isASCII(s) {
		for i := range len(s) {
			out = append(out, asciiFolds[s[i]])
		}
		if out = tidyWords(out); string(out) == s {
			return s
		}
		return string(out)
	}
	for _, r := range norm.NFC.String(s) {
		if r < utf8.RuneSelf {
			out = append(out, asciiFolds[r])
		} else {
			out = append(out, *folds.get(r, foldRune)...)
		}
	}
	// Dropping a joiner or widening a kana can bring together what composes.
	return norm.NFC.String(string(tidyWords(out)))
}

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

var (
	folds      runeCache[string]
	asciiFolds = func() (table [utf8.RuneSelf]byte) {
		for c := range byte(utf8.RuneSelf) {
			switch {
			case 'A' <= c && c <= 'Z':
				table[c] = c - 'A' + 'a'
			case 'a' <= c && c <= 'z', isDigit(c), isSuffixSymbol(c):
				table[c] = c
			default:
				table[c] = ' '
			}
		}
		return table
	}()
)

func isDigit(c byte) bool        { return '0' <= c && c <= '9' }
func isSuffixSymbol(c byte) bool { return c == '+' || c == '#' }

// tidyWords leaves single spaces between words, in place. A run of + and # is a
// space too, unless it follows a word and no letter follows it.
func tidyWords(text []byte) []byte {
	out := text[:0]
	inWord := false
	for i := 0; i < len(text); i++ {
		c := text[i]
		if isSuffixSymbol(c) {
			end := i
			for end < len(text) && isSuffixSymbol(text[end]) {
				end++
			}
			if inWord && (end == len(text) || text[end] == ' ' || isDigit(text[end])) {
				out = append(out, text[i:end]...)
				i = end - 1
				continue
			}
			c, i = ' ', end-1
		}
		if c != ' ' || inWord {
			out = append(out, c)
		}
		inWord = c != ' '
	}
	if !inWord && len(out) > 0 {
		out = out[:len(out)-1]
	}
	return out
}

// equivalents are the foldings that Unicode's tables lack.
var equivalents = map[rune]string{
	// Latin letters whose accent does not decompose.
	'ı': "i", 'ø': "o", 'ł': "l", 'đ': "d", 'ð': "d", 'ħ': "h", 'ŧ': "t", 'æ': "ae", 'œ': "oe", 'þ': "th",
	// Letters that keyboards and spelling habits interchange.
	'ё': "е", 'ی': "ي", 'ى': "ي", 'ک': "ك", 'ة': "ه", 'ۀ': "ه", 'ٱ': "ا", 'װ': "וו", 'ױ': "וי", 'ײ': "יי",
	// Malayalam chillus, which older text writes as consonant, virama and joiner.
	'ൺ': "ണ്", 'ൻ': "ന്", 'ർ': "ര്", 'ൽ': "ല്", 'ൾ': "ള്", 'ൿ': "ക്",
	// Apostrophes that Unicode counts as letters, and signs that would decompose to letters.
	'ʹ': " ", 'ʺ': " ", 'ʻ': " ", 'ʼ': " ", 'ʽ': " ", 'ʾ': " ", 'ʿ': " ", 'ˈ': " ", 'ꞌ': " ", '™': " ", '℠': " ",
	'♯': "#", 'ـ': "",
}

func foldRune(r rune) string {
	if s, ok := equivalents[r]; ok {
		return s
	}
	var out strings.Builder
	var base rune
	for _, r := range norm.NFKD.String(cases.Fold().String(norm.NFKD.String(string(r)))) {
		if s, ok := equivalents[r]; ok {
			out.WriteString(s)
			continue
		}
		digit, isNumber := icu.Digit(r)
		switch {
		case r < utf8.RuneSelf:
			out.WriteByte(asciiFolds[r])
		case isNumber:
			out.WriteRune('0' + rune(digit))
		case icu.Ignorable(r), isAccent(base, r):
		case unicode.In(r, unicode.L, unicode.M, unicode.N):
			// Case folding maps Cherokee to capitals in Unicode, but both ways in x/text.
			out.WriteRune(unicode.ToLower(r))
		default:
			out.WriteByte(' ')
		}
		base = r
	}
	return norm.NFC.String(out.String())
}

// isAccent reports whether writers may leave the mark off the base letter.
func isAccent(base, mark rune) bool {
	const breve, diaeresis, kanaVoiced, kanaSemiVoiced = '\u0306', '\u0308', '\u3099', '\u309a'
	switch mark {
	case kanaVoiced, kanaSemiVoiced:
		return false
	case breve, diaeresis: // They make the letters й, ў and ї.
		return base == 'е' || !unicode.Is(unicode.Cyrillic, base)
	}
	return unicode.IsMark(mark) && unicode.In(mark, unicode.Inherited, unicode.Cyrillic, unicode.Arabic, unicode.Hebrew, unicode.Syriac)
}
