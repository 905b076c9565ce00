package kb

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

const (
	instanceOf, subclassOf = "P31", "P279"
	// conceptURI is the name by which linked data and GERBIL know an item. A browser is sent on to its page.
	conceptURI = "http://www.wikidata.org/entity/"
)

// wikimediaClasses are those of items that stand for a page of a wiki, and for nothing in the world.
var wikimediaClasses = []string{
	"Q4167410", "Q22808320", "Q15623926", // disambiguation pages, those of names, and set indexes
	"Q4167836", "Q15647814", "Q15407973", "Q24046192", "Q59542487", "Q20010800", "Q30432511", // categories
	"Q11266439", "Q11753321", "Q19887878", "Q15184295", // templates and modules
	"Q13406463", "Q4663903", "Q14204246", "Q17442446", "Q17362920", "Q17633526", // lists, portals, project pages, duplicates and Wikinews
}

// wikimediaPrefixes catch the pages of rarer classes by their English title.
var wikimediaPrefixes = []string{"Category:", "Template:", "Module:", "Portal:", "Wikipedia:"}

// item is an entity of Wikidata, or the reason why it is left out.
type item struct {
	Entity
	leftOut      string
	superclasses []string
	line         int
}

// itemParser picks an item's few fields out of its JSON. Nine tenths of that are
// statements, which it only skips, so it works on tokens and builds no tree.
type itemParser struct {
	WikidataFilter
	decoder jsontext.Decoder
	err     error // the first, after which every value looks empty

	draft
	kind, englishLabel string
	superclasses       []string
}

