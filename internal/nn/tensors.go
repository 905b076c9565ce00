package nn

import (
	"fmt"
	"slices"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// Save adds the network to tensors, as name.0.weight, name.0.bias and so on.
func (n Net) Save(name string, tensors map[string]tensorfile.Tensor, encodeWeights func([]float32, ...int) tensorfile.Tensor) {
	for i, layer := range n {
		weight, bias := tensorNames(name, i)
		tensors[weight] = encodeWeights(layer.Weight, layer.Out, 2*layer.Reach+1, layer.In)
		tensors[bias] = tensorfile.F32(layer.Bias, layer.Out)
	}
}

// Load reads the network that Save stored. It is nil if the file has none of that name.
func Load(name string, file *tensorfile.File) (Net, error) {
	var net Net
	for i := 0; ; i++ {
		weightName, biasName := tensorNames(name, i)
		if !slices.Contains(file.Names(), weightName) {
			return net, nil
		}
		weight, err := file.Tensor(weightName)
		if err != nil {
			return nil, err
		}
		bias, err := file.Tensor(biasName)
		if err != nil {
			return nil, err
		}
		shape := weight.Shape
		if len(shape) != 3 || slices.Contains(shape, 0) || shape[1]%2 == 0 ||
			!slices.Equal(bias.Shape, shape[:1]) || i > 0 && shape[2] != net.Out() {
			return nil, fmt.Errorf("tensor %s has shape %v, which does not fit its network", weightName, shape)
		}
		net = append(net, Layer{In: shape[2], Out: shape[0], Reach: shape[1] / 2, Weight: weight.Float32s(), Bias: bias.Float32s()})
	}
}

func tensorNames(name string, layer int) (weight, bias string) {
	return fmt.Sprintf("%s.%d.weight", name, layer), fmt.Sprintf("%s.%d.bias", name, layer)
}
