package links

import (
	"bytes"
	"cmp"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/textfile"
	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// enterpriseArticle is a line of a Wikimedia Enterprise snapshot, or of its structured contents, which have no wikitext.
type enterpriseArticle struct {
	Name, URL, Description, Abstract string

	Namespace  struct{ Identifier int }
	InLanguage struct{ Identifier string }
	MainEntity struct{ Identifier string }
	Redirects  []struct{ Name string }
	Body       struct{ Wikitext string } `json:"article_body"`
}

// readEnterprise yields each article of a file, and then the redirects to it.
func readEnterprise(name string, r io.Reader, yield func(*wiki, dumpPage) error) error {
	wikis := map[[2]string]*wiki{}
	return textfile.Lines(name, r, func(number int, line []byte) error {
		if len(bytes.TrimSpace(line)) == 0 {
			return nil
		}
		var a enterpriseArticle
		if err := json.Unmarshal(line, &a, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true)); err != nil || a.Name == "" {
			return fault.Input("%s:%d: expected a Wikimedia Enterprise article on each line; the file is cut short or damaged, so fetch it again", name, number)
		}
		at, isWikipedia := wikipedia.PageAt(a.URL)
		if !isWikipedia {
			return fault.Input("%s:%d: the article's url is not Wikipedia's; give the snapshot of a Wikipedia", name, number)
		}
		if a.Namespace.Identifier != 0 {
			return nil
		}
		key := [2]string{cmp.Or(a.InLanguage.Identifier, at.Lang), at.Lang}
		if wikis[key] == nil {
			wikis[key] = newWiki(key[0], siteInfo{Base: a.URL})
		}
		page := dumpPage{title: a.Name, item: a.MainEntity.Identifier, summary: cmp.Or(a.Description, a.Abstract)}
		page.revision.Text = a.Body.Wikitext
		err := yield(wikis[key], page)
		for i := 0; err == nil && i < len(a.Redirects); i++ {
			err = yield(wikis[key], dumpPage{title: a.Redirects[i].Name, redirect: &redirectTo{a.Name}})
		}
		return err
	})
}