func (p *itemParser) parse(text []byte) (item, error) {
	// Two items in three have no article, and a search is many times quicker than a parse.
	if p.MinSitelinks > 0 && !bytes.Contains(text, []byte(`wiki"`)) && (!p.byClass() || !bytes.Contains(text, []byte(subclassOf))) && bytes.HasSuffix(text, []byte("}")) {
		return item{leftOut: fewSitelinks}, nil
	}
	// Looking for repeated names would take a third of the time, and Wikibase writes none.
	p.decoder.Reset(bytes.NewBuffer(text), jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	p.err, p.draft, p.kind, p.englishLabel, p.superclasses = nil, draft{}, "", "", nil
	p.object(p.readMember)
	if syntax, malformed := errors.AsType[*jsontext.SyntacticError](p.err); malformed {
		return item{}, fmt.Errorf("malformed JSON: %w; the dump is cut short or damaged, so fetch it again", syntax.Err)
	}
	if p.err == nil && (p.ID == "" || p.decoder.InputOffset() < int64(len(text))) {
		p.err = errors.New("expected one Wikidata item with an id; keep other entities in a file of their own")
	}
	if p.err != nil {
		return item{}, p.err
	}
	return p.finish()
}

func (p *itemParser) readMember(name []byte) {
	switch string(name) {
	case "type":
		p.kind = p.text()
	case "id":
		p.keep(id, "", p.text())
	case "labels":
		p.terms(label)
	case "aliases":
		p.terms(alias)
	case "descriptions":
		p.terms(description)
	case "sitelinks":
		p.object(p.readSitelink)
	case "claims":
		p.object(func(property []byte) {
			if string(property) == instanceOf {
				p.Types = p.targets()
			} else if string(property) == subclassOf && p.byClass() {
				p.superclasses = p.targets()
			}
		})
	}
}

func (p *itemParser) keep(r role, lang, text string) {
	if p.err == nil {
		p.err = p.add(r, lang, text)
	}
}

// terms reads {"de":{"value":"…"}}, where aliases have a list for each language.
func (p *itemParser) terms(r role) {
	p.object(func(name []byte) {
		if r == description && p.Descriptions["en"] != "" { // Only one is used, and that one first.
			return
		}
		lang, err := languageCode(string(name))
		kept := err == nil && p.keepsLanguage(lang)
		if !kept && (r != label || lang != "en") {
			return
		}
		p.oneOrMany(func() {
			text := p.member("value")
			if r == label && lang == "en" {
				p.englishLabel = text
			}
			if kept {
				p.keep(r, lang, text)
			}
		})
	})
}

func (p *itemParser) readSitelink(site []byte) {
	if code, found := bytes.CutSuffix(site, []byte("wiki")); found {
		if edition := wikipedia.Edition(strings.ReplaceAll(string(code), "_", "-")); edition != "" && p.Sitelinks[edition] == "" {
			p.keep(sitelink, edition, p.member("title"))
		}
	}
}

// targets reads a property's statements, and returns the items of those that are not deprecated.
func (p *itemParser) targets() (ids []string) {
	p.oneOrMany(func() {
		var target, rank string
		p.object(func(name []byte) {
			if string(name) == "rank" {
				rank = p.text()
			} else if string(name) == "mainsnak" {
				p.at("datavalue", func() { p.at("value", func() { target = p.itemID() }) })
			}
		})
		if target != "" && rank != "deprecated" {
			ids = append(ids, target)
		}
	})
	return ids
}

func (p *itemParser) itemID() (id string) {
	p.object(func(name []byte) {
		if string(name) == "id" {
			id = p.text()
		} else if string(name) == "numeric-id" { // all that dumps had until 2016
			id = "Q" + p.text()
		}
	})
	return id
}

func (p *itemParser) finish() (item, error) {
	title := cmp.Or(p.Sitelinks["en"], p.englishLabel)
	switch {
	case cmp.Or(p.kind, "item") != "item":
		return item{leftOut: notAnItem}, nil
	case slices.ContainsFunc(p.Types, func(class string) bool { return slices.Contains(wikimediaClasses, class) }),
		slices.ContainsFunc(wikimediaPrefixes, func(prefix string) bool {
			return strings.HasPrefix(title, prefix) && !strings.HasPrefix(title, prefix+" ")
		}):
		return p.item(wikimediaPage), nil
	case len(p.Sitelinks) < p.MinSitelinks:
		return p.item(fewSitelinks), nil
	}
	for edition, title := range p.Sitelinks {
		if len(edition) <= len("ceb") && p.Labels[edition] == "" && p.keepsLanguage(edition) && wikipedia.Name(title) != p.Labels[NoLanguage] {
			p.keep(label, edition, wikipedia.Name(title))
		}
	}
	if len(p.Labels)+len(p.Aliases) == 0 {
		return p.item(nameless), nil
	}
	if len(p.Descriptions) > 1 {
		lang := preferredLanguage(p.Descriptions)
		p.Descriptions = map[string]string{lang: p.Descriptions[lang]}
	}
	p.Popularity, p.URL = float64(len(p.Sitelinks)), conceptURI+p.ID
	err := cmp.Or(p.err, p.check())
	return p.item(""), err
}

func (p *itemParser) item(leftOut string) item {
	if leftOut != "" {
		return item{Entity: Entity{ID: p.ID}, leftOut: leftOut, superclasses: p.superclasses}
	}
	return item{Entity: p.Entity, superclasses: p.superclasses}
}

// object calls read with the name of each member, and skips the values that it
// leaves. It also skips any other value: PHP writes an empty object as [].
func (p *itemParser) object(read func(name []byte)) {
	if p.decoder.PeekKind() != '{' {
		p.skip()
		return
	}
	p.token()
	for p.err == nil && p.decoder.PeekKind() != '}' {
		var name jsontext.Value
		if name, p.err = p.decoder.ReadValue(); p.err != nil {
			return
		}
		before := p.decoder.InputOffset()
		if read(name[1 : len(name)-1]); p.decoder.InputOffset() == before {
			p.skip()
		}
	}
	p.token()
}

// oneOrMany calls read for each element of an array, or once for any other value.
func (p *itemParser) oneOrMany(read func()) {
	if p.decoder.PeekKind() != '[' {
		read()
		return
	}
	for p.token(); p.err == nil && p.decoder.PeekKind() != ']'; {
		read()
	}
	p.token()
}

func (p *itemParser) at(member string, read func()) {
	p.object(func(name []byte) {
		if string(name) == member {
			read()
		}
	})
}

func (p *itemParser) member(name string) (text string) {
	p.at(name, func() { text = p.text() })
	return text
}

// text reads a string or a number, and leaves any other value.
func (p *itemParser) text() string {
	if kind := p.decoder.PeekKind(); kind != '"' && kind != '0' {
		return ""
	}
	return p.token().String()
}

func (p *itemParser) token() (token jsontext.Token) {
	if p.err == nil {
		token, p.err = p.decoder.ReadToken()
	}
	return token
}

func (p *itemParser) skip() {
	if p.err == nil {
		_, p.err = p.decoder.ReadValue() // SkipValue goes token by token, and is slower.
	}
}
