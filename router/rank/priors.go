package rank

import (
	"cmp"
	"math"
	"slices"

	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/router/candidates"
)

const (
	// trustedUses is how many links to an entity weigh as much as a service's full trust in it.
	trustedUses = 8
	// introducedOdds favours the entity whose full name the document has given.
	introducedOdds = 1.5
)

// priorOf gives the evidence, as log odds, that no training data has in the measure that users' data does.
func priorOf(m *candidates.Mention, kb KB) func(*candidates.Candidate) float32 {
	// Each index has its own counts or none, and what was cut off a long name may not match.
	cut, listed := math.Log(m.ComparedShare()), listedOdds*kb.Tableness()
	return func(c *candidates.Candidate) float32 {
		odds := float32(math.Log1p(float64(c.Uses+trustedUses*c.Trust)) + cut)
		if c.Exact() {
			odds += listed
		}
		if c.Sources.Has(candidates.Document) {
			odds += introducedOdds * c.Elsewhere * flag(m.Agreed)
		}
		return odds
	}
}

// orderTwins keeps an entity from beating a more popular one whose names match
// just as well. With no context, nothing else can speak for it. The head would, as
// it has learnt that a famous entity tends to be found by an exact name.
func orderTwins(list []*candidates.Candidate, kb KB) {
	type evidence struct {
		label   string
		sources candidates.Sources
		traits  lexicon.Traits
		candidates.Spelling
		uses, trust float32
	}
	twins := map[evidence][]*candidates.Candidate{}
	for _, c := range list {
		key := evidence{c.GetLabel(), c.Sources, c.Traits, c.Spelling, c.Uses, c.Trust}
		twins[key] = append(twins[key], c)
	}
	for _, group := range twins {
		slices.SortStableFunc(group, func(a, b *candidates.Candidate) int {
			return cmp.Or(cmp.Compare(kb.fame(b), kb.fame(a)), cmp.Compare(b.Score, a.Score))
		})
		scores := make([]float32, len(group))
		for i, c := range group {
			scores[i] = c.Score
		}
		slices.Sort(scores)
		for i, c := range group {
			c.Score = scores[len(group)-1-i]
		}
	}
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
