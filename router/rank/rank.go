// Package rank orders a mention's candidates, and judges whether its span is a name.
package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/linkfleet/linkfleet/internal/kb"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// trustedUses is how many links to an entity weigh as much as a service's full trust in it.
const trustedUses = 8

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
func Learnt(head nn.Net, kb KB) Ranker {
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

func score(head nn.Net, m *candidates.Mention, kb KB) {
	logits := head.Apply(CandidateFeatures(m, kb))
	for i, c := range m.Candidates {
		// Counts are a prior that the head never saw, as each index has its own or none.
		c.Score = logits[i] + float32(math.Log1p(float64(c.Uses+trustedUses*c.Trust)))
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

// shareDoubt gives the outside services' hits a part of the chance that no
// candidate is right. The head cannot weigh them, as it is trained offline, and
// would dismiss just those that matter: the ones spelt unlike the mention.
func shareDoubt(list []*candidates.Candidate, doubt float32) {
	var trust float32
	for _, c := range list {
		trust += c.Trust
	}
	if trust == 0 {
		return
	}
	for _, c := range list {
		c.Score += doubt * c.Trust / max(trust, 1)
	}
	sortByScore(list)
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
func Accept(head nn.Net, m *candidates.Mention, kb KB) float32 {
	return max(nn.Sigmoid(head.Apply(SpanFeatures(m, kb))[0]), asTerm(m, kb))
}

func sortByScore(list []*candidates.Candidate) {
	slices.SortFunc(list, func(a, b *candidates.Candidate) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), kb.CompareIDs(a.Entity, b.Entity))
	})
}
