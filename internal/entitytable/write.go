package entitytable

import (
	"encoding/binary"
	"io"
	"math"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// Entity is the text of one row.
type Entity struct {
	ID, Label, Description string
	Popularity             float32
	// Names are romanised and distinct.
	Names []string
}

// Vectors are the packed vectors of all rows, in row order.
type Vectors struct {
	Dim, NameDim   int
	Labels, Abouts []byte
	Names          []byte
}

// Write stores entities, which must be sorted by id, with their vectors.
func Write(w io.Writer, entities []Entity, vectors Vectors) error {
	table := Table{Dim: vectors.Dim, NameDim: vectors.NameDim}
	table.vectors, table.abouts, table.nameVectors = vectors.Labels, vectors.Abouts, vectors.Names
	table.firstNames.add(0)
	for _, entity := range entities {
		table.ids.add(entity.ID)
		table.labels.add(entity.Label)
		table.descriptions.add(entity.Description)
		table.popularity = binary.LittleEndian.AppendUint32(table.popularity, math.Float32bits(entity.Popularity))
		for _, name := range entity.Names {
			table.names.add(name)
		}
		table.firstNames.add(table.names.ends.len())
	}
	tensors := map[string]tensorfile.Tensor{}
	for _, column := range table.layout() {
		shape := []int{len(*column.data) / column.valueBytes}
		if column.width != nil {
			shape = []int{shape[0] / *column.width, *column.width}
		}
		tensors[column.name] = tensorfile.Tensor{DType: column.dtype, Shape: shape, Data: *column.data}
	}
	return tensorfile.Write(w, tensors)
}
