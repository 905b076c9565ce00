package names

import (
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/linkfleet/linkfleet/internal/names/icu"
)

var (
	anyToLatin   = icu.Transform("Any-Latin")
	latinToASCII = icu.Transform("Latin-ASCII")
)

// latinLetters are those that ICU's Latin-ASCII leaves, or reads by their shape.
var latinLetters = map[rune]string{'ə': "a", 'ǝ': "e", 'ɔ': "o", 'ŋ': "ng", 'ɣ': "gh", 'ʃ': "sh", 'ʒ': "zh", 'ʊ': "u"}

// spell reads a character that needs no context.
func spell(r rune) string {
	switch {
	case unicode.Is(unicode.Hangul, r):
		return spellHangul(r)
	case unicode.Is(unicode.Ethiopic, r):
		return spellEthiopic(r)
	case unicode.Is(unicode.Han, r):
		return toASCII(anyToLatin(string(r)))
	}
	return toASCII(string(r))
}

// toASCII keeps the letters and digits of Latin text.
func toASCII(latin string) string {
	var out strings.Builder
	for _, r := range Fold(latin) {
		text, ok := latinLetters[r]
		if !ok {
			text = string(r)
		}
		if !isASCII(text) {
			text = strings.ToLower(latinToASCII(text))
		}
		for _, c := range []byte(text) {
			if 'a' <= c && c <= 'z' || isDigit(c) {
				out.WriteByte(c)
			}
		}
	}
	return out.String()
}

// The jamo in Unicode's order, close to the Revised Romanization.
var (
	hangulInitials = strings.Split("g,k,n,d,t,r,m,b,p,s,s,,j,ch,ch,k,t,p,h", ",")
	hangulVowels   = strings.Split("a,ae,ya,yae,eo,e,yeo,ye,o,wa,wae,oe,yo,u,wo,we,wi,yu,eu,ui,i", ",")
	hangulFinals   = strings.Split("k,k,k,n,n,n,t,l,k,m,l,l,l,p,l,m,p,p,t,t,ng,t,t,k,t,p,t", ",")
)

func spellHangul(r rune) string {
	var out strings.Builder
	for _, jamo := range norm.NFD.String(string(r)) {
		for first, table := range map[rune][]string{'\u1100': hangulInitials, '\u1161': hangulVowels, '\u11a8': hangulFinals} {
			if i := int(jamo - first); 0 <= i && i < len(table) {
				out.WriteString(table[i])
			}
		}
	}
	return out.String()
}

// Ethiopic is laid out in rows of one consonant with eight vowels. The sixth
// column is nearly always a bare consonant.
var (
	ethiopicConsonants = strings.Split("h,l,h,m,s,r,s,sh,k,kw,k,kw,b,v,t,ch,h,hw,n,ny,,k,kw,kh,khw,w,,z,zh,y,d,d,j,g,gw,ng,t,ch,p,ts,ts,f,p", ",")
	ethiopicVowels     = [...]string{"e", "u", "i", "a", "e", "", "o", "wa"}
)

func spellEthiopic(r rune) string {
	row, column := int(r-'ሀ')/len(ethiopicVowels), int(r-'ሀ')%len(ethiopicVowels)
	if row >= len(ethiopicConsonants) {
		return guess(r).text
	}
	consonant, vowel := ethiopicConsonants[row], ethiopicVowels[column]
	switch {
	case column == 0 && (consonant == "" || consonant == "h"):
		vowel = "a"
	case consonant == "" && vowel == "":
		vowel = "i"
	}
	return consonant + vowel
}

// guess reads a character that no rule covers: as its base letter, by ICU, or
// else by its Unicode name, which in most scripts starts with its sound.
func guess(r rune) sound {
	folded := foldRune(r)
	if folded == "" {
		return sound{}
	}
	if folded != string(r) && !unicode.Is(unicode.Cherokee, r) {
		return sound{text: Romanize(folded), char: r}
	}
	category := icu.SyllabicCategory(r)
	if category == "Other" && !unicode.Is(unicode.Canadian_Aboriginal, r) {
		if text := toASCII(anyToLatin(string(r))); text != "" || !unicode.IsLetter(r) {
			return sound{text: text, char: r}
		}
	}
	name := strings.ToLower(icu.Name(r))
	word := nameOfLetter(name)
	onset := word[:strings.IndexAny(word+"a", "aeiou")]
	s := sound{char: r}
	switch category {
	case "Consonant", "Consonant_Placeholder":
		s.text, s.open = onset, true
	case "Consonant_Medial", "Consonant_Subjoined":
		s.text, s.open, s.joins = onset, true, true
	case "Consonant_Final", "Consonant_Dead":
		s.text = onset
	case "Vowel_Dependent":
		s.text, s.joins = word[len(onset):], true
	case "Vowel", "Vowel_Independent":
		s.text = word
	case "Virama", "Pure_Killer", "Invisible_Stacker", "Reordering_Killer":
		s.joins = true
	case "Bindu":
		s.text = "ng"
	case "Other":
		switch {
		case strings.Contains(name, " syllable "), unicode.In(r, unicode.Cherokee, unicode.Canadian_Aboriginal):
			s.text = word
		case unicode.Is(unicode.Tifinagh, r) && len(word) > 2: // named ya- and the sound
			s.text = word[2:]
		case onset == "" && word != "":
			s.text = word[:1]
		default:
			s.text = onset
		}
	}
	return s
}

// nameOfLetter finds "kok" in "meetei mayek letter kok lonsum".
func nameOfLetter(name string) string {
	name, _, _ = strings.Cut(name, " with ")
	words := strings.Fields(name)
	for _, word := range slices.Backward(words) {
		switch word {
		case "lonsum", "murda", "mahaprana", "agung", "gora", "kembang", "tedung", "rambat", "latik":
		default:
			return toASCII(word)
		}
	}
	return ""
}
