package transformer

import (
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
)

// Reader gives the states of the tokens in a window of text. It is safe for
// concurrent use until Close.
type Reader struct {
	session *session
	columns int
}

// NewReader prepares to read the outputs of the layers in taps, counted from 1.
// Layers above the highest tap are neither loaded nor run.
func (m *Model) NewReader(taps []int) (*Reader, error) {
	if len(taps) == 0 || slices.Min(taps) < 1 || slices.Max(taps) > m.Layers() {
		return nil, fault.Input("cannot read layers %v of %s: name one or more from 1 to %d", taps, m.path, m.Layers())
	}
	s, err := m.newSession(slices.Max(taps), func(b *builder, outputs []value) value {
		tapped := make([]value, len(taps))
		for i, tap := range taps {
			tapped[i] = outputs[tap-1]
		}
		return b.node("Concat", tapped, intAttribute("axis", 1))
	})
	if err != nil {
		return nil, err
	}
	return &Reader{s, len(taps) * m.Width()}, nil
}

// States returns one row for each of at most MaxTokens ids, which come without
// special tokens. A row holds the tapped layers' outputs side by side.
func (r *Reader) States(ids []int32) ([]float32, error) {
	if len(ids) > MaxTokens {
		return nil, fault.Input("a window of %d tokens is too long for the encoder: cut it to %d", len(ids), MaxTokens)
	}
	states, err := r.session.run([][]int32{ids}, len(ids)+specialTokens, r.columns)
	if err != nil {
		return nil, err
	}
	return states[r.columns : len(states)-r.columns], nil
}

// Close releases the Reader's copy of the weights.
func (r *Reader) Close() { r.session.close() }
