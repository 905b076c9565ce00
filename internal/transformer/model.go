// Package transformer runs BERT-style encoders in ONNX Runtime. It builds their
// graphs itself, from safetensors weights, with 8-bit products or in float32.
//
// On the CPU, every inference runs on the calling goroutine alone: callers get
// parallelism by calling concurrently, which wastes no time on synchronising
// threads. On a GPU, concurrent calls share batches, in half precision.
package transformer

import (
	"fmt"
	"path/filepath"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/tokenize"
)

// MaxTokens is the longest window that a Reader takes.
const MaxTokens = 254

// specialTokens counts the start and end tokens around every sequence.
const specialTokens = 2

// Model is an open encoder folder. It is safe for concurrent use, and must stay
// open for as long as its Readers and Embedders are used.
type Model struct {
	config    config
	path      string // of the weights
	weights   *tensorfile.File
	tokenizer tokenize.Tokenizer
	// words is most of the model, and a text touches little of it, so its rows are read as they are needed.
	words tensorfile.Tensor
	// places holds each position's embedding plus that of the first token type.
	places []float32
	// padded is set for the graph that GPUs run, and cuda if one does. Tests run it on the CPU.
	padded, cuda bool
}

// OpenOnGPU is Open for Readers and Embedders that run on the first visible GPU.
func OpenOnGPU(dir string) (*Model, error) {
	m, err := Open(dir)
	if err == nil {
		m.padded, m.cuda = true, true
	}
	return m, err
}

// Open loads an encoder folder, such as Source.Folder makes.
func Open(dir string) (*Model, error) {
	c, err := readConfig(dir)
	if err != nil {
		return nil, err
	}
	m := &Model{config: c, path: filepath.Join(dir, weightsFile)}
	if m.weights, err = tensorfile.Open(m.path); err != nil {
		return nil, err
	}
	if err = m.loadEmbeddings(); err == nil {
		m.tokenizer, err = c.openTokenizer(dir)
	}
	if err != nil {
		m.weights.Close()
		return nil, err
	}
	return m, nil
}

// Width is the size of one token's state in one layer, and of an embedding.
func (m *Model) Width() int { return m.config.Width }

// Layers is the depth of the whole encoder.
func (m *Model) Layers() int { return m.config.Layers }

// Tokenize cuts text into the model's tokens, without special ones.
func (m *Model) Tokenize(text string) []tokenize.Token { return m.tokenizer.Tokenize(text) }

// Close releases the tokenizer and the weights.
func (m *Model) Close() {
	m.tokenizer.Close()
	m.weights.Close()
	m.words = tensorfile.Tensor{Shape: []int{0}}
}

// tensor returns weights that have the given shape.
func (m *Model) tensor(name string, shape ...int) (tensorfile.Tensor, error) {
	t, err := m.weights.Tensor(name)
	if err != nil {
		return t, err
	}
	if !t.IsFloat() || !slices.Equal(t.Shape, shape) {
		return t, m.mismatch(name, t, fmt.Sprint(shape))
	}
	return m.weights.Copy(t, nil)
}

// table returns an embedding table that has at least the given number of rows.
func (m *Model) table(name string, rows int) (tensorfile.Tensor, error) {
	t, err := m.weights.Tensor(name)
	if err == nil && (!t.IsFloat() || len(t.Shape) != 2 || t.Shape[0] < rows || t.Shape[1] != m.Width()) {
		err = m.mismatch(name, t, fmt.Sprintf("[%d or more, %d]", rows, m.Width()))
	}
	return t, err
}

func (m *Model) mismatch(name string, t tensorfile.Tensor, want string) error {
	return fault.Input("%s: %s is %s %v, but %s calls for floats of shape %s; take both files from one model",
		m.path, name, t.DType, t.Shape, configFile, want)
}

func (m *Model) loadEmbeddings() (err error) {
	if m.words, err = m.table("embeddings.word_embeddings.weight", 1); err != nil {
		return err
	}
	positions, err := m.table(positionTable, MaxTokens+specialTokens)
	if err != nil {
		return err
	}
	types, err := m.table("embeddings.token_type_embeddings.weight", 1)
	if err != nil {
		return err
	}
	m.places = positions.Float32s()
	firstType := types.Row(0).Float32s()
	for place := range slices.Chunk(m.places, m.Width()) {
		for i, v := range firstType {
			place[i] += v
		}
	}
	return nil
}

// appendWords appends the word embeddings of one sequence, with its special tokens.
func (m *Model) appendWords(dst []float32, ids []int32) (_ []float32, err error) {
	var word tensorfile.Tensor
	for _, id := range slices.Concat([]int32{m.config.StartToken}, ids, []int32{m.config.EndToken}) {
		if id < 0 || int(id) >= m.words.Shape[0] {
			return nil, fault.Input("token %d is not among the %d of %s: take the tokenizer and the weights from one model",
				id, m.words.Shape[0], m.path)
		}
		if word, err = m.weights.Copy(m.words.Row(int(id)), word.Data); err != nil {
			return nil, err
		}
		dst = word.AppendFloat32s(dst)
	}
	return dst, nil
}
