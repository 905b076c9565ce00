package names

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// Romanize spells a name of any script in lower-case ASCII letters, digits and
// single spaces. It aims at the sound, as an English speaker would write it,
// and not at a reversible transliteration. Han characters are read as Mandarin.
func Romanize(s string) string {
	var buf [128]byte
	out := buf[:0]
	if !isASCII(s) {
		s = norm.NFKC.String(strings.ReplaceAll(s, "™", " "))
	}
	var run *reader
	for _, r := range s {
		if r < utf8.RuneSelf && (run == nil || r != '\'') {
			out, run = run.finish(out), nil
			if c := asciiFolds[r]; isSuffixSymbol(c) {
				out = append(out, ' ')
			} else {
				out = append(out, c)
			}
			continue
		}
		g := glyphs.get(r, glyphOf)
		switch {
		case g.char == 0: // invisible
		case g.char == '\'' && run != nil:
			// Outside the Latin script an apostrophe belongs to the word, as in ג'ורג' and Лук'янов.
			run.glyphs = append(run.glyphs, g)
		case g.script == nil:
			out, run = append(run.finish(out), g.sound.text...), nil
		default:
			if run == nil || run.script != g.script {
				out, run = run.finish(out), readers.Get().(*reader)
				run.script = g.script
			}
			run.glyphs = append(run.glyphs, g)
		}
	}
	return string(tidyWords(run.finish(out)))
}

// A sound is what one or more characters are read as.
type sound struct {
	text string
	// open marks a consonant that carries its script's inherent vowel.
	open bool
	// joins marks a sign that takes the place of that vowel in the sound before.
	joins bool
	// char is the first of the characters.
	char rune
}

// A glyph is all that is known about reading one character.
type glyph struct {
	char   rune    // in lower case; 0 if invisible
	script *script // nil if the character reads the same in any context
	sound  sound
	rules  []rule // those that start with the character, most specific first
}

var glyphs runeCache[glyph]

func glyphOf(r rune) glyph {
	r = unicode.ToLower(r)
	if strings.ContainsRune("'’ʼ׳", r) {
		return glyph{char: '\''}.reading(" ")
	}
	if r == '\u200b' { // Khmer, Thai and Burmese divide words with it.
		return glyph{char: r}.reading(" ")
	}
	folded := foldRune(r)
	if unicode.IsDigit(r) || strings.TrimSpace(folded) == "" && folded != "" {
		return glyph{char: r}.reading(folded)
	}
	s := scriptOf(r)
	if s == nil && folded == "" {
		return glyph{}
	}
	if s == nil {
		return glyph{char: r}.reading(spell(r))
	}
	g := glyph{char: r, script: s, rules: s.rules()[r]}
	if !s.reads(r) {
		g.sound = guess(r)
	}
	return g
}

func (g glyph) reading(text string) glyph {
	g.sound = sound{text: text}
	return g
}

// A reader collects a word of one script, since its letters depend on each other.
type reader struct {
	script *script
	glyphs []*glyph
	sounds []sound
}

var readers = sync.Pool{New: func() any { return new(reader) }}

// finish appends the word to out and gives the reader up. A nil reader has no word.
func (w *reader) finish(out []byte) []byte {
	if w == nil {
		return out
	}
	for at := 0; at < len(w.glyphs); {
		s, length := w.soundAt(at)
		at += length
		if s.joins && len(w.sounds) > 0 {
			w.sounds[len(w.sounds)-1].open = false
		}
		if s.text != "" || s.open {
			w.sounds = append(w.sounds, s)
		}
	}
	if w.script.adjust != nil {
		w.script.adjust(w.sounds)
	}
	for _, s := range w.sounds {
		out = append(out, s.text...)
		if s.open {
			out = append(out, 'a')
		}
	}
	w.glyphs, w.sounds = w.glyphs[:0], w.sounds[:0]
	readers.Put(w)
	return out
}

func (w *reader) soundAt(at int) (s sound, length int) {
	g := w.glyphs[at]
	for i := range g.rules {
		if r := &g.rules[i]; r.matches(w.glyphs, at) {
			return r.sound, len(r.chars)
		}
	}
	if g.script == nil { // an apostrophe that no rule took
		return sound{}, 1
	}
	return g.sound, 1
}
