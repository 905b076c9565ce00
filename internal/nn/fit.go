package nn

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/progress"
)

// Example is a group of rows that one loss is computed over: the tokens of a
// window, or the candidates of a mention.
type Example struct {
	// Input is overwritten. An empty one is skipped.
	Input []float32
	// Loss returns the loss of an output, which it overwrites with its gradient.
	Loss func(output []float32) float32
}

// Training describes a run of Fit.
type Training struct {
	Name     string
	Examples int
	// Example builds the i-th example, anew in each epoch. It is called concurrently.
	Example       func(i int, random *rand.Rand) Example
	Epochs, Batch int
	// Rate is AdamW's peak learning rate and Decay its weight decay.
	Rate, Decay float32
	// Dropout is the share of input columns that each example loses.
	Dropout float32
	Seed    uint64
	// Warm is set if the network is trained already, and should go on from there.
	Warm bool
}

// lanes is how many parts a batch is split into. It is fixed so that sums are
// taken in one order, and weights come out the same, on any number of cores.
const lanes = 4

// Fit trains a network in place, and returns the last epoch's mean loss.
// The first layer must have no reach.
func Fit(ctx context.Context, net Net, t Training) (float32, error) {
	bar := progress.Start(ctx, "Training the "+t.Name, int64(t.Epochs*t.Examples))
	defer bar.Done()
	order := rand.New(rand.NewPCG(t.Seed, 0)).Perm(t.Examples)
	scaler := newScaler(net.In(), t, order)
	if t.Warm {
		scaler.takeOutOf(net[0])
	}
	optimizer := newAdam(net, t.Epochs*((t.Examples+t.Batch-1)/t.Batch), t.Rate, t.Decay)
	var sums [lanes]Net
	for lane := range sums {
		sums[lane] = net.zeros()
	}
	var losses [lanes]float32
	for epoch := range t.Epochs {
		clear(losses[:])
		rand.New(rand.NewPCG(t.Seed, uint64(epoch)+1)).Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for batch := range slices.Chunk(order, t.Batch) {
			if err := ctx.Err(); err != nil {
				return 0, err
			}
			var group sync.WaitGroup
			for lane := range lanes {
				group.Go(func() {
					for at := lane; at < len(batch); at += lanes {
						random := rand.New(rand.NewPCG(t.Seed+uint64(epoch), uint64(batch[at])))
						example := t.Example(batch[at], random)
						if len(example.Input) == 0 {
							continue
						}
						scaler.apply(example.Input, t.Dropout, random)
						output, inputs := net.forward(example.Input)
						losses[lane] += example.Loss(output)
						net.backward(inputs, output, sums[lane])
					}
				})
			}
			group.Wait()
			optimizer.step(net, sums[:])
			bar.Add(len(batch))
		}
	}
	scaler.foldInto(net[0])
	var loss float32
	for _, part := range losses {
		loss += part / float32(t.Examples)
	}
	return loss, nil
}

func (n Net) zeros() Net {
	zeros := slices.Clone(n)
	for i, layer := range n {
		zeros[i].Weight, zeros[i].Bias = make([]float32, len(layer.Weight)), make([]float32, len(layer.Bias))
	}
	return zeros
}

// scaler standardises input columns during training. Afterwards it is folded
// into the first layer, so serving pays nothing for it.
type scaler struct{ mean, scale []float32 }

func newScaler(width int, t Training, order []int) scaler {
	const sampleRows, smallestDeviation = 20_000, 0.2
	sum, squares, rows := make([]float64, width), make([]float64, width), 0.0
	random := rand.New(rand.NewPCG(t.Seed, 0))
	for _, i := range order {
		for row := range slices.Chunk(t.Example(i, random).Input, width) {
			for j, v := range row {
				sum[j] += float64(v)
				squares[j] += float64(v * v)
			}
			rows++
		}
		if rows >= sampleRows {
			break
		}
	}
	s := scaler{make([]float32, width), make([]float32, width)}
	for j := range width {
		mean := sum[j] / max(rows, 1)
		variance := max(squares[j]/max(rows, 1)-mean*mean, 0)
		s.mean[j], s.scale[j] = float32(mean), float32(1/max(math.Sqrt(variance), smallestDeviation))
	}
	return s
}

func (s scaler) apply(input []float32, dropout float32, random *rand.Rand) {
	scale := make([]float32, len(s.scale))
	for j := range scale {
		if random.Float32() >= dropout {
			scale[j] = s.scale[j] / (1 - dropout)
		}
	}
	for row := range slices.Chunk(input, len(scale)) {
		for j, v := range row {
			row[j] = (v - s.mean[j]) * scale[j]
		}
	}
}

func (s scaler) foldInto(layer Layer) {
	for unit := range layer.Out {
		weights := linalg.Row(layer.Weight, layer.In, unit)
		for j := range weights {
			weights[j] *= s.scale[j]
		}
		layer.Bias[unit] -= linalg.Dot(weights, s.mean)
	}
}

// takeOutOf undoes foldInto.
func (s scaler) takeOutOf(layer Layer) {
	for unit := range layer.Out {
		weights := linalg.Row(layer.Weight, layer.In, unit)
		layer.Bias[unit] += linalg.Dot(weights, s.mean)
		for j := range weights {
			weights[j] /= s.scale[j]
		}
	}
}
