package lexicon

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/wikipedia"
)

// Run is a part of a lexicon that fits in memory. Merge joins written runs.
type Run []entry

type entry struct {
	key string
	Posting
	// source stands for the entity that the entry came from, so that a later build can take it out.
	source uint64
}

func compareEntries(a, b entry) int {
	if order := strings.Compare(a.key, b.key); order != 0 {
		return order
	}
	return cmp.Or(strings.Compare(a.Entity, b.Entity), cmp.Compare(a.source, b.source))
}

// Add files an entity under a folded name. Weights of equal pairs add up.
func (r *Run) Add(table Table, folded string, p Posting) {
	if folded != "" {
		*r = append(*r, entry{key: table.key(folded), Posting: p})
	}
}

// AddEntity files an entity under its names, their outer words and its Wikipedia
// titles, and aligns its labels and titles with its main label. Join can drop all that by its source.
func (r *Run) AddEntity(entity kb.Entity, source uint64) {
	const shortestWord = 3
	var own Run
	var titles []string
	for _, name := range entity.Spellings() {
		folded := names.Fold(name.Text)
		p := Posting{Entity: entity.ID, Traits: CaseOf(name.Text), Languages: Language(name.Lang)}
		if !name.Alias {
			p.Traits |= Label
			titles = append(titles, folded)
		}
		own.Add(Names, folded, p)
		if head, _, qualified := strings.Cut(name.Text, ", "); qualified {
			folded = names.Fold(head)
			own.Add(Words, folded, p)
		}
		if words := strings.Split(folded, " "); len(words) > 1 {
			for _, word := range []string{words[0], words[len(words)-1]} {
				if utf8.RuneCountInString(word) >= shortestWord {
					own.Add(Words, word, p)
				}
			}
		}
	}
	for lang, title := range entity.Sitelinks {
		own.Add(Titles, TitleKey(lang, title), Posting{Entity: entity.ID})
		titles = append(titles, names.Fold(wikipedia.Name(title)))
	}
	label := NewPhrase(names.Fold(entity.Label()))
	slices.Sort(titles)
	for _, title := range slices.Compact(titles) {
		own.AddAlignment(NewPhrase(title), label)
	}
	own.Add(Bags, bagOf(label.words), Posting{Entity: entity.ID})
	own.addAbbreviations(entity)
	own.compact()
	for _, e := range own {
		if e.source = source; Table(e.key[0]) != Translations {
			e.Weight = float32(entity.Popularity)
		}
		*r = append(*r, e)
	}
}

// addAbbreviations files an entity whose label is one capitalised word under the beginnings of that word.
func (r *Run) addAbbreviations(entity kb.Entity) {
	const shortest, longest = 2, 6
	label := wikipedia.Name(entity.Label())
	if CaseOf(label) != Title || strings.Contains(label, " ") {
		return
	}
	letters := []rune(names.Fold(label))
	for n := shortest; n <= min(longest, len(letters)-2); n++ {
		r.Add(Abbreviations, string(letters[:n]), Posting{Entity: entity.ID, Traits: Label | Title})
	}
}

// TitleKey is the key of a page in the Titles table. Case is kept, as it tells pages apart.
func TitleKey(lang, title string) string {
	page := wikipedia.Sitelink(lang, title)
	return page.Lang + ":" + strings.ReplaceAll(page.Title, " ", "_")
}

// CaseOf is the letter case of a name, or 0 in a script that has none.
func CaseOf(name string) Traits {
	uppers, lowers := 0, 0
	for _, r := range name {
		if unicode.IsUpper(r) {
			uppers++
		} else if unicode.IsLower(r) {
			lowers++
		}
	}
	switch {
	case uppers > 1 && lowers == 0:
		return Upper
	case uppers > 0:
		return Title
	case lowers > 0:
		return Lower
	}
	return 0
}

// compact sorts the run and merges its equal pairs.
func (r *Run) compact() {
	slices.SortFunc(*r, compareEntries)
	merged := (*r)[:0]
	for _, e := range *r {
		if last := len(merged) - 1; last >= 0 && compareEntries(merged[last], e) == 0 {
			merged[last].merge(e.Posting)
		} else {
			merged = append(merged, e)
		}
	}
	*r = merged
}

func heaviestFirst(a, b Posting) int {
	return cmp.Or(cmp.Compare(b.Weight, a.Weight), cmp.Compare(b.Traits&Label, a.Traits&Label), kb.CompareIDs(a.Entity, b.Entity))
}
