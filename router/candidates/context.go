package candidates

import (
	"cmp"
	"slices"

	"github.com/linkfleet/linkfleet/internal/linalg"
)

// Fit has the cosines of an entity's label and description with what the encoder made of the text.
type Fit struct {
	// Context is for the words around the mention, and Passage for those around all the batch's mentions.
	Context, Passage float32
	// Kind is for the kind of thing that the mention seems to name.
	Kind float32
}

func measureFit(mentions []*Mention) {
	var passage []float32
	for _, m := range mentions {
		if passage == nil && len(m.GetContext()) > 0 {
			passage = make([]float32, len(m.GetContext()))
		}
		linalg.AddScaled(passage[:len(m.GetContext())], m.Certainty(), m.GetContext())
	}
	linalg.Normalize(passage)
	for _, m := range mentions {
		for _, c := range m.Candidates {
			if about := c.GetAbout(); about != nil {
				c.Fit = Fit{linalg.Cosine(m.GetContext(), about), linalg.Cosine(passage, about), linalg.Cosine(m.GetKind(), about)}
			}
		}
	}
}

// Agreement says how an entity goes with those that a first ranking chose for the other mentions.
type Agreement struct {
	// Topic is its cosine with the mean of the entities nearby, and Closest its best weighted cosine with one.
	Topic, Closest float32
	// Elsewhere is its best score under another name, and Again its best under the same.
	Elsewhere, Again float32
}

// voice is an entity that a mention probably names.
type voice struct {
	*Mention
	entity string
	weight float32
	about  []float32
}

const (
	// A mention or an entity that is less likely than this has no say, and gets none.
	leastVoice = 0.05
	// voicesAround is how many voices a mention hears on either side.
	voicesAround = 10
)

// Agree measures the Agreement of ranked mentions' candidates.
func Agree(mentions []*Mention) {
	voices, byEntity := voicesOf(mentions), map[string][]voice{}
	for _, v := range voices {
		byEntity[v.entity] = append(byEntity[v.entity], v)
	}
	for _, m := range mentions {
		if m.Agreed = len(voices) > 0 && m.Certainty() >= leastVoice && len(m.GetContext()) > 0; !m.Agreed {
			continue
		}
		m.listen(voices)
		for _, c := range m.Candidates {
			for _, v := range byEntity[c.Entity] {
				if v.overlaps(m) {
					continue
				}
				if v.Folded == m.Folded {
					c.Again = max(c.Again, v.weight)
				} else {
					c.Elsewhere = max(c.Elsewhere, v.weight)
				}
			}
		}
	}
}

func voicesOf(mentions []*Mention) (voices []voice) {
	const perMention = 3
	for _, m := range mentions {
		// Scores are shared out among the candidates, as a short name is often taken for one that the KB lacks.
		var linkable float32
		for _, c := range m.Candidates {
			linkable += c.Score
		}
		for _, c := range m.Candidates[:min(len(m.Candidates), perMention)] {
			if weight := m.Certainty() * c.Score * 1.2 / (linkable + 0.2); weight >= leastVoice && c.GetAbout() != nil {
				about := make([]float32, len(c.GetAbout()))
				linalg.Unpack(c.GetAbout(), about)
				voices = append(voices, voice{m, c.Entity, weight, about})
			}
		}
	}
	slices.SortStableFunc(voices, func(a, b voice) int { return cmp.Compare(a.GetStart(), b.GetStart()) })
	return voices
}

// listen compares a mention's candidates with the nearest voices of other names, each entity once.
func (m *Mention) listen(voices []voice) {
	at, _ := slices.BinarySearchFunc(voices, m.GetStart(), func(v voice, start int32) int { return cmp.Compare(v.GetStart(), start) })
	var heard []voice
	for _, step := range []int{-1, 1} {
		for i, wanted := at+min(step, 0), len(heard)+voicesAround; i >= 0 && i < len(voices) && len(heard) < wanted; i += step {
			v := voices[i]
			if v.Folded != m.Folded && !v.overlaps(m) && !slices.ContainsFunc(heard, func(h voice) bool { return h.entity == v.entity }) {
				heard = append(heard, v)
			}
		}
	}
	abouts := make([]byte, 0, len(m.Candidates)*len(m.GetContext()))
	for _, c := range m.Candidates {
		c.Agreement, abouts = Agreement{}, append(abouts, c.GetAbout()...)
	}
	topic, cosines := make([]float32, len(m.GetContext())), make([]float32, len(m.Candidates))
	for _, v := range heard {
		linalg.AddScaled(topic, v.weight, v.about)
		linalg.Cosines(v.about, abouts, cosines)
		for i, c := range m.Candidates {
			c.Closest = max(c.Closest, v.weight*cosines[i])
		}
	}
	linalg.Normalize(topic)
	linalg.Cosines(topic, abouts, cosines)
	for i, c := range m.Candidates {
		c.Topic = cosines[i]
	}
}

func (m *Mention) overlaps(other *Mention) bool {
	return m.GetStart() < other.GetEnd() && other.GetStart() < m.GetEnd()
}
