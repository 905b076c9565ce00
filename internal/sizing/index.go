package sizing

import (
	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/index"
)

// Index is what the number of cards depends on, of an index that may not exist yet.
type Index struct {
	Entities, Names, Dimension int
	// Shards are nil while their number is still to be chosen.
	Shards []index.Shard
	// EncoderBytes is GPU memory.
	EncoderBytes int64
}

// preset describes a model by the size of its encoder's files, and the weights in the products that a token goes through.
type preset struct {
	dimension     int
	bytes         int64
	activeWeights float64
}

// A layer has 12 × width² weights. The presets read text with six layers, and BELA with all 24.
var presets = map[string]preset{
	"small": {384, 240e6, 6 * 12 * 384 * 384},
	"base":  {768, 950e6, 6 * 12 * 768 * 768},
	"bela":  {300, 2250e6, 24 * 12 * 1024 * 1024},
}

// FromManifest describes an index that is built.
func FromManifest(m *index.Manifest) Index {
	x := Index{Entities: m.Entities, Dimension: m.Dimension, Shards: m.Shards, EncoderBytes: m.Files.EncoderGPUBytes()}
	for _, shard := range m.Shards {
		x.Names += shard.Names
	}
	return x
}

// FromCounts describes an index that a model would build.
func FromCounts(model string, entities, names int) (Index, error) {
	p, known := presets[model]
	if !known {
		return Index{}, fault.Input("--model cannot be %q; choose small, base or bela, or give --index", model)
	}
	if entities < 1 || names < 0 || max(entities, names) > 1e12 {
		return Index{}, fault.Input("there cannot be %d entities with %d names; give counts from 1 to a trillion", entities, names)
	}
	files := index.Files{{Name: index.EncoderFolder + "weights", Size: p.bytes}}
	return Index{Entities: entities, Names: names, Dimension: p.dimension, EncoderBytes: files.EncoderGPUBytes()}, nil
}

// activeWeights is 0 unless the model has the dimension of a known one.
func (x Index) activeWeights() float64 {
	for _, p := range presets {
		if p.dimension == x.Dimension {
			return p.activeWeights
		}
	}
	return 0
}
