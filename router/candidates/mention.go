// Package candidates proposes entities for mentions, from several sources, and
// gathers the evidence that the ranker weighs.
package candidates

import (
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/lexicon"
	"github.com/linkfleet/linkfleet/internal/names"
)

// longestName is how much of a mention, in bytes, is compared with names. It
// keeps the cost of a mention bounded.
const longestName = 512

// Mention is a span that may name an entity.
type Mention struct {
	*rpc.Span
	Text string
	// Given is set if the caller, not the encoder, says that this is a name.
	Given bool
	// Type is the caller's word for what kind of name it is, or "".
	Type string
	// Only, unless nil, lists the entities that the caller lets compete.
	Only []string

	Folded, Romanized string
	nameVector        []float32
	// Alone is the vector of the text without its context. Only a given span is worth that second pass.
	Alone []float32
	// soundsLike lists the entities with the nearest names, if they were searched for.
	soundsLike []string

	// StandsOut is set if it has a capital that neither starts a sentence nor belongs to a longer name.
	StandsOut bool
	// Repeated is the best probability of the same text elsewhere in the document.
	Repeated float32
	// Shortens is the best certainty of a longer name in the document that this one may stand for.
	Shortens float32
	// longer lists those names.
	longer []*Mention

	// Candidates are best first once they are ranked.
	Candidates []*Candidate
	// Agreed is set once their Agreement is known.
	Agreed bool
}

// NewMention prepares a span, whose text is given, for the sources.
func NewMention(span *rpc.Span, text string) *Mention {
	m := &Mention{Span: span, Text: text}
	name := m.Name()
	m.Folded, m.Romanized = names.Fold(name), names.Romanize(name)
	return m
}

// lineBreaks are the marks that OCR and typesetting leave inside a word.
var lineBreaks = strings.NewReplacer("¬ ", "", "¬\n", "", "¬", "", "\u00ad", "")

// Name is the part of the text that is compared with names.
func (m *Mention) Name() string {
	return lineBreaks.Replace(strings.ToValidUTF8(m.Text[:min(len(m.Text), longestName)], ""))
}

// ComparedShare is how much of the text Name keeps.
func (m *Mention) ComparedShare() float64 {
	return longestName / float64(max(len(m.Text), longestName))
}

// Certainty is the chance that the span is a name, before its candidates are known.
func (m *Mention) Certainty() float32 {
	if m.Given {
		return 1
	}
	return m.GetProbability()
}

// Known reports whether some entity is known to go by exactly this name.
func (m *Mention) Known() bool {
	for _, c := range m.Candidates {
		if c.Exact() {
			return true
		}
	}
	return false
}

// Candidate is an entity proposed for a mention.
type Candidate struct {
	// Match has only the entity's id until the shards have compared it with the mention.
	*rpc.Match
	compared bool
	Sources  Sources
	// Traits and InLanguage describe the name under which the lexicon found the entity.
	Traits     lexicon.Traits
	InLanguage bool
	// Vouched is set if people have used this very text for the entity, in links or searches.
	Vouched bool
	// Uses counts such uses, and weaker evidence of the kind as fractions.
	Uses float32
	// Trust is how likely the outside services make the candidate, if the ranker believes in none.
	Trust float32
	// Rarity is 1 over the number of entities that share the word by which it was found.
	Rarity float32
	// Spelling compares the mention with the entity's closest names.
	Spelling Spelling
	Fit
	Agreement
	// Score is the ranker's.
	Score float32
}

// Exact reports whether the entity is known to go by exactly the mention's text.
func (c *Candidate) Exact() bool { return c.Sources.Has(Name) || c.Vouched }

func (m *Mention) propose(entity string, source Sources) *Candidate {
	for _, c := range m.Candidates {
		if c.Entity == entity {
			c.Sources |= source
			return c
		}
	}
	c := &Candidate{Match: &rpc.Match{Entity: entity}, Sources: source}
	m.Candidates = append(m.Candidates, c)
	return c
}

// restrict leaves just the candidates that the caller gave, if any. The sources
// have run all the same, since which of them find an entity is evidence.
func (m *Mention) restrict() {
	if m.Only == nil || m.GetVector() == nil {
		return
	}
	m.Candidates = slices.DeleteFunc(m.Candidates, func(c *Candidate) bool { return !slices.Contains(m.Only, c.Entity) })
	for _, entity := range m.Only {
		m.propose(entity, 0)
	}
}

// IsPlace reports whether a mention's type, in any common tag set, is a place's.
func IsPlace(mentionType string) bool {
	return slices.Contains([]string{"LOC", "GPE", "FAC", "LOCATION", "PLACE"}, strings.ToUpper(mentionType))
}
