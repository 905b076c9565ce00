package transformer

import (
	"errors"
	"fmt"
	"sync"

	ort "github.com/yalue/onnxruntime_go"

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
		kernels.Register(options),
	); err != nil {
		return nil, err
	}
	runtime, err := ort.NewDynamicAdvancedSessionWithONNXData(b.graph.model(),
		[]string{string(wordsInput), string(placesInput)}, []string{string(result)}, options)
	if err != nil {
		return nil, fmt.Errorf("loading the encoder of %s: %w", m.path, err)
	}
	return &session{m, len(taps) * m.Width(), runtime}, nil
}

// run encodes sequences of one length. The result has a row for each of their
// tokens, the special ones too.
func (s *session) run(sequences ...[]int32) (result []float32, err error) {
	length, width := len(sequences[0])+specialTokens, s.model.Width()
	rows := len(sequences) * length
	words := make([]float32, 0, rows*width)
	for _, ids := range sequences {
		if words, err = s.model.appendWords(words, ids); err != nil {
			return nil, err
		}
	}
	result = make([]float32, rows*s.columns)
	var tensors []ort.Value
	for _, t := range []struct {
		data  []float32
		shape ort.Shape
	}{
		{words, ort.Shape{int64(len(sequences)), int64(length), int64(width)}},
		{s.model.places[:length*width], ort.Shape{int64(length), int64(width)}},
		{result, ort.Shape{int64(rows), int64(s.columns)}},
	} {
		tensor, err := ort.NewTensor(t.shape, t.data)
		if err != nil {
			return nil, err
		}
		defer func() { _ = tensor.Destroy() }()
		tensors = append(tensors, tensor)
	}
	if err := s.runtime.Run(tensors[:2], tensors[2:]); err != nil {
		return nil, fmt.Errorf("running the encoder: %w", err)
	}
	return result, nil
}

func (s *session) close() {
	_ = s.runtime.Destroy() // releasing a session cannot fail
}
