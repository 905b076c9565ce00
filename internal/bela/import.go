package bela

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/model"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/store"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/torchfile"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

const (
	stateDict     = "state_dict"
	encoderPrefix = "encoder.transformer."
	// threshold is the released code's default for the rejection head.
	threshold = 0.4
)

// ImportOptions say what to import.
type ImportOptions struct {
	// Checkpoint is a local .ckpt file.
	Checkpoint string
	// Tokenizer is a SentencePiece model, or "" for XLM-R's.
	Tokenizer string
	// Precision is transformer.Float32 or transformer.Int8.
	Precision string
}

// Import writes a checkpoint as a model folder.
func Import(ctx context.Context, to *store.Store, options ImportOptions) error {
	file, err := torchfile.Open(options.Checkpoint)
	if err != nil {
		return err
	}
	defer file.Close()
	heads, err := readHeads(file)
	if err != nil {
		return fmt.Errorf("%w; this is not a checkpoint of BELA's joint model", err)
	}
	if options.Tokenizer == "" {
		if options.Tokenizer, err = transformer.Small.Tokenizer(ctx); err != nil { // It is XLM-R's, to the byte.
			return err
		}
	}
	weights, err := readEncoder(ctx, file)
	if err != nil {
		return err
	}
	encoder, err := transformer.XLMR(weights, options.Tokenizer, options.Precision)
	if err == nil {
		_, err = Check(heads, encoder.Width())
	}
	if err != nil {
		return fmt.Errorf("%s: %w", options.Checkpoint, err)
	}
	return model.Create(ctx, to, encoder, model.Config{Architecture: model.BELA, Layers: []int{encoder.Layers()}, Threshold: threshold}, heads)
}

func load(file *torchfile.File, key string) (tensorfile.Tensor, error) {
	t, err := file.Tensor(stateDict, key)
	if err != nil {
		return tensorfile.Tensor{}, err
	}
	return t.Load()
}

func readEncoder(ctx context.Context, file *torchfile.File) (map[string]tensorfile.Tensor, error) {
	keys := slices.DeleteFunc(file.Keys(stateDict), func(key string) bool {
		return !strings.HasPrefix(key, encoderPrefix) || strings.HasSuffix(key, "_ids") || strings.Contains(key, ".pooler.")
	})
	bar := progress.Start(ctx, "Reading tensors", int64(len(keys)))
	defer bar.Done()
	weights := map[string]tensorfile.Tensor{}
	for _, key := range keys {
		t, err := load(file, key)
		if err != nil {
			return nil, err
		}
		weights[strings.TrimPrefix(key, encoderPrefix)] = t
		bar.Add(1)
	}
	return weights, ctx.Err()
}

func readHeads(file *torchfile.File) (h model.Heads, err error) {
	read := func(head *nn.Net, layers ...string) {
		for _, name := range layers {
			if err == nil {
				err = appendLayer(head, file, name)
			}
		}
	}
	read(&h.Spans, "mention_encoder.bound_classifier")
	read(&h.Mention, "span_encoder.mention_mlp")
	read(&h.Acceptor, "el_encoder.mlp.0", "el_encoder.mlp.3", "el_encoder.mlp.6")
	// There is none if the encoder is as wide as the entity vectors.
	if slices.Contains(file.Keys(stateDict), "project_encoder_op.0.weight") {
		read(&h.Projection, "project_encoder_op.0")
		read(&h.Norm, "project_encoder_op.1")
	}
	return h, err
}

func appendLayer(head *nn.Net, file *torchfile.File, name string) error {
	weight, err := load(file, name+".weight")
	if err != nil {
		return err
	}
	bias, err := load(file, name+".bias")
	if err != nil {
		return err
	}
	layer := nn.Layer{Out: weight.Shape[0], Weight: weight.Float32s(), Bias: bias.Float32s()}
	layer.In = len(layer.Weight) / layer.Out
	if len(layer.Bias) != layer.Out || len(*head) > 0 && head.Out() != layer.In {
		return fault.Input("%s has the shape %v, which does not fit its head", name, weight.Shape)
	}
	*head = append(*head, layer)
	return nil
}
