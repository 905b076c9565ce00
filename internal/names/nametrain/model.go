package nametrain

import (
	"math"
	"math/rand/v2"
	"sync"

	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/names"
)

const (
	batchSize    = 1024
	sharpness    = 20 // what cosines are multiplied by before the softmax
	learningRate = 0.05
	initialSize  = 0.03 // the deviation of the table's random start
)

// A model is a table in training, with the memory that one step needs.
type model struct {
	table   []float32
	squares []float32 // for each row, the mean squared gradients so far (Adagrad)
	sides   [2]side
	weights []float32 // batchSize × batchSize
}

// A side holds the first, or the second, names of a batch.
type side struct {
	features  [][]uint32
	vectors   []float32
	lengths   []float32
	gradients []float32
	totals    []float32 // the softmax denominators
}

func newModel(rows int, random *rand.Rand) *model {
	m := &model{
		table:   make([]float32, rows*names.Dim),
		squares: make([]float32, rows),
		weights: make([]float32, batchSize*batchSize),
	}
	for i := range m.table {
		m.table[i] = float32(random.NormFloat64()) * initialSize
	}
	for i := range m.sides {
		m.sides[i] = side{
			features:  make([][]uint32, batchSize),
			vectors:   make([]float32, batchSize*names.Dim),
			lengths:   make([]float32, batchSize),
			gradients: make([]float32, batchSize*names.Dim),
			totals:    make([]float32, batchSize),
		}
	}
	return m
}

// both runs two halves of a job at once. The split is the same on any machine,
// and so is the result.
func both(half func(int)) {
	var other sync.WaitGroup
	other.Go(func() { half(1) })
	half(0)
	other.Wait()
}

// step makes each name of the batch pick its partner among the other side's
// names, and returns the mean loss.
func (m *model) step(batch []example, pace float32) float64 {
	n := len(batch)
	both(func(s int) { m.encode(&m.sides[s], batch, s) })
	a, b := &m.sides[0], &m.sides[1]
	both(func(half int) {
		from, to := half*n/2, (half+1)*n/2
		if from < to {
			linalg.Gemm(false, true, to-from, n, names.Dim, a.vectors[from*names.Dim:to*names.Dim], b.vectors[:n*names.Dim], 0, m.weights[from*n:to*n])
		}
	})
	loss := m.softmax(batch)
	both(func(s int) {
		this, other := &m.sides[s], &m.sides[1-s]
		linalg.Gemm(s == 1, false, n, names.Dim, n, m.weights[:n*n], other.vectors[:n*names.Dim], 0, this.gradients[:n*names.Dim])
		this.throughNormalization(n)
	})
	m.update(n, pace)
	return loss
}

func (m *model) encode(s *side, batch []example, which int) {
	for i, e := range batch {
		s.features[i] = names.AppendFeatures(s.features[i][:0], e.names[which], len(m.squares))
		vector := linalg.Row(s.vectors, names.Dim, i)
		sumRows(m.table, s.features[i], vector)
		s.lengths[i] = linalg.Normalize(vector)
	}
}

const expSteps = 2048

// expOfCosine tabulates exp(sharpness·c) for c from -1 to 1, with room for rounding.
var expOfCosine = func() (table [2*expSteps + 2]float32) {
	for i := range table {
		table[i] = float32(math.Exp(sharpness * (float64(i)/expSteps - 1)))
	}
	return table
}()

// softmax replaces the cosines in m.weights by the gradient of the
// cross-entropy of both directions, up to a constant that Adagrad cancels.
func (m *model) softmax(batch []example) (loss float64) {
	n := len(batch)
	rowTotals, columnTotals := m.sides[0].totals[:n], m.sides[1].totals[:n]
	clear(columnTotals)
	for i := range batch {
		row := linalg.Row(m.weights, n, i)
		var total float32
		for j, cosine := range row {
			// Names of one entity, and equal names, are not each other's negatives.
			weight := expOfCosine[int((cosine+1)*expSteps+0.5)]
			if j != i && (batch[j].target == batch[i].target || cosine > 0.9999) {
				weight = 0
			}
			row[j] = weight
			total += weight
			columnTotals[j] += weight
		}
		rowTotals[i] = total
	}
	for j, total := range columnTotals {
		columnTotals[j] = 1 / total
	}
	for i, total := range rowTotals {
		row, inverse := linalg.Row(m.weights, n, i), 1/total
		loss -= math.Log(float64(row[i] * inverse))
		for j, other := range columnTotals {
			row[j] *= inverse + other
		}
		row[i] -= 2
	}
	return loss / float64(n)
}

// throughNormalization turns the gradients of the unit vectors into those of the sums.
func (s *side) throughNormalization(n int) {
	for i := range n {
		vector, gradient := linalg.Row(s.vectors, names.Dim, i), linalg.Row(s.gradients, names.Dim, i)
		along := linalg.Dot(vector, gradient)
		for j, v := range vector {
			gradient[j] = (gradient[j] - along*v) / s.lengths[i]
		}
	}
}

// update is Adagrad with one rate for each row.
func (m *model) update(n int, pace float32) {
	for s := range m.sides {
		for i, rows := range m.sides[s].features[:n] {
			gradient := linalg.Row(m.sides[s].gradients, names.Dim, i)
			square := linalg.Dot(gradient, gradient) / names.Dim
			for _, row := range rows {
				m.squares[row] += square
			}
		}
	}
	both(func(parity int) {
		var own []uint32
		var scales []float32
		for s := range m.sides {
			for i, rows := range m.sides[s].features[:n] {
				own, scales = withParity(own, rows, uint32(parity)), scales[:0]
				for _, row := range own {
					scales = append(scales, -pace*learningRate/float32(math.Sqrt(float64(m.squares[row]+initialSquare))))
				}
				addToRows(m.table, own, scales, linalg.Row(m.sides[s].gradients, names.Dim, i))
			}
		}
	})
}

// initialSquare keeps the first, tiny gradients of a row from making full steps.
const initialSquare = 1e-5

// withParity filters rows into buf without a branch, which could not be predicted.
func withParity(buf, rows []uint32, parity uint32) []uint32 {
	buf = append(buf[:0], rows...)
	var kept uint32
	for _, row := range rows {
		buf[kept] = row
		kept += ^(row ^ parity) & 1
	}
	return buf[:kept]
}
