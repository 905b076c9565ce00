// Package rank orders a mention's candidates, and judges whether its span is a name.
package rank

import (
	"cmp"
	"slices"

	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// Ranker scores the candidates of a batch's mentions from 0 to 1, and sorts them best first.
type Ranker func(batch []*candidates.Mention)

func oneByOne(rank func(*candidates.Mention)) Ranker {
	return func(batch []*candidates.Mention) {
		for _, m := range batch {
			rank(m)
		}
	}
}

// Learnt ranks with a trained head: each mention alone, and then again by its
// agreement with the others. A score is the chance that the candidate is right if
// the span is a name; what the scores leave of 1 is the chance that none is.
func Learnt(trained nn.Net, kb KB) Ranker {
	head := trained.Freeze()
	return func(batch []*candidates.Mention) {
		for _, m := range batch {
			m.Agreed = false
			score(head, m, kb)
		}
		candidates.Agree(batch)
		for _, m := range batch {
			if m.Agreed {
				score(head, m, kb)
			}
		}
	}
}

func score(head nn.Frozen, m *candidates.Mention, kb KB) {
	logits := head.Apply(CandidateFeatures(m, kb))
	prior := priorOf(m, kb)
	for i, c := range m.Candidates {
		c.Score = logits[i] + prior(c)
	}
	if len(m.GetContext()) == 0 {
		orderTwins(m.Candidates, kb)
	}
	sortByScore(m.Candidates) // Before the softmax, which rounds the unlikely ones to equal zeros.
	for i, c := range m.Candidates {
		logits[i] = c.Score
	}
	logits = append(logits, 0) // None of them.
	nn.Softmax(logits)
	for i, c := range m.Candidates {
		c.Score = logits[i]
	}
	shareDoubt(m.Candidates, logits[len(m.Candidates)])
}

// votes is QuEL's zero-shot rule: the number of sources that proposed a
// candidate times its cosine with the mention. Scores are divided by the most
// votes that any candidate has, and are not probabilities.
func votes(m *candidates.Mention) {
	most := 1
	for _, c := range m.Candidates {
		most = max(most, c.Sources.Count())
	}
	for _, c := range m.Candidates {
		cosine := c.GetCosine()
		if m.Alone != nil {
			cosine = (cosine + c.GetAloneCosine()) / 2
		}
		c.Score = min(max(cosine, 0), 1) * float32(c.Sources.Count()) / float32(most)
	}
	sortByScore(m.Candidates)
}

// Accept is the chance that a ranked mention with candidates is a name, with just these bounds.
func Accept(head nn.Frozen, m *candidates.Mention, kb KB) float32 {
	return max(nn.Sigmoid(head.Apply(SpanFeatures(m, kb))[0]), asTerm(m, kb))
}

func sortByScore(list []*candidates.Candidate) {
	slices.SortFunc(list, func(a, b *candidates.Candidate) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), kb.CompareIDs(a.Entity, b.Entity))
	})
}
