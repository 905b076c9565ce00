package nn

import (
	"math"

	"github.com/linkfleet/linkfleet/internal/linalg"
)

// adam is AdamW with a rate that warms up, then falls linearly to zero.
type adam struct {
	mean, square Net
	taken, steps int
	rate, decay  float32
}

func newAdam(net Net, steps int, rate, decay float32) *adam {
	return &adam{mean: net.zeros(), square: net.zeros(), steps: steps, rate: rate, decay: decay}
}

// step moves net against the sum of the gradients, and clears them.
func (a *adam) step(net Net, gradients []Net) {
	const beta1, beta2, epsilon, warmUp = 0.9, 0.99, 1e-8, 0.03
	a.taken++
	done := float32(a.taken) / float32(a.steps+1)
	rate := a.rate * min(done/warmUp, 1-done)
	correction := float32(math.Sqrt(1-math.Pow(beta2, float64(a.taken))) / (1 - math.Pow(beta1, float64(a.taken))))
	update := func(part func(Net) []float32, decay float32) {
		values, mean, square, sum := part(net), part(a.mean), part(a.square), part(gradients[0])
		for _, other := range gradients[1:] {
			linalg.AddScaled(sum, 1, part(other))
			clear(part(other))
		}
		for j, g := range sum {
			// The epsilons also keep the moments of dead units from sinking into slow subnormal numbers.
			mean[j] = beta1*mean[j] + (1-beta1)*g + epsilon*epsilon
			square[j] = beta2*square[j] + (1-beta2)*g*g + epsilon*epsilon
			values[j] -= rate * (correction*mean[j]/float32(math.Sqrt(float64(square[j]))) + decay*values[j])
		}
		clear(sum)
	}
	for i := range net {
		update(func(n Net) []float32 { return n[i].Weight }, a.decay)
		update(func(n Net) []float32 { return n[i].Bias }, 0)
	}
}
