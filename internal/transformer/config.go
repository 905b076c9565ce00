package transformer

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/tokenize"
	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
)

// The files of an encoder folder. It has one of the two tokenizer files.
const (
	configFile        = "encoder.json"
	weightsFile       = "encoder.safetensors"
	sentencePieceFile = "sentencepiece.bpe.model"
	wordPieceFile     = "vocab.txt"
)

// The precisions of an encoder's matrix products.
const (
	Int8    = "int8"
	Float32 = "float32"
)

// config describes a BERT encoder: post-norm layers, GELU, learned positions.
type config struct {
	Layers     int     `json:"layers"`
	Width      int     `json:"width"`
	InnerWidth int     `json:"inner_width"` // of the feed-forward block
	Heads      int     `json:"heads"`
	Epsilon    float32 `json:"layer_norm_epsilon"`
	StartToken int32   `json:"start_token"`
	EndToken   int32   `json:"end_token"`
	Pooling    string  `json:"pooling"`
	// Precision is Int8 if it is empty.
	Precision string `json:"precision,omitempty"`
	// WordPiece is nil for a model that uses SentencePiece.
	WordPiece *tokenize.WordPieceConfig `json:"wordpiece,omitempty"`
}

func readConfig(dir string) (config, error) {
	path := filepath.Join(dir, configFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return config{}, fault.Input("%s is not an encoder folder: %w", dir, err)
	}
	var c config
	decoder := json.NewDecoder(bytes.NewReader(bytes.TrimPrefix(data, []byte("\ufeff"))))
	decoder.DisallowUnknownFields()
	if err = decoder.Decode(&c); err == nil {
		err = c.validate()
	}
	if err != nil {
		return config{}, fault.Input("%s: %w; correct the file or copy it again", path, err)
	}
	return c, nil
}

func (c config) validate() error {
	switch {
	case min(c.Layers, c.Width, c.InnerWidth, c.Heads) < 1 || c.Epsilon <= 0:
		return errors.New("layers, width, inner_width, heads and layer_norm_epsilon must be above 0")
	case c.Width%c.Heads != 0:
		return fmt.Errorf("width %d does not divide into %d heads", c.Width, c.Heads)
	case c.Pooling != poolMean && c.Pooling != poolFirst:
		return fmt.Errorf("pooling is %q, not %q or %q", c.Pooling, poolMean, poolFirst)
	case c.Precision == Float32:
	case c.Precision != Int8 && c.Precision != "":
		return fmt.Errorf("precision is %q, not %q or %q", c.Precision, Int8, Float32)
	case c.Width%kernels.WidthStep != 0 || c.InnerWidth%kernels.WidthStep != 0 || c.Width/c.Heads%kernels.HeadStep != 0:
		return fmt.Errorf("%s needs widths that are multiples of %d, and heads of a multiple of %d", Int8, kernels.WidthStep, kernels.HeadStep)
	}
	return nil
}

func (c config) tokenizerFile() string {
	if c.WordPiece != nil {
		return wordPieceFile
	}
	return sentencePieceFile
}

func (c config) openTokenizer(dir string) (tokenize.Tokenizer, error) {
	path := filepath.Join(dir, c.tokenizerFile())
	if c.WordPiece != nil {
		return tokenize.OpenWordPiece(path, *c.WordPiece)
	}
	return tokenize.OpenSentencePiece(path)
}
