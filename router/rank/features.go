package rank

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// Widths of the rankers' and the acceptor's input rows.
const (
	CandidateWidth = gradedWidth*2 + candidateFlags + mentionWidth
	SpanWidth      = CandidateWidth + spanExtras

	gradedWidth    = 12
	gradesOfName   = 6
	candidateFlags = 26
	mentionWidth   = 16
	spanExtras     = 7
)

// KB is what the features need to know of the knowledge base as a whole.
type KB struct {
	Entities      int
	MaxPopularity float64
}

// fame is popularity from 0 to 1. It is measured against the KB's own best, so that counts, shares and ranks all serve.
func (kb KB) fame(c *candidates.Candidate) float32 {
	const scale = 10_000
	if kb.MaxPopularity == 0 {
		return 0
	}
	return float32(math.Log1p(scale*float64(c.GetPopularity())/kb.MaxPopularity) / math.Log1p(scale))
}

// CandidateFeatures has a row for each of a mention's candidates. No feature
// says how many names an entity has, or whether it has a description: how full
// an entry is differs from KB to KB, and is no evidence.
func CandidateFeatures(m *candidates.Mention, kb KB) []float32 {
	grades := make([][gradedWidth]float32, len(m.Candidates))
	// The margins of context are to the best namesake, if there is one: others that fit the text are no rivals.
	var best [gradedWidth]float32
	known := m.Known()
	for i, c := range m.Candidates {
		grades[i] = grade(c, kb, flag(m.Agreed))
		for j, value := range grades[i] {
			if j < gradesOfName || !known || c.Exact() || c.Sources.Has(candidates.Word) {
				best[j] = max(best[j], value)
			}
		}
	}
	mention, written := mentionFeatures(m, kb), lexicon.CaseOf(m.Text)
	rows := make([]float32, 0, len(m.Candidates)*CandidateWidth)
	for i, c := range m.Candidates {
		for j, value := range grades[i] {
			rows = append(rows, value, value-best[j])
		}
		flags := [candidateFlags]float32{
			flag(c.Exact()),
			flag(c.Traits&lexicon.Label != 0),
			flag(c.InLanguage),
			flag(c.Traits&written != 0),
			flag(c.Traits&(lexicon.Lower|lexicon.Title|lexicon.Upper) == lexicon.Lower),
			flag(c.Traits&lexicon.Upper != 0),
			flag(c.Sources.Has(candidates.Word)),
			flag(c.Sources.Has(candidates.Morphology)),
			flag(c.Sources.Has(candidates.Translation)),
			flag(c.Sources.Has(candidates.Pivot)),
			flag(c.Sources.Has(candidates.Document)),
			flag(c.Sources.Has(candidates.Transliteration)),
			flag(c.Sources.Has(candidates.Dense)),
			flag(c.Sources.Has(candidates.Part)),
			flag(c.Sources.Has(candidates.Abbreviation)),
			flag(strings.Contains(c.GetLabel(), " ")),
			c.Rarity, flag(m.Agreed) * c.Again, flag(lexicon.CaseOf(c.GetLabel()) == lexicon.Lower),
			c.Spelling.Stem, c.Spelling.Length, c.Spelling.MentionWords, c.Spelling.NameWords, c.Spelling.Digits,
			c.Spelling.MentionEnd, c.Spelling.NameEnd,
		}
		rows = append(append(rows, flags[:]...), mention[:]...)
	}
	return rows
}

// grade gives the measures of a candidate that also count relative to its best
// rival's. They are stretched so that the differences that matter are near 1.
func grade(c *candidates.Candidate, kb KB, agreed float32) [gradedWidth]float32 {
	name, letters, sounds := c.GetNameCosine(), c.Spelling.Letters, c.Spelling.Sounds
	if c.Vouched { // A text that people use for the entity is as good as its alias.
		name, letters, sounds = 1, 1, 1
	}
	return [gradedWidth]float32{
		3 * name, 2 * letters, 3 * sounds, 3 * c.GetCosine(), 3 * c.GetAloneCosine(), 2 * kb.fame(c),
		3 * c.Context, 3 * c.Passage, 3 * c.Kind, 3 * agreed * c.Topic, 3 * agreed * c.Closest, agreed * c.Elsewhere,
	}
}

func mentionFeatures(m *candidates.Mention, kb KB) [mentionWidth]float32 {
	namesakes := 0
	for _, c := range m.Candidates {
		if c.Exact() {
			namesakes++
		}
	}
	first, _ := utf8.DecodeRuneInString(m.Text)
	written := lexicon.CaseOf(m.Text)
	return [mentionWidth]float32{
		log1p(len(m.Romanized)),
		log1p(strings.Count(m.Folded, " ")),
		flag(written == lexicon.Lower),
		flag(written == lexicon.Upper),
		flag(written == 0),
		flag(lexicon.Unspaced(first)),
		flag(strings.HasSuffix(m.Text, ".")),
		flag(namesakes > 0),
		log1p(namesakes),
		m.GetPlace(),
		m.Shortens,
		flag(m.Agreed),
		flag(m.Alone != nil),
		flag(strings.Contains(m.Text, ",")),
		log1p(kb.Entities) / 4,
		flag(kb.MaxPopularity > 0),
	}
}

// SpanFeatures is the acceptor's row for a ranked mention that has candidates.
func SpanFeatures(m *candidates.Mention, kb KB) []float32 {
	var linkable float32
	for _, c := range m.Candidates {
		linkable += c.Score
	}
	extras := [spanExtras]float32{
		m.GetProbability(), logit(m.GetProbability()), m.GetCoverage(), logit(m.GetCoverage()),
		m.Repeated, m.Candidates[0].Score, linkable,
	}
	return append(CandidateFeatures(m, kb)[:CandidateWidth], extras[:]...)
}

func flag(holds bool) float32 {
	if holds {
		return 1
	}
	return 0
}

func log1p(n int) float32 { return float32(math.Log1p(float64(n))) }

func logit(p float32) float32 {
	const margin = 1e-4
	return float32(math.Log((float64(p) + margin) / (1 - float64(p) + margin)))
}
