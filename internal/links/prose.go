package links

import (
	"iter"
	"regexp"
	"strings"
)

// paragraph is running text as a reader sees it. Its fields are exported for the spool.
type paragraph struct {
	Text  string
	Links []placedLink
}

// placedLink has byte offsets.
type placedLink struct {
	Start, End int
	Target     Page
}

var (
	asides       = regexp.MustCompile(`(?is)<ref\b[^<>]*/>|<ref\b.*?</ref\s*>|<gallery\b.*?</gallery\s*>|<table\b.*?</table\s*>|__[A-Z]+__`)
	externalLink = regexp.MustCompile(`\[(?:https?:)?//[^\s\]]+ ?([^\[\]]*)\]`)
	// A template often is all that a pair of brackets held.
	emptyBrackets = regexp.MustCompile(` ?[(（][\s,;，]*[)）]`)
)

// paragraphs yields an article's prose, without headings, lists, tables, captions and notes.
func (w *wiki) paragraphs(wikitext string) iter.Seq[paragraph] {
	return func(yield func(paragraph) bool) {
		for line := range strings.Lines(w.withoutBlocks(without(asides, "<_", visible(wikitext), ""))) {
			line = strings.Join(strings.Fields(without(emptyBrackets, "(（", without(externalLink, "/", line, "$1"), "")), " ")
			if line == "" || strings.ContainsAny(line[:1], "=*#:;|!-") {
				continue
			}
			// What is left of markup shows that only MediaWiki could read the line.
			p := w.paragraph(line)
			if _, end := nextBracket(p.Text, 0); strings.TrimSpace(p.Text) != "" && end < 0 && !strings.Contains(p.Text, hidden) && !yield(p) {
				return
			}
		}
	}
}

// without replaces a pattern, every match of which holds one of some marks. Looking for those is far quicker.
func without(pattern *regexp.Regexp, marks, text, replacement string) string {
	if !strings.ContainsAny(text, marks) {
		return text
	}
	return pattern.ReplaceAllString(text, replacement)
}

// nextBracket finds the next mark that opens or closes a template, a link or a table, or returns -1.
// As a regular expression it took a quarter of the time to read a dump.
func nextBracket(text string, from int) (start, end int) {
	for i := from; i+1 < len(text); i++ {
		if i == 0 || text[i-1] == '\n' {
			if rest, opens := strings.CutPrefix(strings.TrimLeft(text[i:], ": "), "{|"); opens {
				return i, len(text) - len(rest)
			}
			if rest, closes := strings.CutPrefix(strings.TrimLeft(text[i:], " "), "|}"); closes {
				return i, len(text) - len(strings.TrimPrefix(rest, "}"))
			}
		}
		if c := text[i]; c == text[i+1] && (c == '{' || c == '}' || c == '[' || c == ']') {
			return i, i + 2
		}
	}
	return -1, -1
}

// withoutBlocks drops templates, tables, and links that are not shown in the text. All may nest.
func (w *wiki) withoutBlocks(text string) string {
	// A target is at most 255 bytes, so that much of a link tells what it is.
	const longestTarget = 300
	var out []byte
	var open []int
	done := 0
	for start, end := nextBracket(text, 0); end >= 0; start, end = nextBracket(text, end) {
		mark := text[start:end]
		out, done = append(out, text[done:end]...), end
		switch last := len(open) - 1; {
		case !strings.ContainsAny(mark, "}]"):
			open = append(open, len(out)-len(mark))
		case last >= 0 && (mark == "]]") == (out[open[last]] == '['):
			block := out[open[last]:]
			if mark != "]]" || !w.isShown(string(block[2:min(len(block)-2, longestTarget)])) {
				out = out[:open[last]]
			}
			open = open[:last]
		}
	}
	return string(out) + text[done:]
}

// isShown reports whether a link is a part of its sentence, unlike an image, a category or another edition.
func (w *wiki) isShown(link string) bool {
	target, _, _ := strings.Cut(link, "|")
	page, isArticle := w.page(target)
	return strings.HasPrefix(target, ":") || strings.HasPrefix(target, "#") || isArticle && page.Lang == w.edition
}

func (w *wiki) paragraph(line string) (p paragraph) {
	plain := func(text string) string { return decodeCharacters(without(styling, "'<", text, "")) }
	var text strings.Builder
	for i, piece := range strings.Split(line, "[[") {
		link, after, closed := cutLink(piece)
		if i == 0 || !closed {
			text.WriteString(plain(piece))
			continue
		}
		start, shown := text.Len(), link.anchor()
		text.WriteString(shown)
		if target, isArticle := w.page(link.target); isArticle && shown != "" {
			p.Links = append(p.Links, placedLink{start, text.Len(), target})
		}
		if strings.HasSuffix(shown, link.trail) {
			after = after[len(link.trail):]
		}
		text.WriteString(plain(after))
	}
	p.Text = text.String()
	return p
}
