package transformer

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/linkfleet/linkfleet/internal/hub"
	"github.com/linkfleet/linkfleet/internal/progress"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/tokenize"
)

// The weight files of a Sentence Transformers repository.
const (
	hubWeights = "model.safetensors"
	hubDense   = "2_Dense/model.safetensors"
)

// Source is a pretrained encoder on Hugging Face, pinned to its bytes.
type Source struct {
	Repo, Revision string

	checksums map[string]string // SHA-256 by file name
	config    config
}

// Small is the encoder for CPUs.
var Small = Source{
	Repo:     "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
	Revision: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
	checksums: map[string]string{
		hubWeights:        "eaa086f0ffee582aeb45b36e34cdd1fe2d6de2bef61f8a559a1bbc9bd955917b",
		sentencePieceFile: "cfc8146abe2a0488e9e2a0c56de7952f7c11ab059eca145a0a727afce0db2865",
	},
	config: config{
		Layers: 12, Width: 384, InnerWidth: 1536, Heads: 12, Epsilon: 1e-12,
		StartToken: 0, EndToken: 2, Pooling: poolMean,
	},
}

// Base is the encoder for GPUs, and for the most languages.
var Base = Source{
	Repo:     "sentence-transformers/LaBSE",
	Revision: "836121a0533e5664b21c7aacc5d22951f2b8b25b",
	checksums: map[string]string{
		hubWeights:    "77d8e1f2dbab6eb5d3c261ce9d3dbf1e3c69e02938c95f934f94f42c22dfa31f",
		hubDense:      "f866c945fa2147ce4940c8ead0b4b20af4217e0f4664bd35f41c2a0967c4fe77",
		wordPieceFile: "7453247caa2cf23116c1da332bec0cc1c9ef896b7803591a62ad2007b7a33c33",
	},
	config: config{
		Layers: 12, Width: 768, InnerWidth: 3072, Heads: 12, Epsilon: 1e-12,
		StartToken: 101, EndToken: 102, Pooling: poolFirst,
		WordPiece: &tokenize.WordPieceConfig{SplitHan: true},
	},
}

// Folder returns the source's encoder folder in the cache, for Open. The first
// call downloads and converts the model. The folder appears whole or not at
// all, and has the same bytes on every machine.
func (s Source) Folder(ctx context.Context) (string, error) {
	cache, err := hub.CacheDir()
	if err != nil {
		return "", err
	}
	configJSON, err := json.MarshalIndent(s.config, "", "  ")
	if err != nil {
		return "", err
	}
	digest := sha256.Sum256(fmt.Append(nil, s.checksums, configJSON))
	dir := filepath.Join(cache, "encoders", fmt.Sprintf("%s-%x", path.Base(s.Repo), digest[:6]))
	if err := createOnce(ctx, dir, func(partial string) error { return s.convert(ctx, partial, configJSON) }); err != nil {
		return "", fmt.Errorf("preparing %s: %w", s.Repo, err)
	}
	return dir, nil
}

// createOnce has one process fill a folder that then becomes dir, while any
// others wait for it.
func createOnce(ctx context.Context, dir string, fill func(partial string) error) error {
	// The first look takes no lock, so that a read-only cache works.
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return fmt.Errorf("%w; set LINKFLEET_CACHE to a folder that can be written", err)
	}
	lock := flock.New(dir + ".lock")
	defer lock.Close()
	if _, err := lock.TryLockContext(ctx, 100*time.Millisecond); err != nil {
		return err
	}
	if _, err := os.Stat(dir); err == nil {
		return nil
	}
	partial := dir + ".partial"
	if err := errors.Join(os.RemoveAll(partial), os.Mkdir(partial, 0o755)); err != nil {
		return err
	}
	if err := fill(partial); err != nil {
		return errors.Join(err, os.RemoveAll(partial))
	}
	return os.Rename(partial, dir)
}

func (s Source) fetch(ctx context.Context, name string) (string, error) {
	return hub.Fetch(ctx, hub.File{Repo: s.Repo, Revision: s.Revision, Name: name, SHA256: s.checksums[name]})
}

func (s Source) convert(ctx context.Context, dir string, configJSON []byte) error {
	tokenizerPath, err := s.fetch(ctx, s.config.tokenizerFile())
	if err != nil {
		return err
	}
	tokenizer, err := os.ReadFile(tokenizerPath)
	if err != nil {
		return err
	}
	tensors := map[string]tensorfile.Tensor{}
	if err := s.collect(ctx, hubWeights, tensors); err != nil {
		return err
	}
	if s.config.Pooling == poolFirst {
		if err := s.collect(ctx, hubDense, tensors); err != nil {
			return err
		}
	}
	return errors.Join(
		writeSynced(filepath.Join(dir, configFile), bytesOf(append(configJSON, '\n'))),
		writeSynced(filepath.Join(dir, s.config.tokenizerFile()), bytesOf(tokenizer)),
		writeSynced(filepath.Join(dir, weightsFile), func(w io.Writer) error { return tensorfile.Write(w, tensors) }),
	)
}

// collect adds the weights in one file of the repository to tensors, in half precision.
func (s Source) collect(ctx context.Context, name string, tensors map[string]tensorfile.Tensor) error {
	downloaded, err := s.fetch(ctx, name)
	if err != nil {
		return err
	}
	progress.Printf(ctx, "Converting %s", path.Join(s.Repo, name))
	file, err := tensorfile.Open(downloaded)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, key := range file.Names() {
		tensor, err := file.Tensor(key)
		if err = errors.Join(err, ctx.Err()); err != nil {
			return err
		}
		// Sentence Transformers never runs BERT's own pooler.
		if tensor.IsFloat() && !strings.HasPrefix(key, "pooler.") {
			tensors[key] = halved(tensor)
		}
	}
	return nil
}

// halved works row by row, as an embedding table can take gigabytes in float32.
func halved(t tensorfile.Tensor) tensorfile.Tensor {
	half := tensorfile.Tensor{DType: "F16", Shape: t.Shape, Data: make([]byte, 0, len(t.Data)/2)}
	var row []float32
	for i := range t.Shape[0] {
		row = t.Row(i).AppendFloat32s(row[:0])
		half.Data = append(half.Data, tensorfile.F16(row).Data...)
	}
	return half
}

func bytesOf(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

func writeSynced(name string, write func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}
