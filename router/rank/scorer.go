package rank

import (
	"errors"
	"math"

	"github.com/linkfleet/linkfleet/internal/bela"
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// The rankings that users may choose.
const (
	LearntRanking = "learnt"
	VotesRanking  = "votes"
)

// Scorer is all that a pipeline judges with.
type Scorer struct {
	// InText ranks mentions in a text, and Bare names that have no context.
	InText, Bare Ranker
	// IsName is the chance that a ranked mention with candidates is a name. It is
	// nil if the candidates' scores allow for that chance already.
	IsName func(*candidates.Mention) float32
}

// NewScorer checks that a model has the heads for a ranking.
func NewScorer(ranking string, m *model.Model, kb KB) (Scorer, error) {
	switch {
	case ranking == LearntRanking && m.Architecture == model.BELA:
		return Scorer{InText: rejection(m.Acceptor), Bare: rejection(m.Acceptor)}, nil
	case ranking == LearntRanking:
		acceptor := m.Acceptor.Freeze()
		isName := func(mention *candidates.Mention) float32 { return Accept(acceptor, mention, kb) }
		return Scorer{InText: Learnt(m.Ranker, kb), Bare: Learnt(m.NameRanker, kb), IsName: isName}, errors.Join(
			model.Fits("ranker", m.Ranker, CandidateWidth, 1),
			model.Fits("name ranker", m.NameRanker, CandidateWidth, 1),
			model.Fits("acceptor", m.Acceptor, SpanWidth, 1))
	case ranking == VotesRanking && m.Architecture == model.BELA:
		return Scorer{}, fault.Input("%s needs cosines, and BELA's vectors are made for inner products; choose %s", VotesRanking, LearntRanking)
	case ranking == VotesRanking:
		return Scorer{InText: oneByOne(votes), Bare: oneByOne(votes), IsName: (*candidates.Mention).Certainty}, nil
	}
	return Scorer{}, fault.Input("%q is not a ranking; choose %s or %s", ranking, LearntRanking, VotesRanking)
}

// rejection ranks by inner product, and scores the winner with BELA's rejection
// head. The others fall below it as in the softmax that the vectors were trained with.
func rejection(head nn.Net) Ranker {
	return oneByOne(func(m *candidates.Mention) {
		if len(m.Candidates) == 0 {
			return
		}
		for _, c := range m.Candidates {
			c.Score = c.GetCosine()
		}
		sortByScore(m.Candidates)
		best := m.Candidates[0].Match
		score := bela.Accept(head, m.GetVector(), best.GetVector(), m.Certainty(), best.GetCosine())
		for _, c := range m.Candidates {
			c.Score = score * float32(math.Exp(float64(c.GetCosine()-best.GetCosine())))
		}
	})
}
