package links

import (
	"cmp"
	"errors"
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
	source := &io.LimitedReader{R: r}
	decoder := jsontext.NewDecoder(source, jsontext.AllowInvalidUTF8(true))
	wikis := map[[2]string]*wiki{}
	for number := 1; ; number++ {
		source.N = textfile.MaxLine
		var a enterpriseArticle
		err := nextArticle(decoder, &a)
		at, isWikipedia := wikipedia.PageAt(a.URL)
		switch {
		case source.N == 0:
			return fault.Input("%s: article %d is larger than %d MiB; the file is damaged, so fetch it again", name, number, textfile.MaxLine>>20)
		case errors.Is(err, io.EOF):
			return nil
		case errors.As(err, new(*jsontext.SyntacticError)), errors.As(err, new(*json.SemanticError)):
			return fault.Input("%s: article %d is not as Wikimedia Enterprise writes them; the file is cut short or damaged, so fetch it again", name, number)
		case err != nil:
			return err
		case !isWikipedia || a.Name == "":
			return fault.Input("%s: article %d lacks a name, or a url of Wikipedia; give the snapshot of a Wikipedia", name, number)
		case a.Namespace.Identifier != 0:
			continue
		}
		key := [2]string{cmp.Or(a.InLanguage.Identifier, at.Lang), at.Lang}
		if wikis[key] == nil {
			wikis[key] = newWiki(key[0], siteInfo{Base: a.URL})
		}
		for _, page := range a.pages() {
			if err := yield(wikis[key], page); err != nil {
				return err
			}
		}
	}
}

// nextArticle steps over the brackets of an array, in which the on-demand API answers.
func nextArticle(decoder *jsontext.Decoder, a *enterpriseArticle) error {
	for decoder.PeekKind() == '[' || decoder.PeekKind() == ']' {
		if _, err := decoder.ReadToken(); err != nil {
			return err
		}
	}
	value, err := decoder.ReadValue()
	if err != nil {
		return err
	}
	return json.Unmarshal(value, a, json.MatchCaseInsensitiveNames(true), jsontext.AllowInvalidUTF8(true))
}

func (a enterpriseArticle) pages() []dumpPage {
	pages := []dumpPage{{title: a.Name, item: a.MainEntity.Identifier, summary: cmp.Or(a.Description, a.Abstract)}}
	pages[0].revision.Text = a.Body.Wikitext
	for _, redirect := range a.Redirects {
		pages = append(pages, dumpPage{title: redirect.Name, redirect: &redirectTo{a.Name}})
	}
	return pages
}
