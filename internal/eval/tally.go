// Package eval measures a pipeline against labelled documents and names.
package eval

import (
	"slices"
	"strconv"

	"github.com/linkfleet/linkfleet/router/candidates"
)

// tally counts over the mentions whose entity is in the KB.
type tally struct {
	mentions, first, topK, proposed, covered int
	sources                                  map[string]*sourceTally
	linking                                  linkTally
}

type sourceTally struct{ answered, proposed, alone int }

func (t *tally) addMention(m *candidates.Mention, entity string, k int, covered bool) {
	t.mentions++
	if covered {
		t.covered++
	}
	var answered candidates.Sources
	for _, c := range m.Candidates {
		answered |= c.Sources
	}
	for _, name := range answered.Names() {
		t.source(name).answered++
	}
	at := slices.IndexFunc(m.Candidates, func(c *candidates.Candidate) bool { return c.Entity == entity })
	if at < 0 {
		return
	}
	t.proposed++
	if at == 0 {
		t.first++
	}
	if at < k {
		t.topK++
	}
	proposers := m.Candidates[at].Sources.Names()
	for _, name := range proposers {
		t.source(name).proposed++
		if len(proposers) == 1 {
			t.source(name).alone++
		}
	}
}

func (t *tally) source(name string) *sourceTally {
	if t.sources == nil {
		t.sources = map[string]*sourceTally{}
	}
	if t.sources[name] == nil {
		t.sources[name] = &sourceTally{}
	}
	return t.sources[name]
}

// Row is the result for one language or file, or the mean of those. Figures are percentages.
type Row struct {
	Group    string `json:"group"`
	Mentions int    `json:"mentions"`
	// Accuracy, RecallAtK and CandidateRecall are for given spans: the right
	// entity is first, among the first k, or among the candidates at all.
	Accuracy        Percent `json:"accuracy"`
	RecallAtK       Percent `json:"recallAtK"`
	CandidateRecall Percent `json:"candidateRecall"`
	// TokenCoverage is the share of mentions of which the lexicon knows a word.
	TokenCoverage Percent `json:"tokenCoverage"`
	// Linking is nil for bare names.
	Linking *Linking             `json:"linking,omitempty"`
	Sources map[string]SourceRow `json:"sources"`
	Errors  []Error              `json:"-"`
}

// Linking measures links made from the text alone, by exact span and entity.
// It means little unless every name is marked.
type Linking struct {
	Precision Percent `json:"precision"`
	Recall    Percent `json:"recall"`
	F1        Percent `json:"f1"`
	// BagF1 compares only each document's set of entities.
	BagF1 Percent `json:"bagF1"`
	// CalibrationError is how far scores are from being the share of links that are right.
	CalibrationError Percent `json:"calibrationError"`
}

// SourceRow gives the shares of mentions for which a source proposed anything,
// the right entity, and the right entity when no other source did.
type SourceRow struct {
	Coverage Percent `json:"coverage"`
	Recall   Percent `json:"recall"`
	Alone    Percent `json:"alone"`
}

// Percent prints with one decimal.
type Percent float64

func (p Percent) String() string { return strconv.FormatFloat(float64(p), 'f', 1, 64) }

// MarshalJSON implements json.Marshaler.
func (p Percent) MarshalJSON() ([]byte, error) { return []byte(p.String()), nil }

func percent(part, whole int) Percent { return 100 * Percent(part) / Percent(max(whole, 1)) }

// mean averages tallies' figures, each with the same weight. One tally's mean is its own figures.
func mean(group string, tallies ...*tally) Row {
	row, linked := Row{Group: group, Sources: map[string]SourceRow{}}, Percent(0)
	for _, t := range tallies {
		if t.linking.spans.wanted > 0 {
			row.Linking = &Linking{}
			linked++
		}
	}
	for _, t := range tallies {
		share := func(count int) Percent { return percent(count, t.mentions*len(tallies)) }
		row.Mentions += t.mentions
		row.Accuracy += share(t.first)
		row.RecallAtK += share(t.topK)
		row.CandidateRecall += share(t.proposed)
		row.TokenCoverage += share(t.covered)
		for name, s := range t.sources {
			sum := row.Sources[name]
			row.Sources[name] = SourceRow{sum.Coverage + share(s.answered), sum.Recall + share(s.proposed), sum.Alone + share(s.alone)}
		}
		if l := t.linking; l.spans.wanted > 0 {
			row.Linking.Precision += l.spans.precision() / linked
			row.Linking.Recall += l.spans.recall() / linked
			row.Linking.F1 += l.spans.f1() / linked
			row.Linking.BagF1 += l.bags.f1() / linked
			row.Linking.CalibrationError += l.sweep.calibrationError() / linked
		}
	}
	return row
}
