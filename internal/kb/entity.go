package kb

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// NoLanguage is the language of text whose language is not stated.
const NoLanguage = "mul"

// Entity is one thing that a name can be linked to. The maps are keyed by
// language code.
type Entity struct {
	ID           string              `json:"id"`
	Labels       map[string]string   `json:"labels,omitempty"`
	Aliases      map[string][]string `json:"aliases,omitempty"`
	Descriptions map[string]string   `json:"descriptions,omitempty"`
	Sitelinks    map[string]string   `json:"sitelinks,omitempty"`
	Popularity   float64             `json:"popularity,omitempty"`
	Types        []string            `json:"types,omitempty"`
	URL          string              `json:"url,omitempty"`
}

// Name is a label or an alias.
type Name struct {
	Lang, Text string
	Alias      bool
}

// Place is the line at which an entity starts, or 0 if it has none.
type Place struct {
	File string
	Line int
}

func (p Place) String() string {
	if p.Line == 0 {
		return p.File
	}
	return p.File + ":" + strconv.Itoa(p.Line)
}

// Names returns the labels and then the aliases, each sorted by language.
func (e Entity) Names() []Name {
	names := make([]Name, 0, len(e.Labels)+len(e.Aliases))
	for _, lang := range slices.Sorted(maps.Keys(e.Labels)) {
		names = append(names, Name{Lang: lang, Text: e.Labels[lang]})
	}
	for _, lang := range slices.Sorted(maps.Keys(e.Aliases)) {
		for _, alias := range e.Aliases[lang] {
			names = append(names, Name{Lang: lang, Text: alias, Alias: true})
		}
	}
	return names
}

// Spellings adds to Names each label without its qualifier in brackets, which no text repeats.
func (e Entity) Spellings() []Name {
	names := e.Names()
	for _, label := range names[:len(e.Labels)] {
		if bare := wikipedia.Name(label.Text); bare != label.Text {
			names = append(names, Name{Lang: label.Lang, Text: bare})
		}
	}
	return names
}

// Label returns the one name to show: the English label, else one with no
// stated language, else the first in Latin script, else the first name.
func (e Entity) Label() string {
	if label := preferred(e.Labels); label != "" {
		return label
	}
	if names := e.Names(); len(names) > 0 {
		return names[0].Text
	}
	return ""
}

// Description returns one description, chosen as Label chooses, or "".
func (e Entity) Description() string { return preferred(e.Descriptions) }

func preferred(texts map[string]string) string { return texts[preferredLanguage(texts)] }

func preferredLanguage(texts map[string]string) string {
	for _, lang := range []string{"en", NoLanguage} {
		if texts[lang] != "" {
			return lang
		}
	}
	first := ""
	for _, lang := range slices.Sorted(maps.Keys(texts)) {
		if isLatin(texts[lang]) {
			return lang
		}
		first = cmp.Or(first, lang)
	}
	return first
}

func isLatin(text string) bool {
	latin := func(r rune) bool { return unicode.Is(unicode.Latin, r) }
	// Modifier letters, such as the ʻokina, are of no one script.
	foreign := func(r rune) bool { return unicode.IsLetter(r) && !latin(r) && !unicode.Is(unicode.Common, r) }
	return strings.ContainsFunc(text, latin) && !strings.ContainsFunc(text, foreign)
}

// CompareIDs orders entities that nothing else tells apart. A shorter id comes
// first, so that Q90 precedes Q830149: most KBs number their main entities early.
func CompareIDs(a, b string) int { return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b)) }
