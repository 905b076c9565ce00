package links

import (
	"html"
	"iter"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// hidden stands in for text that is not wikitext. No title may hold it.
const hidden = "\x7f"

// wikilink is [[target|label]]trail.
type wikilink struct {
	target, label, trail string
	piped                bool
}

// wikilinks finds the innermost links of a text, and so those in a file's
// caption too. Templates are not expanded, but links in their arguments count.
func wikilinks(text string) iter.Seq[wikilink] {
	return func(yield func(wikilink) bool) {
		_, text, _ := strings.Cut(visible(text), "[[")
		for piece := range strings.SplitSeq(text, "[[") {
			link, _, closed := cutLink(piece)
			if closed && !strings.Contains(link.target, "\n") && !yield(link) {
				return
			}
		}
	}
}

// cutLink reads what follows a "[[". The trail is still in after.
func cutLink(piece string) (link wikilink, after string, closed bool) {
	inside, after, closed := strings.Cut(piece, "]]")
	link.target, link.label, link.piped = strings.Cut(inside, "|")
	link.trail = after[:len(after)-len(strings.TrimLeftFunc(after, continuesWord))]
	return link, after, closed
}

// In these scripts the letters after a link are another word, or a particle.
var noTrail = []*unicode.RangeTable{
	unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar, unicode.Tibetan,
}

// continuesWord stands in for MediaWiki's list of letters for each language, which dumps do not carry.
func continuesWord(r rune) bool {
	return unicode.In(r, unicode.Ll, unicode.Lo, unicode.M) && !unicode.In(r, noTrail...)
}

var (
	lineBreak = regexp.MustCompile(`(?i)<br\s*/?>`)
	styling   = regexp.MustCompile(`''+|</?[a-zA-Z][^<>]*>`)
	reference = regexp.MustCompile(`&#?\w+;`)
)

// anchor returns the text that a reader sees, or "" if only MediaWiki could tell.
func (l wikilink) anchor() string {
	text := titleOf(l.target)
	if l.piped {
		text = decodeCharacters(without(styling, "'<", without(lineBreak, "<", l.label, " "), ""))
	}
	if text == "" || strings.ContainsAny(text, "{}|"+hidden) {
		return ""
	}
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.In(last, noTrail...) {
		return text
	}
	return text + l.trail
}

// decodeCharacters resolves references such as &amp;, and drops the marks that only steer layout.
func decodeCharacters(text string) string {
	if strings.Contains(text, "&") {
		text = reference.ReplaceAllStringFunc(text, html.UnescapeString) // alone, it would read "&not" in "Q&notes"
	}
	return strings.Map(func(r rune) rune {
		if r == '\u00ad' || r > unicode.MaxLatin1 && unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, text)
}

var (
	verbatimTags = []string{"nowiki", "pre", "math", "chem", "ce", "syntaxhighlight", "source", "score", "timeline", "graph", "mapframe", "maplink", "includeonly"}
	opening      = regexp.MustCompile(`^<(?:!--|(?i:(` + strings.Join(verbatimTags, "|") + `)(?:\s[^<>]*)?/?>))`)
	closing      = regexp.MustCompile(`(?i)</(\w+)\s*>`)
)

// visible drops comments, and hides the content of tags such as <nowiki>.
func visible(text string) string {
	var out strings.Builder
	unclosed := map[string]bool{} // so that the rest of the text is searched once for each
	for {
		at := strings.IndexByte(text, '<')
		if at < 0 {
			return out.String() + text
		}
		out.WriteString(text[:at])
		match := opening.FindStringSubmatch(text[at:])
		if match == nil {
			out.WriteByte('<')
			text = text[at+1:]
			continue
		}
		text = text[at+len(match[0]):]
		tag := strings.ToLower(match[1])
		if tag == "" {
			_, text, _ = strings.Cut(text, "-->")
			continue
		}
		out.WriteString(hidden)
		if !strings.HasSuffix(match[0], "/>") && !unclosed[tag] {
			end := endOf(tag, text)
			text, unclosed[tag] = text[end:], end == 0
		}
	}
}

// endOf returns the offset after a tag's closing one, or 0 if it has none.
func endOf(tag, text string) int {
	for end := 0; ; {
		match := closing.FindStringSubmatchIndex(text[end:])
		if match == nil {
			return 0
		}
		name := text[end+match[2] : end+match[3]]
		if end += match[1]; strings.EqualFold(name, tag) {
			return end
		}
	}
}
