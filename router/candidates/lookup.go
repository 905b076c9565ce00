package candidates

import (
	"context"
	"strings"

	"github.com/linkfleet/linkfleet/internal/lexicon"
)

// perSpelling is how many entities a guessed spelling or a longer name proposes.
const perSpelling = 4

// lookup is a source that needs only the router's own tables.
type lookup func(m *Mention, lang string)

func (l lookup) propose(_ context.Context, batch Batch) error {
	for _, m := range batch.Mentions {
		l(m, batch.Lang)
	}
	return nil
}

func (k Knowledge) byName(m *Mention, lang string) {
	m.proposeAll(k.Lookup(lexicon.Names, m.Folded), Name, lang)
}

func (k Knowledge) byWord(m *Mention, lang string) {
	postings := k.Lookup(lexicon.Words, m.Folded)
	m.proposeAll(postings, Word, lang)
	m.noteRarity(postings, len(postings), Word)
}

func (k Knowledge) byAbbreviation(m *Mention, lang string) {
	if strings.HasSuffix(m.Text, ".") {
		m.proposeAll(k.Lookup(lexicon.Abbreviations, m.Folded), Abbreviation, lang)
	}
}

func (k Knowledge) byQuery(m *Mention, _ string) {
	m.vouchFor(k.Lookup(lexicon.Queries, m.Folded), QueryLog)
}

// byAnchor uses p(e|m) of the whole phrase or, if no link has that text, of each of its words.
func (k Knowledge) byAnchor(m *Mention, _ string) {
	if postings := k.Lookup(lexicon.Anchors, m.Folded); len(postings) > 0 {
		m.vouchFor(postings, Anchor)
		return
	}
	const budget = 6
	words := strings.Fields(m.Folded)
	for _, word := range words[:min(len(words), budget)] {
		postings := k.Lookup(lexicon.AnchorWords, word)
		var total float32
		for _, p := range postings {
			total += p.Weight
		}
		for _, p := range postings[:min(len(postings), max(1, budget/len(words)))] {
			m.propose(p.Entity, Anchor).Uses += p.Weight / (total + 1) / float32(len(words))
		}
	}
}

func (m *Mention) vouchFor(postings []lexicon.Posting, id Sources) {
	for _, p := range postings {
		c := m.propose(p.Entity, id)
		c.Vouched = true
		c.Uses += p.Weight
	}
}

func (m *Mention) proposeAll(postings []lexicon.Posting, id Sources, lang string) {
	language := lexicon.Language(lang)
	for _, p := range postings {
		// Sources run from the surest down, so the first name found describes the candidate.
		if c := m.propose(p.Entity, id); c.Sources == id && c.Traits == 0 {
			c.Traits, c.InLanguage = p.Traits, p.Languages.Has(language)
		}
	}
}
