package transformer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/hub"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/tokenize"
)

// hubConfig is the part of a Hugging Face config.json that matters here.
type hubConfig struct {
	Type       string  `json:"model_type"`
	Activation string  `json:"hidden_act"`
	Positions  string  `json:"position_embedding_type"`
	Layers     int     `json:"num_hidden_layers"`
	Width      int     `json:"hidden_size"`
	InnerWidth int     `json:"intermediate_size"`
	Heads      int     `json:"num_attention_heads"`
	Epsilon    float32 `json:"layer_norm_eps"`
}

// Pretrained reads a BERT or XLM-R encoder in Hugging Face's layout, from a
// local folder or else by its name on the hub. Its texts are pooled by the mean.
func Pretrained(ctx context.Context, reference string) (Checkpoint, error) {
	locate := func(name string) (string, error) {
		return hub.Fetch(ctx, hub.File{Repo: reference, Revision: "main", Name: name})
	}
	if _, err := os.Stat(reference); err == nil || !filepath.IsLocal(reference) || strings.HasPrefix(reference, ".") {
		locate = func(name string) (string, error) {
			_, err := os.Stat(filepath.Join(reference, name))
			return filepath.Join(reference, name), err
		}
	}
	c, err := readPretrained(locate)
	if err != nil && ctx.Err() == nil {
		err = fault.Input("%s cannot be used as an encoder: %w", reference, err)
	}
	return c, err
}

func readPretrained(locate func(string) (string, error)) (c Checkpoint, err error) {
	h := hubConfig{Activation: "gelu", Positions: "absolute", Epsilon: 1e-12}
	if err := readJSON(locate, "config.json", &h); err != nil {
		return c, err
	}
	if h.Type != "bert" && h.Type != "xlm-roberta" || h.Activation != "gelu" || h.Positions != "absolute" {
		return c, fmt.Errorf("it is %s with %s and %s positions; choose a bert or xlm-roberta with gelu and absolute ones", h.Type, h.Activation, h.Positions)
	}
	c.tensors = map[string]tensorfile.Tensor{}
	c.config = config{Layers: h.Layers, Width: h.Width, InnerWidth: h.InnerWidth, Heads: h.Heads, Epsilon: h.Epsilon, EndToken: 2, Pooling: poolMean}
	// The type does not tell the tokenizer: multilingual MiniLM is a BERT with XLM-R's.
	if c.tokenizer, err = locate(sentencePieceFile); err != nil {
		if err := c.useWordPiece(locate); err != nil {
			return c, fmt.Errorf("it has no %s, and: %w", sentencePieceFile, err)
		}
	}
	if c.config.validate() != nil { // Its sizes may only be odd ones, that the 8-bit kernels do not take.
		c.config.Precision = Float32
	}
	weights, err := locate(hubWeights)
	if err := errors.Join(err, c.config.validate()); err != nil {
		return c, err
	}
	if err := c.collect(weights); err != nil || h.Type == "bert" {
		return c, err
	}
	return c, c.dropPaddingPositions()
}

func (c *Checkpoint) useWordPiece(locate func(string) (string, error)) (err error) {
	if c.tokenizer, err = locate(wordPieceFile); err != nil {
		return err
	}
	vocabulary, err := os.ReadFile(c.tokenizer)
	pieces := strings.Split(strings.ReplaceAll(string(vocabulary), "\r\n", "\n"), "\n")
	c.config.StartToken, c.config.EndToken = int32(slices.Index(pieces, "[CLS]")), int32(slices.Index(pieces, "[SEP]"))
	c.config.WordPiece = &tokenize.WordPieceConfig{Lowercase: true, SplitHan: true}
	return errors.Join(err, readJSON(locate, "tokenizer_config.json", c.config.WordPiece))
}

func readJSON(locate func(string) (string, error), name string, into any) error {
	path, err := locate(name)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err == nil {
		err = json.Unmarshal(data, into)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
