// Package model reads and writes model folders: a transformer, the name
// encoder, and the heads that `linkfleet train` fits on top of them.
package model

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/names"
	"github.com/linkfleet/linkfleet/internal/nn"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
	"github.com/linkfleet/linkfleet/internal/transformer"
)

// FormatVersion is the version of the folder that this build reads and writes.
const FormatVersion = 1

// What a model folder holds.
const (
	ConfigFile    = "model.json"
	HeadsFile     = "heads.safetensors"
	NamesFile     = "names.safetensors"
	EncoderFolder = "encoder"
)

// BELA is the Architecture of an imported checkpoint.
const BELA = "bela"

// Config is the content of ConfigFile.
type Config struct {
	FormatVersion int `json:"formatVersion"`
	// Architecture is "" for Linkfleet's own heads, or BELA.
	Architecture string `json:"architecture,omitempty"`
	// Layers are the transformer's layers that the heads read, counted from 1.
	// Linking runs no layer past the last of them.
	Layers []int `json:"layers"`
	// Threshold is the default lowest score of a link.
	Threshold float64 `json:"threshold"`
}

// Heads are the trained networks.
type Heads struct {
	// Spans scores each token as the start, end or inside of a name.
	Spans nn.Net
	// Mention and Context project pooled states into the space of entity vectors.
	Mention, Context nn.Net
	// Kind projects both together into that space, through a layer too narrow to keep the name itself.
	Kind nn.Net
	// Ranker scores the candidates of a mention in a text, and NameRanker those of a bare name.
	Ranker, NameRanker nn.Net
	// Acceptor judges whether a span is a name, once its candidates are known.
	Acceptor nn.Net
	// Projection narrows a BELA encoder's states, and Norm holds the gains and shifts of the layer norm after it.
	Projection, Norm nn.Net
}

func (h *Heads) byName() map[string]*nn.Net {
	return map[string]*nn.Net{
		"spans": &h.Spans, "mention": &h.Mention, "context": &h.Context, "kind": &h.Kind,
		"ranker": &h.Ranker, "name_ranker": &h.NameRanker, "acceptor": &h.Acceptor,
		"projection": &h.Projection, "norm": &h.Norm,
	}
}

// Model is a loaded folder, without its transformer, which routers do not need.
type Model struct {
	Config
	Heads
	Names *names.Encoder
	dir   string
}

// Load reads the model in a local folder.
func Load(dir string) (*Model, error) {
	m := &Model{dir: dir}
	for _, part := range []struct {
		name  string
		parse func([]byte) error
	}{
		{ConfigFile, m.parseConfig},
		{HeadsFile, m.parseHeads},
		{NamesFile, func(data []byte) (err error) { m.Names, err = names.ParseEncoder(data); return err }},
	} {
		data, err := os.ReadFile(filepath.Join(dir, part.name))
		if err == nil {
			err = part.parse(data)
		}
		if err != nil {
			return nil, fault.Input("the model's %s cannot be used: %w", part.name, err)
		}
	}
	return m, nil
}

// OpenTransformer loads the model's transformer. The caller closes it.
func (m *Model) OpenTransformer(onGPU bool) (*transformer.Model, error) {
	open := transformer.Open
	if onGPU {
		open = transformer.OpenOnGPU
	}
	return open(filepath.Join(m.dir, EncoderFolder))
}

func (m *Model) parseConfig(data []byte) error {
	if err := json.Unmarshal(data, &m.Config); err != nil {
		return err
	}
	if m.FormatVersion != FormatVersion {
		return fmt.Errorf("it has format version %d and this build reads version %d; upgrade linkfleet", m.FormatVersion, FormatVersion)
	}
	if m.Architecture != "" && m.Architecture != BELA {
		return fmt.Errorf("it has the architecture %q, which this build does not know; upgrade linkfleet", m.Architecture)
	}
	return nil
}

func (m *Model) parseHeads(data []byte) error {
	file, err := tensorfile.Parse(data)
	if err != nil {
		return err
	}
	for name, net := range m.byName() {
		if *net, err = nn.Load(name, file); err != nil {
			return err
		}
	}
	return nil
}

// Fits checks that a head is trained, and for the widths that its caller will use.
func Fits(name string, head nn.Net, in, out int) error {
	if head == nil {
		return fault.Input("the model has no %s head; fit one with `linkfleet train`", name)
	}
	if head.In() != in || head.Out() != out {
		return fault.Input("the model's %s head maps %d values to %d, not %d to %d: it was trained for another encoder; train it again",
			name, head.In(), head.Out(), in, out)
	}
	return nil
}
