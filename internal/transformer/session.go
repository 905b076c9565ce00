package transformer

import (
	"errors"
	"fmt"
	"sync"

	ort "github.com/yalue/onnxruntime_go"
)

// startRuntime loads ONNX Runtime, which the binary's RPATH locates, for the
// life of the process.
var startRuntime = sync.OnceValue(func() error {
	ort.SetSharedLibraryPath("libonnxruntime.so.1")
	if err := ort.InitializeEnvironment(ort.WithLogLevelError()); err != nil {
		return fmt.Errorf("starting ONNX Runtime: %w", err)
	}
	return ort.DisableTelemetry()
})

// session runs one graph of a model.
type session struct {
	model   *Model
	runtime *ort.DynamicAdvancedSession
}

// newSession builds the first layers of the model, and what finish adds to
// their outputs to make the result.
func (m *Model) newSession(layers int, finish func(b *builder, outputs []value) value) (*session, error) {
	b := &builder{model: m}
	outputs := b.layers(layers)
	if b.err != nil {
		return nil, b.err
	}
	result := finish(b, outputs)
	b.output(result)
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
		options.SetGraphOptimizationLevel(ort.GraphOptimizationLevelEnableBasic),
	); err != nil {
		return nil, err
	}
	runtime, err := ort.NewDynamicAdvancedSessionWithONNXData(b.graph.model(),
		[]string{string(wordsInput), string(placesInput)}, []string{string(result)}, options)
	if err != nil {
		return nil, fmt.Errorf("loading the encoder of %s: %w", m.path, err)
	}
	return &session{m, runtime}, nil
}

// run encodes sequences of one length, and returns the graph's result, which
// the caller knows to be rows × columns.
func (s *session) run(sequences [][]int32, rows, columns int) (result []float32, err error) {
	length, width := len(sequences[0])+specialTokens, s.model.Width()
	words := make([]float32, 0, len(sequences)*length*width)
	for _, ids := range sequences {
		if words, err = s.model.appendWords(words, ids); err != nil {
			return nil, err
		}
	}
	result = make([]float32, rows*columns)
	var tensors []ort.Value
	for _, t := range []struct {
		data  []float32
		shape ort.Shape
	}{
		{words, ort.Shape{int64(len(sequences)), int64(length), int64(width)}},
		{s.model.places[:length*width], ort.Shape{int64(length), int64(width)}},
		{result, ort.Shape{int64(rows), int64(columns)}},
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
