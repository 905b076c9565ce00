package rank

import (
	"math"
	"unicode/utf8"

	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/router/candidates"
)

// A team's table lists what the team wants found, drugs and parts as much as
// proper names. The heads learnt only proper names, and no public data marks
// such terms across fields, so this is a rule. It fades as a KB grows into an
// encyclopaedia, in which every word is something's name.
const (
	tableEntities, encyclopaediaEntities = 5000, 100_000
	termChance                           = 0.9
	// A capitalised name that is shorter than this, such as Apple or The Sun, may be everyday words too.
	distinctiveLetters = 8
	// listedOdds is for an exact name. A team's texts are about what its table
	// lists, whereas the small KBs of training are random parts of a large one.
	listedOdds = 3
)

// Tableness runs from 1 for a team's own table to 0 for an encyclopaedia.
func (kb KB) Tableness() float32 {
	share := math.Log(encyclopaediaEntities/float64(kb.Entities)) / math.Log(encyclopaediaEntities/tableEntities)
	return float32(min(max(share, 0), 1))
}

// asTerm is the least chance that a ranked mention is a name, because the KB lists it.
func asTerm(m *candidates.Mention, kb KB) float32 {
	best := m.Candidates[0]
	first, _ := utf8.DecodeRuneInString(m.Text)
	listed := best.Exact() || best.Sources.Has(candidates.Morphology)
	distinctive := len(m.Romanized) >= distinctiveLetters || m.StandsOut && best.Exact()
	if !listed || lexicon.Unspaced(first) || !distinctive && best.Traits&lexicon.Lower == 0 {
		return 0
	}
	return termChance * kb.Tableness()
}
