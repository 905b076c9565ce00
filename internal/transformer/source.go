package transformer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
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
	digest := sha256.Sum256(fmt.Append(nil, s.checksums, s.config.json()))
	dir := filepath.Join(cache, "encoders", fmt.Sprintf("%s-%x", path.Base(s.Repo), digest[:6]))
	if err := createOnce(ctx, dir, func(partial string) error { return s.convert(ctx, partial) }); err != nil {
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

// Tokenizer returns the path of the source's tokenizer file in the cache.
func (s Source) Tokenizer(ctx context.Context) (string, error) {
	return s.fetch(ctx, s.config.tokenizerFile())
}

func (s Source) convert(ctx context.Context, dir string) (err error) {
	c := Checkpoint{config: s.config, tensors: map[string]tensorfile.Tensor{}}
	if c.tokenizer, err = s.Tokenizer(ctx); err != nil {
		return err
	}
	weights := []string{hubWeights}
	if s.config.Pooling == poolFirst {
		weights = append(weights, hubDense)
	}
	for _, name := range weights {
		downloaded, err := s.fetch(ctx, name)
		if err != nil {
			return err
		}
		progress.Printf(ctx, "Converting %s", path.Join(s.Repo, name))
		if err := errors.Join(c.collect(downloaded), ctx.Err()); err != nil {
			return err
		}
	}
	return c.Save(func(name string, fill func(io.Writer) error) error {
		return writeSynced(filepath.Join(dir, name), fill)
	})
}

func writeSynced(name string, write func(io.Writer) error) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Sync(), file.Close())
}
