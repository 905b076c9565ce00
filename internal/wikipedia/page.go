// Package wikipedia knows how Wikipedia names its editions and their pages.
package wikipedia

import (
	"cmp"
	"net/url"
	"regexp"
	"strings"
)

// Page is an article. Lang is its edition, and Title has spaces, not underscores.
type Page struct{ Lang, Title string }

// Sitelink returns the page of a title in a language.
func Sitelink(lang, title string) Page {
	return Page{cmp.Or(Edition(lang), lang), strings.ReplaceAll(title, "_", " ")}
}

var qualifier = regexp.MustCompile(`( \([^()]+\)| ?（[^（）]+）)$`)

// Name is a title without the qualifier that tells it from its namesakes.
func Name(title string) string {
	if !strings.HasSuffix(title, ")") && !strings.HasSuffix(title, "）") { // Far quicker than the pattern.
		return title
	}
	return qualifier.ReplaceAllString(title, "")
}

// PageAt returns the page at an address, if that is one of Wikipedia's.
func PageAt(address string) (Page, bool) {
	u, err := url.Parse(address)
	if err != nil {
		return Page{}, false
	}
	subdomain, found := strings.CutSuffix(strings.ToLower(u.Hostname()), ".wikipedia.org")
	lang := Edition(strings.TrimSuffix(subdomain, ".m"))
	folder, title, _ := strings.Cut(strings.TrimPrefix(u.Path, "/"), "/")
	// An edition with several scripts also serves each under its code, as in /zh-tw/ and /sr-el/.
	isArticle := folder == "wiki" || folder == lang || strings.HasPrefix(folder, lang+"-")
	if !found || lang == "" || title == "" || !isArticle {
		return Page{}, false
	}
	return Page{lang, strings.ReplaceAll(title, "_", " ")}, true
}

// URL returns the page's address.
func (p Page) URL() string {
	return (&url.URL{Scheme: "https", Host: p.Lang + ".wikipedia.org", Path: "/wiki/" + strings.ReplaceAll(p.Title, " ", "_")}).String()
}
