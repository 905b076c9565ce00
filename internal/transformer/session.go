package transformer

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

	"github.com/linkfleet/linkfleet/internal/batching"
	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
)

// startRuntime loads ONNX Runtime, which the binary's RPATH locates, for the
// life of the process.
var startRuntime = sync.OnceValue(func() error {
	ort.SetSharedLibraryPath(kernels.Library)
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		return fmt.Errorf("starting ONNX Runtime: %w", err)
	}
	return ort.DisableTelemetry()
})

// session runs the layers of a model up to the highest that it taps.
type session struct {
	model   *Model
	columns int // of a token's row in the result
	runtime *ort.DynamicAdvancedSession
	// queue is nil unless the graph is padded.
	queue *batching.Queue[[]int32, []float32]
}

func (m *Model) newSession(taps []int, tiled bool) (*session, error) {
	b := &builder{model: m, tiled: tiled}
	result := b.encoder(taps)
	if err := errors.Join(b.err, startRuntime()); err != nil {
		return nil, err
	}
	options, err := ort.NewSessionOptions()
	if err != nil {
		return nil, err
	}
	defer func() { _ = options.Destroy() }()
	if err := errors.Join(
		options.SetIntraOpNumThreads(1),
		options.SetInterOpNumThreads(1),
		// The graph is fused already, and its shapes change with every call.
		options.SetGraphOptimizationLevel(ort.GraphOptimizationLevelDisableAll),
		options.SetMemPattern(false),
		m.chooseProvider(options),
	); err != nil {
		return nil, err
	}
	inputs := []string{string(wordsInput), string(placesInput)}
	s := &session{model: m, columns: len(taps) * m.Width()}
	if m.padded {
		inputs, s.queue = append(inputs, string(lengthsInput)), batching.New(s.runSorted)
	}
	if s.runtime, err = ort.NewDynamicAdvancedSessionWithONNXData(b.graph.model(), inputs, []string{string(result)}, options); err != nil {
		return nil, fmt.Errorf("loading the encoder of %s: %w", m.path, err)
	}
	return s, nil
}

// run encodes sequences of one length. The result has a row for each of their
// tokens, the special ones too.
func (s *session) run(sequences ...[]int32) ([]float32, error) {
	if s.queue == nil {
		return s.infer(sequences)
	}
	states, err := s.queue.Do(sequences)
	return slices.Concat(states...), err
}

// infer pads sequences to the length of the last, and encodes them.
func (s *session) infer(sequences [][]int32) (result []float32, err error) {
	length, width := len(sequences[len(sequences)-1])+specialTokens, s.model.Width()
	words, lengths := make([]float32, len(sequences)*length*width), make([]int32, len(sequences))
	for i, ids := range sequences {
		if _, err := s.model.appendWords(words[i*length*width:][:0], ids); err != nil {
			return nil, err
		}
		lengths[i] = int32(len(ids) + specialTokens)
	}
	result = make([]float32, len(sequences)*length*s.columns)
	var tensors tensorList
	defer tensors.destroy()
	err = errors.Join(
		addTensor(&tensors, result, len(sequences)*length, s.columns),
		addTensor(&tensors, words, len(sequences), length, width),
		addTensor(&tensors, s.model.places[:length*width], length, width))
	if s.model.padded && err == nil {
		err = addTensor(&tensors, lengths, len(sequences))
	}
	if err != nil {
		return nil, err
	}
	if err := s.runtime.Run(tensors[1:], tensors[:1]); err != nil {
		return nil, fmt.Errorf("running the encoder: %w", err)
	}
	return result, nil
}

type tensorList []ort.Value

func addTensor[T ort.TensorData](list *tensorList, data []T, extents ...int) error {
	shape := make(ort.Shape, len(extents))
	for i, extent := range extents {
		shape[i] = int64(extent)
	}
	tensor, err := ort.NewTensor(shape, data)
	if err == nil {
		*list = append(*list, tensor)
	}
	return err
}

func (l *tensorList) destroy() {
	for _, tensor := range *l {
		_ = tensor.Destroy()
	}
}

func (s *session) close() {
	_ = s.runtime.Destroy() // releasing a session cannot fail
}
