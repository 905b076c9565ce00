// Package spans turns the span head's token scores into probabilities of names.
//
// As in BELA, a span scores its first token's start, its last token's end and
// the inside of all its tokens. Unlike there, spans compete: the scores define
// a distribution over all ways to mark names that do not overlap, so the
// probabilities of rival boundaries sum to at most one, and length is not capped.
package spans

import "math"

// Columns of the span head's output, which has one row for each token.
const (
	start = iota
	end
	inside
	place
	Columns
)

// Range is a run of tokens, end exclusive.
type Range struct{ Start, End int }

// Lattice holds the forward and backward sums of one window, as logarithms.
type Lattice struct {
	scores []float32
	// before[t] and after[t] weigh all markings of the tokens before t, and of those from t on.
	before, after []float64
	// open[t] and rest[t] do the same, up to and past token t, when t is inside a name.
	open, rest []float64
}

// New sums over the markings of a window.
func New(scores []float32) *Lattice {
	n := len(scores) / Columns
	l := &Lattice{scores, make([]float64, n+1), make([]float64, n+1), make([]float64, n), make([]float64, n)}
	carried := math.Inf(-1)
	for t := range n {
		carried = logAdd(l.before[t]+l.at(t, start), carried) + l.at(t, inside)
		l.open[t], l.before[t+1] = carried, logAdd(l.before[t], carried+l.at(t, end))
	}
	carried = math.Inf(-1)
	for t := n - 1; t >= 0; t-- {
		l.rest[t] = logAdd(l.at(t, end)+l.after[t+1], carried)
		carried = l.rest[t] + l.at(t, inside)
		l.after[t] = logAdd(l.after[t+1], carried+l.at(t, start))
	}
	return l
}

// Probability is the chance that exactly these tokens are a name.
func (l *Lattice) Probability(r Range) float32 {
	return l.share(l.before[r.Start] + l.score(r) + l.after[r.End])
}

// Coverage is the mean chance of the tokens to be inside any name.
func (l *Lattice) Coverage(r Range) float32 {
	var sum float32
	for t := r.Start; t < r.End; t++ {
		sum += l.share(l.open[t] + l.rest[t])
	}
	return sum / float32(r.End-r.Start)
}

// Place is the chance that the tokens, if they are a name, are a place's.
func (l *Lattice) Place(r Range) float32 {
	return float32(1 / (1 + math.Exp(-l.sum(r, place)/float64(r.End-r.Start))))
}

// Likely lists, in order, the spans whose probability is at least floor.
func (l *Lattice) Likely(floor float32) []Range {
	var likely []Range
	for first := range l.open {
		weight := l.before[first] + l.at(first, start)
		for last := first; last < len(l.open); last++ {
			weight += l.at(last, inside)
			if l.share(weight+l.rest[last]) < floor {
				break // All the names that start here and reach this far are too rare together.
			}
			if l.share(weight+l.at(last, end)+l.after[last+1]) >= floor {
				likely = append(likely, Range{first, last + 1})
			}
		}
	}
	return likely
}

// Name is a marked span in training data.
type Name struct {
	Range
	// Typed says whether Place is known.
	Typed, Place bool
}

// Loss is the negative log-likelihood of names, which must not overlap. It
// overwrites scores with its gradient.
func Loss(scores []float32, names []Name) float32 {
	const placeWeight = 0.3
	l := New(append([]float32(nil), scores...))
	for t := range l.open {
		row := scores[t*Columns:]
		row[start] = l.share(l.before[t] + l.at(t, start) + l.at(t, inside) + l.rest[t])
		row[end] = l.share(l.open[t] + l.at(t, end) + l.after[t+1])
		row[inside] = l.share(l.open[t] + l.rest[t])
		row[place] = 0
	}
	loss := l.after[0]
	for _, name := range names {
		loss -= l.score(name.Range)
		scores[name.Start*Columns+start]--
		scores[(name.End-1)*Columns+end]--
		miss := l.Place(name.Range)
		if name.Place {
			miss--
		}
		for t := name.Start; t < name.End; t++ {
			scores[t*Columns+inside]--
			if name.Typed {
				scores[t*Columns+place] = placeWeight * miss / float32(name.End-name.Start)
			}
		}
	}
	return float32(loss)
}

func (l *Lattice) at(token, column int) float64 { return float64(l.scores[token*Columns+column]) }

func (l *Lattice) sum(r Range, column int) (sum float64) {
	for t := r.Start; t < r.End; t++ {
		sum += l.at(t, column)
	}
	return sum
}

func (l *Lattice) score(r Range) float64 {
	return l.at(r.Start, start) + l.sum(r, inside) + l.at(r.End-1, end)
}

// share is the probability of the markings that have this weight together.
func (l *Lattice) share(weight float64) float32 {
	// Smaller shares would become subnormal numbers, which slow matrix products a hundredfold.
	const smallest = -40
	return float32(math.Exp(max(weight-l.after[0], smallest)))
}

func logAdd(a, b float64) float64 {
	return max(a, b) + math.Log1p(math.Exp(-math.Abs(a-b)))
}
