package transformer

import (
	"errors"
	"slices"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
)

// gpuBatchTokens bounds a padded batch, and with it the GPU memory that activations take.
const gpuBatchTokens = 8192

func (m *Model) chooseProvider(options *ort.SessionOptions) error {
	if !m.cuda {
		return kernels.Register(options)
	}
	cuda, err := ort.NewCUDAProviderOptions()
	if err != nil {
		return err
	}
	defer func() { _ = cuda.Destroy() }()
	return errors.Join(
		// By default the arena doubles, and would outgrow the stated need.
		cuda.Update(map[string]string{"arena_extend_strategy": "kSameAsRequested"}),
		options.AppendExecutionProviderCUDA(cuda),
		options.AddSessionConfigEntry("session.disable_cpu_ep_fallback", "1"))
}

// runSorted encodes sequences of any lengths. Sorting them leaves little padding in each batch.
func (s *session) runSorted(sequences [][]int32) ([][]float32, error) {
	order := make([]int, len(sequences))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(a, b int) int { return len(sequences[a]) - len(sequences[b]) })
	states := make([][]float32, len(sequences))
	for len(order) > 0 {
		var batch [][]int32
		for _, i := range order {
			if (len(batch)+1)*(len(sequences[i])+specialTokens) > gpuBatchTokens {
				break
			}
			batch = append(batch, sequences[i])
		}
		result, err := s.infer(batch)
		if err != nil {
			return nil, err
		}
		for row, ids := range batch {
			states[order[row]] = result[row*len(result)/len(batch):][:(len(ids)+specialTokens)*s.columns]
		}
		order = order[len(batch):]
	}
	return states, nil
}
