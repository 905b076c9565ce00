package candidates

import (
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/names/pivot"
)

// These sources guess how the KB may spell a mention, and look the guesses up.

// perGuess bounds what all the guesses of one source propose.
const perGuess = 3 * perSpelling

func (k Knowledge) byMorphology(m *Mention, lang string) {
	m.proposeGuesses(k.namesOf(k.Affixes.Variants(lang, m.Folded)), Morphology, lang)
}

func (k Knowledge) byPivot(m *Mention, lang string) {
	var spellings []string
	for _, spelling := range pivot.Respell(lang, m.Folded) {
		if spelling.Text != m.Folded {
			spellings = append(spellings, names.Fold(spelling.Text))
		}
	}
	m.proposeGuesses(k.namesOf(spellings), Pivot, lang)
}

func (k Knowledge) byTranslation(m *Mention, lang string) {
	m.proposeGuesses(k.Translate(m.Folded), Translation, lang)
}

func (k Knowledge) namesOf(spellings []string) (postings []lexicon.Posting) {
	for _, spelling := range spellings {
		found := k.Lookup(lexicon.Names, spelling)
		postings = append(postings, found[:min(len(found), perSpelling)]...)
	}
	return postings
}

func (m *Mention) proposeGuesses(postings []lexicon.Posting, id Sources, lang string) {
	m.proposeAll(postings[:min(len(postings), perGuess)], id, lang)
}
