package candidates

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/lexicon"
)

// parts looks up the pieces of a mention that also holds a title, an initial or
// a place, as in "General Faidherbe" and "Lille, France".
type parts struct{ *lexicon.Lexicon }

func (p parts) propose(_ context.Context, batch Batch) error {
	const mostPieces, perPiece = 4, 3
	for _, m := range batch.Mentions {
		if !batch.searches(m) || !strings.Contains(m.Folded, " ") {
			continue
		}
		var pieces [][]lexicon.Posting
		reached := 0
		for _, spot := range longestFirst(p.Spot(m.Folded, lexicon.Names)) {
			if spot.End > reached && spot.End-spot.Start < len(m.Folded) && strings.Contains(m.Folded[spot.Start:spot.End], " ") {
				pieces, reached = append(pieces, p.Lookup(lexicon.Names, m.Folded[spot.Start:spot.End])), spot.End
			}
		}
		var words [][]lexicon.Posting
		for word := range strings.FieldsSeq(m.Folded) {
			if len(word) <= 3 {
				continue
			}
			if postings := slices.Concat(p.Lookup(lexicon.Names, word), p.Lookup(lexicon.Words, word)); len(postings) > 0 {
				slices.SortStableFunc(postings, func(a, b lexicon.Posting) int { return cmp.Compare(b.Weight, a.Weight) })
				words = append(words, postings)
			}
		}
		// The fewer entities share a word, the more it says.
		slices.SortStableFunc(words, func(a, b []lexicon.Posting) int { return len(a) - len(b) })
		pieces = append(pieces, words...)
		for _, postings := range pieces[:min(len(pieces), mostPieces)] {
			m.noteRarity(postings[:min(len(postings), perPiece)], len(postings), Part)
		}
	}
	return nil
}

func longestFirst(spots []lexicon.Spot) []lexicon.Spot {
	slices.SortFunc(spots, func(a, b lexicon.Spot) int { return cmp.Or(a.Start-b.Start, b.End-a.End) })
	return spots
}

// noteRarity proposes some of the entities that share a word or a name.
func (m *Mention) noteRarity(postings []lexicon.Posting, sharing int, id Sources) {
	for _, p := range postings {
		c := m.propose(p.Entity, id)
		c.Rarity = max(c.Rarity, 1/float32(sharing))
	}
}
