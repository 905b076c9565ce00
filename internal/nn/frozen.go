package nn

import "github.com/linkfleet/linkfleet/internal/linalg"

// Frozen is a copy of a Net that cannot learn, and is several times as quick on a few rows.
type Frozen []frozenLayer

type frozenLayer struct {
	linalg.Matrix
	in, reach int
}

// Freeze copies the network as it is now.
func (n Net) Freeze() (frozen Frozen) {
	for _, layer := range n {
		frozen = append(frozen, frozenLayer{linalg.NewMatrix(layer.Weight, layer.Bias), layer.In, layer.Reach})
	}
	return frozen
}

// Out is the width of an output row.
func (f Frozen) Out() int { return f[len(f)-1].Outputs }

// Apply is Net.Apply.
func (f Frozen) Apply(x []float32) []float32 {
	rows := len(x) / f[0].in
	for i, layer := range f {
		if layer.reach > 0 { // Between margins of zeros, each row's neighbourhood lies in one piece.
			framed := make([]float32, len(x)+2*layer.reach*layer.in)
			copy(framed[layer.reach*layer.in:], x)
			x = framed
		}
		y := make([]float32, rows*layer.Outputs)
		layer.Apply(x, layer.in, i < len(f)-1, y)
		x = y
	}
	return x
}
