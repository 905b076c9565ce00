package transformer

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

const (
	positionTable = "embeddings.position_embeddings.weight"
	// XLM-R counts positions from past its padding token's id.
	xlmrFirstPosition = 2
)

// Checkpoint is an encoder in memory, on its way to an encoder folder.
type Checkpoint struct {
	config    config
	tokenizer string // the path of its file
	tensors   map[string]tensorfile.Tensor
}

// XLMR describes weights that are named as in Hugging Face's XLMRobertaModel, and come with no configuration.
func XLMR(tensors map[string]tensorfile.Tensor, tokenizer, precision string) (Checkpoint, error) {
	const headWidth = 64 // in every size of XLM-R
	c := Checkpoint{config{Epsilon: 1e-5, StartToken: 0, EndToken: 2, Pooling: poolMean, Precision: precision}, tokenizer, tensors}
	for {
		widen, has := tensors[fmt.Sprintf("encoder.layer.%d.intermediate.dense.weight", c.config.Layers)]
		if !has || len(widen.Shape) != 2 {
			break
		}
		c.config.Layers, c.config.InnerWidth, c.config.Width = c.config.Layers+1, widen.Shape[0], widen.Shape[1]
	}
	c.config.Heads = c.config.Width / headWidth
	if err := errors.Join(c.config.validate(), c.dropPaddingPositions()); err != nil {
		return c, fault.Input("the weights are not those of an XLM-R encoder: %w", err)
	}
	return c, nil
}

func (c Checkpoint) dropPaddingPositions() error {
	table := c.tensors[positionTable]
	if len(table.Shape) != 2 || table.Shape[0] <= xlmrFirstPosition {
		return errors.New("there is no table of positions")
	}
	c.tensors[positionTable] = tensorfile.Tensor{
		DType: table.DType, Shape: []int{table.Shape[0] - xlmrFirstPosition, table.Shape[1]},
		Data: table.Data[xlmrFirstPosition*len(table.Row(0).Data):],
	}
	return nil
}

// Layers is the depth of the encoder.
func (c Checkpoint) Layers() int { return c.config.Layers }

// Width is the size of a token's state.
func (c Checkpoint) Width() int { return c.config.Width }

// Save passes each file of the encoder folder to write.
func (c Checkpoint) Save(write func(name string, fill func(io.Writer) error) error) error {
	tokenizer, err := os.ReadFile(c.tokenizer)
	if err != nil {
		return fault.Input("reading the tokenizer: %w", err)
	}
	return errors.Join(
		write(configFile, bytesOf(append(c.config.json(), '\n'))),
		write(c.config.tokenizerFile(), bytesOf(tokenizer)),
		write(weightsFile, func(w io.Writer) error { return tensorfile.Write(w, c.tensors) }),
	)
}

func (c config) json() []byte {
	data, _ := json.MarshalIndent(c, "", "  ") // Plain fields cannot fail.
	return data
}

func bytesOf(data []byte) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}
}

// oldNames are those that checkpoints with a task's head, or from TensorFlow, give the same tensors.
var oldNames = strings.NewReplacer("roberta.", "", "bert.", "", "LayerNorm.gamma", "LayerNorm.weight", "LayerNorm.beta", "LayerNorm.bias")

// collect adds the encoder's weights in a safetensors file, in half precision.
func (c Checkpoint) collect(path string) error {
	file, err := tensorfile.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	for _, key := range file.Names() {
		tensor, err := file.Tensor(key)
		if err != nil {
			return err
		}
		// Neither BERT's own pooler nor a task's head is ever run.
		name := oldNames.Replace(key)
		if part, _, _ := strings.Cut(name, "."); tensor.IsFloat() && (part == "embeddings" || part == "encoder" || part == "linear") {
			c.tensors[name] = halved(tensor)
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
