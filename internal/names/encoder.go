package names

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"io"
	"math"
	"slices"

	"github.com/linkfleet/linkfleet/internal/fault"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// Dim is the length of a name vector.
const Dim = 128

// A row of the table is stored in four bits a value, with one scale. For a given
// size, more rows gain more than finer values do.
const (
	rowBytes  = Dim / 2
	maxCode   = 15
	zeroCode  = maxCode / 2.0
	maxScale  = 63
	laneLimit = math.MaxUint16 / (maxCode * maxScale) // rows that a 16-bit sum can hold
)

//go:embed encoder.safetensors
var shipped []byte

// Shipped returns the encoder that is built in, for ParseEncoder. The caller
// must not change it.
func Shipped() []byte { return shipped }

// An Encoder maps a romanised name to a vector, such that spellings of one name
// lie close together. The vector is the sum of one table row for each feature.
// The sum is taken in integers, so every machine gets the same.
type Encoder struct {
	codes  []byte // rowBytes a row
	scales []byte // one a row
}

// NewEncoder quantises a trained table of Dim columns, whose rows are those of
// AppendFeatures.
func NewEncoder(table []float32) *Encoder {
	rows := len(table) / Dim
	lengths := make([]float64, rows)
	for i, v := range table {
		lengths[i/Dim] += float64(v) * float64(v)
	}
	// A third of the deviation is the best of 16 even steps for normal values.
	stepOf := func(row int) float64 { return math.Sqrt(lengths[row]/Dim) / 3 }
	unit := stepOf(slices.Index(lengths, slices.Max(lengths))) / maxScale

	e := &Encoder{codes: make([]byte, rows*rowBytes), scales: make([]byte, rows)}
	for row := range rows {
		if stepOf(row) <= unit/2 {
			continue
		}
		scale := math.Round(stepOf(row) / unit)
		e.scales[row] = byte(scale)
		for i, v := range table[row*Dim:][:Dim] {
			code := min(max(math.Round(float64(v)/(scale*unit)+zeroCode), 0), maxCode)
			e.codes[row*rowBytes+i/2] |= byte(code) << (i % 2 * 4)
		}
	}
	return e
}

// ParseEncoder reads what WriteTo wrote. The encoder points into data.
func ParseEncoder(data []byte) (*Encoder, error) {
	file, err := tensorfile.Parse(data)
	if err != nil {
		return nil, err
	}
	codes, errCodes := file.Tensor("codes")
	scales, errScales := file.Tensor("scales")
	rows := len(scales.Data)
	if errCodes != nil || errScales != nil || rows == 0 || len(codes.Data) != rows*rowBytes {
		return nil, fault.Input("the file is not a name encoder of %d dimensions: make one with linkfleet train", Dim)
	}
	return &Encoder{codes: codes.Data, scales: scales.Data}, nil
}

// WriteTo writes the encoder as a safetensors file.
func (e *Encoder) WriteTo(w io.Writer) (int64, error) {
	var file bytes.Buffer
	err := tensorfile.Write(&file, map[string]tensorfile.Tensor{
		"codes":  {DType: "U8", Shape: []int{len(e.scales), rowBytes}, Data: e.codes},
		"scales": {DType: "U8", Shape: []int{len(e.scales)}, Data: e.scales},
	})
	if err != nil {
		return 0, err
	}
	return file.WriteTo(w)
}

// Encode sets out[:Dim] to the vector of a romanised name. It has unit length,
// or is zero for an empty name.
func (e *Encoder) Encode(romanized string, out []float32) {
	var buf [512]uint32
	var sums [Dim]int32
	for rows := range slices.Chunk(AppendFeatures(buf[:0], romanized, len(e.scales)), laneLimit) {
		e.addRows(&sums, rows)
	}
	var squares int64
	for _, v := range sums {
		squares += int64(v) * int64(v)
	}
	inverse := float32(1 / math.Sqrt(float64(max(squares, 1))))
	for i, v := range sums {
		out[i] = float32(v) * inverse
	}
}

// addRows adds twice each row to sums, which makes zeroCode whole. It works on
// four values at once, in the 16-bit lanes of a word.
func (e *Encoder) addRows(sums *[Dim]int32, rows []uint32) {
	const lowNibbles = 0x000f_000f_000f_000f
	// Copying first lets the processor wait for all the cache misses together.
	var codes [laneLimit][rowBytes]byte
	var scales [laneLimit]uint64
	var offset int32
	for i, row := range rows {
		codes[i], scales[i] = [rowBytes]byte(e.codes[int(row)*rowBytes:]), uint64(e.scales[row])
		offset += int32(scales[i]) * maxCode
	}
	for at := 0; at < rowBytes; at += 8 {
		var a, b, c, d uint64
		for i, scale := range scales[:len(rows)] {
			word := binary.LittleEndian.Uint64(codes[i][at:])
			a += word & lowNibbles * scale
			b += word >> 4 & lowNibbles * scale
			c += word >> 8 & lowNibbles * scale
			d += word >> 12 & lowNibbles * scale
		}
		for lane := range 4 {
			four, shift := sums[2*at+4*lane:][:4], 16*lane
			four[0] += 2*int32(uint16(a>>shift)) - offset
			four[1] += 2*int32(uint16(b>>shift)) - offset
			four[2] += 2*int32(uint16(c>>shift)) - offset
			four[3] += 2*int32(uint16(d>>shift)) - offset
		}
	}
}
