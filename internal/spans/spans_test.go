package spans

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func randomScores(seed uint64, tokens int) []float32 {
	random := rand.New(rand.NewPCG(seed, 0))
	scores := make([]float32, tokens*Columns)
	for i := range scores {
		scores[i] = float32(random.NormFloat64())
	}
	return scores
}

func TestProbabilitiesMatchEnumeration(t *testing.T) {
	const tokens, floor = 6, 0.05
	for seed := range uint64(20) {
		lattice := New(randomScores(seed, tokens))
		weights, total := map[Range]float64{}, 0.0
		var mark func(from int, names []Range, score float64)
		mark = func(from int, names []Range, score float64) {
			if from == tokens {
				total += math.Exp(score)
				for _, name := range names {
					weights[name] += math.Exp(score)
				}
				return
			}
			mark(from+1, names, score)
			for to := from + 1; to <= tokens; to++ {
				mark(to, append(slices.Clone(names), Range{from, to}), score+lattice.score(Range{from, to}))
			}
		}
		mark(0, nil, 0)
		likely := lattice.Likely(floor)
		for name, weight := range weights {
			want := weight / total
			if got := float64(lattice.Probability(name)); math.Abs(got-want) > 1e-5 || slices.Contains(likely, name) != (want >= floor) {
				t.Errorf("seed %d, span %v: probability %v, want %v; likely spans %v", seed, name, got, want, likely)
			}
		}
	}
}

func TestLossGradientMatchesFiniteDifferences(t *testing.T) {
	names := []Name{{Range: Range{0, 2}}, {Range: Range{2, 3}}}
	gradient := randomScores(1, 5)
	Loss(gradient, names)
	for i, got := range gradient {
		const step = 0.01
		above, below := randomScores(1, 5), randomScores(1, 5)
		above[i] += step
		below[i] -= step
		if want := (Loss(above, names) - Loss(below, names)) / (2 * step); math.Abs(float64(got-want)) > 1e-3 {
			t.Errorf("score %d: gradient %v, want %v", i, got, want)
		}
	}
}

func TestWindowsCoverEveryTokenOnceWithRoomForNames(t *testing.T) {
	for n := range 2000 {
		next := 0
		for _, w := range Windows(n, WindowTokens) {
			if w.Core.Start != next || w.Core.End <= next || w.End-w.Start > WindowTokens ||
				w.Start != max(0, next-tokensBefore) || w.End != min(n, w.Core.End+tokensAfter) {
				t.Fatalf("%d tokens: window %+v after token %d", n, w, next)
			}
			next = w.Core.End
		}
		if next != n {
			t.Fatalf("%d tokens: windows end at %d", n, next)
		}
	}
}
