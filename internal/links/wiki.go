package links

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// everyWiki lists the namespaces and sister projects that a dump's header leaves out.
var everyWiki = []string{
	"media", "special", "talk", "user", "user talk", "project", "file", "image", "mediawiki", "template", "help", "category",
	"module", "wikipedia", "wiktionary", "wikt", "wikisource", "wikiquote", "wikibooks", "wikinews", "commons", "meta",
}

// wiki is what a dump's header says about how to read its titles.
type wiki struct {
	lang, edition string
	capitalised   bool
	namespaces    map[string]bool // in lower case
}

func newWiki(lang string, info siteInfo) *wiki {
	// Simple English has the language "en", so only the address tells the edition.
	mainPage, _ := wikipedia.PageAt(info.Base)
	w := &wiki{lang: lang, edition: cmp.Or(mainPage.Lang, lang), capitalised: info.Case != "case-sensitive", namespaces: map[string]bool{}}
	for _, name := range slices.Concat(everyWiki, info.Namespaces) {
		w.namespaces[strings.ToLower(name)] = true
	}
	return w
}

// article is a page of the main namespace. Its fields are exported for the spool.
type article struct {
	Page Page
	Lang string
	// Anchors start with the page's own title.
	Anchors    []anchor
	Paragraphs []paragraph

	isRedirect  bool
	redirect    Page // zero if it leads out of the articles
	equivalents []Page

	isDisambiguation bool
	item, lead       string
}

type anchor struct {
	Text   string
	Target Page
}

// longestDescription, in characters, is more than the encoder reads of one.
const longestDescription = 300

// describedArticle adds what an entity needs to an article. It is zero for any other page.
func (w *wiki) describedArticle(p dumpPage, withProse bool) article {
	a, ok := w.article(p)
	if !ok || a.isRedirect {
		return a
	}
	a.item, a.isDisambiguation = p.item, isDisambiguation(a.Page.Title, p.revision.Text)
	if withProse {
		a.Anchors, a.Paragraphs = nil, slices.Collect(w.paragraphs(p.revision.Text))
	}
	lead, _, _ := strings.Cut(strings.TrimSpace(p.summary), "\n")
	if lead == "" {
		introduction, _, _ := strings.Cut(p.revision.Text, "\n==")
		for first := range w.paragraphs(introduction) {
			lead = first.Text
			break
		}
	}
	a.lead = fmt.Sprintf("%.*s", longestDescription, lead)
	return a
}

func (w *wiki) article(p dumpPage) (article, bool) {
	// Dumps from before 2012 have no <ns> and no <model>; the title's prefix tells.
	page, ok := w.page(p.title)
	if !ok || cmp.Or(p.namespace, "0") != "0" || cmp.Or(p.revision.Model, "wikitext") != "wikitext" {
		return article{}, false
	}
	a := article{Page: page, Lang: w.lang, isRedirect: p.redirect != nil}
	a.Anchors = []anchor{{wikipedia.Name(page.Title), page}}
	if a.isRedirect {
		target := p.redirect.Title
		for link := range wikilinks(p.revision.Text) {
			target = cmp.Or(target, link.target) // old dumps leave the attribute out
		}
		a.redirect, _ = w.page(target)
		return a, true
	}
	for link := range wikilinks(p.revision.Text) {
		target, ok := w.page(link.target)
		switch foreign := target.Lang != w.edition; {
		case !ok:
		case foreign && !strings.HasPrefix(strings.TrimSpace(link.target), ":"):
			if !strings.Contains(link.target, "#") { // a section is about less than its page
				a.equivalents = append(a.equivalents, target)
			}
		case link.piped || !foreign: // [[:en:Rome]] shows its prefix, which is no name
			if text := link.anchor(); text != "" {
				a.Anchors = append(a.Anchors, anchor{text, target})
			}
		}
	}
	return a, true
}

// page returns the article that a link's target names, in this edition or another.
func (w *wiki) page(target string) (Page, bool) {
	page := Page{Lang: w.edition, Title: titleOf(target)}
	if prefix, rest, found := strings.Cut(page.Title, ":"); found && !w.inNamespace(page.Title) {
		if edition := wikipedia.Edition(strings.TrimSpace(prefix)); edition != "" {
			page = Page{Lang: edition, Title: strings.TrimSpace(rest)}
		}
	}
	if page.Title == "" || strings.ContainsAny(page.Title, "<>[]{}|"+hidden) || w.inNamespace(page.Title) {
		return Page{}, false
	}
	if w.capitalised {
		page.Title = capitalise(page.Lang, page.Title)
	}
	return page, true
}

func (w *wiki) inNamespace(title string) bool {
	prefix, _, found := strings.Cut(title, ":")
	return found && w.namespaces[strings.ToLower(strings.TrimSpace(prefix))]
}

// titleOf spells a link's target as MediaWiki stores titles, but for the first letter.
func titleOf(target string) string {
	if decoded, err := url.PathUnescape(target); err == nil && utf8.ValidString(decoded) {
		target = decoded
	}
	title, _, _ := strings.Cut(decodeCharacters(target), "#")
	words := strings.FieldsFunc(title, func(r rune) bool { return r == '_' || unicode.IsSpace(r) })
	return norm.NFC.String(strings.TrimLeft(strings.Join(words, " "), ": "))
}

func capitalise(edition, title string) string {
	first, size := utf8.DecodeRuneInString(title)
	// Title case, since Georgian has an upper case that no title starts with.
	capital := unicode.ToTitle(first)
	if slices.Contains([]string{"tr", "az", "kaa", "kk"}, edition) {
		capital = unicode.TurkishCase.ToTitle(first)
	}
	return string(capital) + title[size:]
}
