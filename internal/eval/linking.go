package eval

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/corpus"
	"github.com/linkfleet/linkfleet/router"
)

const (
	// Steps is how many thresholds, evenly from 0, a Sweep tries.
	Steps       = 20
	shownErrors = 100
	// contextBytes is how much text is shown on either side of an error.
	contextBytes = 120
)

// Sweep counts links by exact span and entity, at every threshold at once.
// Overlaps go to the higher score, so the links at any threshold are among those at 0.
type Sweep struct {
	wanted int
	// These count the links whose score is in each step.
	guessed, right [Steps]int
	scores         [Steps]float64
}

// Add takes a document's links at a threshold of 0, with offsets in bytes.
func (s *Sweep) Add(d corpus.Document, links []router.Link) {
	s.wanted += d.Links()
	for _, link := range links {
		step := min(int(link.Score*Steps+1e-9), Steps-1)
		s.guessed[step]++
		s.scores[step] += link.Score
		if isRight(d, link) {
			s.right[step]++
		}
	}
}

func isRight(d corpus.Document, link router.Link) bool {
	entity, _ := d.At(link.Start, link.End)
	return link.Entity != nil && entity == *link.Entity
}

// F1 is for the threshold step/Steps.
func (s *Sweep) F1(step int) Percent { return s.from(step).f1() }

func (s *Sweep) from(step int) matches {
	m := matches{wanted: s.wanted}
	for ; step < Steps; step++ {
		m.guessed, m.right = m.guessed+s.guessed[step], m.right+s.right[step]
	}
	return m
}

func (s *Sweep) curve() (points []Point) {
	for step := range Steps {
		if m := s.from(step); m.guessed > 0 {
			points = append(points, Point{float64(step) / Steps, m.precision(), m.recall(), step%2 == 0})
		}
	}
	return points
}

// calibrationError is the mean gap between score and accuracy, in bins of a
// tenth. It leaves out the lowest bin, whose crowd of hopeless spans would hide any gap.
func (s *Sweep) calibrationError() Percent {
	const stepsInBin = Steps / 10
	var gaps float64
	for bin := stepsInBin; bin < Steps; bin += stepsInBin {
		var gap float64
		for step := bin; step < bin+stepsInBin; step++ {
			gap += s.scores[step] - float64(s.right[step])
		}
		gaps += math.Abs(gap)
	}
	return Percent(100 * gaps / float64(max(s.from(stepsInBin).guessed, 1)))
}

type matches struct{ wanted, guessed, right int }

func (m matches) precision() Percent { return percent(m.right, m.guessed) }
func (m matches) recall() Percent    { return percent(m.right, m.wanted) }
func (m matches) f1() Percent        { return percent(2*m.right, m.wanted+m.guessed) }

// linkTally measures links made from the text alone.
type linkTally struct {
	sweep Sweep
	// spans and bags are at the pipeline's threshold. A bag is a document's set of entities.
	spans, bags matches
	errors      []Error
}

// Error is a span whose link is wrong, missing or uncalled for.
type Error struct {
	Where, Before, Text, After string
	Wanted                     string
	Got                        router.Link

	// order makes the errors that are kept the first ones, whichever document is done first.
	order [2]int
}

func (t *linkTally) add(d corpus.Document, links []router.Link, threshold float64, where string, number int) {
	t.sweep.Add(d, links)
	wanted, guessed := map[string]bool{}, map[string]bool{}
	note := func(start, end int, got router.Link) {
		entity, _ := d.At(start, end)
		t.errors = append(t.errors, Error{
			where, strings.ToValidUTF8(d.Text[max(0, start-contextBytes):start], ""), d.Text[start:end],
			strings.ToValidUTF8(d.Text[end:min(len(d.Text), end+contextBytes)], ""), entity, got, [2]int{number, start},
		})
	}
	linkedAt := map[[2]int]bool{}
	for _, link := range links {
		if link.Score < threshold {
			continue
		}
		guessed[*link.Entity], linkedAt[[2]int{link.Start, link.End}] = true, true
		if t.spans.guessed++; isRight(d, link) {
			t.spans.right++
		} else {
			note(link.Start, link.End, link)
		}
	}
	for i, m := range d.Mentions {
		if d.Entities[i] == "" {
			continue
		}
		t.spans.wanted++
		if wanted[d.Entities[i]] = true; !linkedAt[[2]int{m.Start, m.End}] {
			note(m.Start, m.End, router.Link{})
		}
	}
	t.bags.wanted, t.bags.guessed = t.bags.wanted+len(wanted), t.bags.guessed+len(guessed)
	for entity := range guessed {
		if wanted[entity] {
			t.bags.right++
		}
	}
	slices.SortFunc(t.errors, func(a, b Error) int {
		return cmp.Or(slices.Compare(a.order[:], b.order[:]), strings.Compare(a.Text, b.Text))
	})
	t.errors = t.errors[:min(len(t.errors), shownErrors)]
}
