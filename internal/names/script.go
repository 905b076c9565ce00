package names

import (
	"cmp"
	"embed"
	"slices"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// ruleFiles say how each script is read; scripts/README.md gives their format.
//
//go:embed scripts/*.txt
var ruleFiles embed.FS

// A script is read by its rules, longest match first. What depends on the
// shape of the syllables is left to a function.
type script struct {
	letters *unicode.RangeTable
	rules   func() map[rune][]rule
	adjust  func(word []sound)
}

var (
	kana = &unicode.RangeTable{R16: []unicode.Range16{{Lo: 0x3041, Hi: 0x30ff, Stride: 1}}}

	scripts = []*script{
		newScript(unicode.Cyrillic, nil, "cyrillic"),
		newScript(unicode.Greek, nil, "greek"),
		newScript(unicode.Armenian, nil, "armenian"),
		newScript(unicode.Georgian, nil, "georgian"),
		newScript(unicode.Hebrew, nil, "hebrew"),
		newScript(unicode.Arabic, nil, "arabic"),
		newScript(kana, joinSmallKana, "kana"),
		newScript(unicode.Devanagari, northIndic, "devanagari"),
		newScript(unicode.Bengali, northIndic, "bengali", "devanagari"),
		newScript(unicode.Gurmukhi, northIndic, "gurmukhi", "devanagari"),
		newScript(unicode.Gujarati, northIndic, "gujarati", "devanagari"),
		newScript(unicode.Oriya, northIndic, "odia", "devanagari"),
		newScript(unicode.Tamil, voiceTamil, "tamil", "devanagari"),
		newScript(unicode.Telugu, assimilateNasals, "telugu", "devanagari"),
		newScript(unicode.Kannada, assimilateNasals, "kannada", "devanagari"),
		newScript(unicode.Malayalam, assimilateNasals, "malayalam", "devanagari"),
		newScript(unicode.Sinhala, nil, "sinhala"),
		newScript(unicode.Myanmar, nil, "myanmar"),
		newScript(unicode.Khmer, closeSyllables, "khmer"),
		newScript(unicode.Thai, orderThai, "thai"),
		newScript(unicode.Lao, orderThai, "lao", "thai"),
		newScript(unicode.Tibetan, findTibetanRoot, "tibetan"),
	}

	// otherScripts holds the few rules for scripts that are mostly read by guess.
	otherScripts = newScript(nil, nil, "other")
)

// scriptOf returns nil for characters that read the same in any context.
func scriptOf(r rune) *script {
	for _, s := range scripts {
		if unicode.Is(s.letters, r) {
			return s
		}
	}
	if unicode.In(r, unicode.Latin, unicode.Han, unicode.Hangul, unicode.Ethiopic, unicode.Common, unicode.Inherited) {
		return nil
	}
	return otherScripts
}

// newScript reads the rule files on first use. Files after the first describe a
// sister script with the same layout in Unicode, and fill the gaps of the first.
func newScript(letters *unicode.RangeTable, adjust func([]sound), files ...string) *script {
	return &script{letters: letters, adjust: adjust, rules: sync.OnceValue(func() map[rune][]rule {
		const blockMask = 0x7f
		all := readRules(files[0])
		for _, sister := range files[1:] {
			block := rune(letters.R16[0].Lo) &^ blockMask
			for _, r := range readRules(sister) {
				for i, c := range r.chars {
					r.chars[i] = block | c&blockMask
				}
				all = append(all, r)
			}
		}
		slices.SortStableFunc(all, func(a, b rule) int { return cmp.Compare(b.specificity(), a.specificity()) })
		byFirst := map[rune][]rule{}
		for _, r := range all {
			byFirst[r.chars[0]] = append(byFirst[r.chars[0]], r)
		}
		return byFirst
	})}
}

// reads reports whether the script has a rule for r in any context.
func (s *script) reads(r rune) bool {
	return slices.ContainsFunc(s.rules()[r], func(r rule) bool { return len(r.chars) == 1 && !r.initial && !r.final })
}

// A rule reads a sequence of characters, perhaps only at an end of the word.
type rule struct {
	chars          []rune
	initial, final bool
	sound          sound
}

func (r rule) specificity() int {
	if r.initial || r.final {
		return 2*len(r.chars) + 1
	}
	return 2 * len(r.chars)
}

func (r *rule) matches(word []*glyph, at int) bool {
	end := at + len(r.chars)
	if end > len(word) || r.initial && at > 0 || r.final && end < len(word) {
		return false
	}
	for i, c := range r.chars {
		if word[at+i].char != c {
			return false
		}
	}
	return true
}

func readRules(name string) []rule {
	data, err := ruleFiles.ReadFile("scripts/" + name + ".txt")
	if err != nil {
		panic(err)
	}
	var rules []rule
	for line := range strings.Lines(string(data)) {
		line, _, _ = strings.Cut(line, "#")
		for field := range strings.FieldsSeq(line) {
			patterns, text, _ := strings.Cut(field, "=")
			var s sound
			text, s.joins = strings.CutPrefix(text, "-")
			s.text, s.open = strings.CutSuffix(strings.ReplaceAll(text, "·", " "), "_")
			for pattern := range strings.SplitSeq(patterns, ",") {
				r := rule{sound: s}
				pattern, r.initial = strings.CutPrefix(pattern, "^")
				pattern, r.final = strings.CutSuffix(pattern, "$")
				r.chars = []rune(norm.NFKC.String(pattern))
				r.sound.char = r.chars[0]
				rules = append(rules, r)
			}
		}
	}
	return rules
}
