package transformer

import (
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/transformer/kernels"
)

// Reader gives the states of the tokens in a window of text. It is safe for
// concurrent use until Close.
type Reader struct{ session *session }

// NewReader prepares to read the outputs of the layers in taps, counted from 1.
// Layers above the highest tap are neither loaded nor run.
func (m *Model) NewReader(taps []int) (*Reader, error) {
	if len(taps) == 0 || slices.Min(taps) < 1 || slices.Max(taps) > m.Layers() {
		return nil, fault.Input("cannot read layers %v of %s: name one or more from 1 to %d", taps, m.path, m.Layers())
	}
	s, err := m.newSession(taps, kernels.CanMultiply())
	if err != nil {
		return nil, err
	}
	return &Reader{s}, nil
}

// States returns one row for each of at most MaxTokens ids, which come without
// special tokens. A row holds the tapped layers' outputs side by side.
func (r *Reader) States(ids []int32) ([]float32, error) {
	if len(ids) > MaxTokens {
		return nil, fault.Input("a window of %d tokens is too long for the encoder: cut it to %d", len(ids), MaxTokens)
	}
	states, err := r.session.run(ids)
	if err != nil {
		return nil, err
	}
	return states[r.session.columns : len(states)-r.session.columns], nil
}

// Close releases the Reader's copy of the weights.
func (r *Reader) Close() { r.session.close() }
