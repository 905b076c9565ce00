package transformer

import (
	"errors"
	"math"
	"slices"

	"github.com/linkfleet/linkfleet/internal/linalg"
)

// The poolings that a config can name.
const (
	poolMean  = "mean"  // of all tokens, the special ones too
	poolFirst = "first" // the first token, through a dense layer and tanh
)

// pooling fills a vector of zeros with the direction of one text's last states.
type pooling func(vector, states []float32)

func (m *Model) pooling() (pooling, error) {
	width := m.Width()
	if m.config.Pooling == poolMean {
		return func(vector, states []float32) {
			for state := range slices.Chunk(states, width) {
				linalg.AddScaled(vector, 1, state)
			}
		}, nil
	}
	weightTensor, weightErr := m.tensor("linear.weight", width, width)
	biasTensor, biasErr := m.tensor("linear.bias", width)
	if err := errors.Join(weightErr, biasErr); err != nil {
		return nil, err
	}
	weights, biases := weightTensor.Float32s(), biasTensor.Float32s()
	return func(vector, states []float32) {
		// BLAS would be faster, but its rounding varies with the CPU.
		for i, bias := range biases {
			vector[i] = float32(math.Tanh(float64(bias + linalg.Dot(linalg.Row(weights, width, i), states))))
		}
	}, nil
}
