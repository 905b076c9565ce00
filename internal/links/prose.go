package links

import (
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
	brackets     = regexp.MustCompile(`(?m)\{\{|\}\}|\[\[|\]\]|^[: ]*\{\||^ *\|\}\}?`)
	externalLink = regexp.MustCompile(`\[(?:https?:)?//[^\s\]]+ ?([^\[\]]*)\]`)
	// A template often is all that a pair of brackets held.
	emptyBrackets = regexp.MustCompile(` ?[(（][\s,;，]*[)）]`)
)

// paragraphs returns an article's prose, without headings, lists, tables, captions and notes.
func (w *wiki) paragraphs(wikitext string) (all []paragraph) {
	for line := range strings.Lines(w.withoutBlocks(asides.ReplaceAllString(visible(wikitext), ""))) {
		line = strings.Join(strings.Fields(emptyBrackets.ReplaceAllString(externalLink.ReplaceAllString(line, "$1"), "")), " ")
		if line == "" || strings.ContainsAny(line[:1], "=*#:;|!-") {
			continue
		}
		// What is left of markup shows that only MediaWiki could read the line.
		if p := w.paragraph(line); strings.TrimSpace(p.Text) != "" && !brackets.MatchString(p.Text) && !strings.Contains(p.Text, hidden) {
			all = append(all, p)
		}
	}
	return all
}

// withoutBlocks drops templates, tables, and links that are not shown in the text. All may nest.
func (w *wiki) withoutBlocks(text string) string {
	// A target is at most 255 bytes, so that much of a link tells what it is.
	const longestTarget = 300
	var out []byte
	var open []int
	done := 0
	for _, at := range brackets.FindAllStringIndex(text, -1) {
		mark := text[at[0]:at[1]]
		out, done = append(out, text[done:at[1]]...), at[1]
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
	plain := func(text string) string { return decodeCharacters(styling.ReplaceAllString(text, "")) }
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
