// Package encoder is the worker that runs the transformer and the heads that read its states.
package encoder

import (
	"context"
	"path/filepath"
	"sync"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/linkfleet/linkfleet/api/rpc"
	"github.com/linkfleet/linkfleet/internal/cuda"
	"github.com/linkfleet/linkfleet/internal/index"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/transformer"
	"github.com/linkfleet/linkfleet/worker"
)

// Encoder implements worker.Encoder.
type Encoder struct {
	rpc.UnimplementedEncoderServer
	digest      string
	heads       heads
	transformer *transformer.Model
	// Each is built on first use, as most commands need only one.
	reader   func() (*transformer.Reader, error)
	embedder func() (*transformer.Embedder, error)
	closers  []func()
	device   *worker.Device
}

// Open loads the model of an index.
func Open(ctx context.Context, from *index.Index, device *worker.Device) (*Encoder, error) {
	if device.GPU {
		if err := cuda.Require(from.Files.EncoderGPUBytes()); err != nil {
			return nil, err
		}
	}
	root, err := from.Fetch(ctx, from.Files.Under(index.ModelFolder))
	if err != nil {
		return nil, err
	}
	m, err := model.Load(filepath.Join(root, index.ModelFolder))
	if err != nil {
		return nil, err
	}
	return New(m, from.ModelDigest, device)
}

// New serves a model to the callers that know it by digest.
func New(m *model.Model, digest string, device *worker.Device) (*Encoder, error) {
	t, err := m.OpenTransformer(device.GPU)
	if err != nil {
		return nil, err
	}
	h, err := newHeads(m, t.Width())
	if err != nil {
		t.Close()
		return nil, err
	}
	e := &Encoder{digest: digest, heads: h, transformer: t, closers: make([]func(), 2), device: device}
	e.reader = lazily(func() (*transformer.Reader, error) { return t.NewReader(m.Layers) }, &e.closers[0])
	e.embedder = lazily(t.NewEmbedder, &e.closers[1])
	return e, nil
}

func lazily[T interface{ Close() }](open func() (T, error), closer *func()) func() (T, error) {
	return sync.OnceValues(func() (T, error) {
		opened, err := open()
		if err == nil {
			*closer = opened.Close
		}
		return opened, err
	})
}

// Close frees the transformer. No call may be running.
func (e *Encoder) Close() {
	for _, closer := range e.closers {
		if closer != nil {
			closer()
		}
	}
	e.transformer.Close()
}

// Embed implements worker.Encoder.
func (e *Encoder) Embed(ctx context.Context, request *rpc.EmbedRequest) (*rpc.EmbedResponse, error) {
	if err := e.check(request.GetModelDigest()); err != nil {
		return nil, err
	}
	if imported, is := e.heads.(belaHeads); is {
		return e.embedAsMentions(ctx, request.GetTexts(), imported.Mention.Out())
	}
	embedder, err := e.embedder()
	if err != nil {
		return nil, err
	}
	response := &rpc.EmbedResponse{}
	return response, e.device.Do(ctx, func() (err error) {
		response.Vectors, err = embedder.Embed(ctx, request.GetTexts())
		return err
	})
}

// embedAsMentions reads each text as one mention, for a model that has no vectors of whole texts.
func (e *Encoder) embedAsMentions(ctx context.Context, texts []string, dim int) (*rpc.EmbedResponse, error) {
	vectors := make([]float32, len(texts)*dim)
	for i, text := range texts {
		read, err := e.Read(ctx, &rpc.ReadRequest{ModelDigest: e.digest, Text: text, Hints: []*rpc.Hint{{End: int32(len(text))}}})
		if err != nil {
			return nil, err
		}
		for _, span := range read.GetSpans() {
			copy(vectors[i*dim:], span.GetVector())
		}
	}
	return &rpc.EmbedResponse{Vectors: vectors}, nil
}

func (e *Encoder) check(digest string) error {
	if digest != e.digest {
		return status.Errorf(codes.FailedPrecondition,
			"this encoder runs model %.12s but the index was built with model %.12s; start it on the router's index", e.digest, digest)
	}
	return nil
}
