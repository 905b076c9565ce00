package entitytable

import (
	"encoding/binary"
	"encoding/json"
	"io"
	"math"
	"strings"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// Entity is the text of one row.
type Entity struct {
	ID, Label string
	Details
	Popularity float32
	// Names are romanised and distinct.
	Names []string
	// Digest tells a later build whether the entity has changed.
	Digest uint64
}

// Details are returned with a link, and play no part in choosing it.
type Details struct {
	Description string   `json:"d,omitempty"`
	Types       []string `json:"t,omitempty"`
	URL         string   `json:"u,omitempty"`
	// Title is that of the entity's article in the English Wikipedia.
	Title string `json:"w,omitempty"`
}

// Vectors are the packed vectors of all rows, in row order.
type Vectors struct {
	Dim, NameDim  int
	Labels, Names []byte
	// Abouts has those of the rows with a description.
	Abouts []byte
}

// Write stores entities, which must be sorted by id, with their vectors.
func Write(w io.Writer, entities []Entity, vectors Vectors) error {
	table := Table{Dim: vectors.Dim, NameDim: vectors.NameDim}
	table.vectors, table.abouts.bytes, table.nameVectors = vectors.Labels, vectors.Abouts, vectors.Names
	aboutsEnd := 0
	table.firstNames.add(0)
	for _, entity := range entities {
		table.ids.add(entity.ID)
		table.labels.add(entity.Label)
		details, err := json.Marshal(entity.Details)
		if err != nil {
			return err
		}
		table.details.add(strings.TrimPrefix(string(details), "{}"))
		if entity.Description != "" {
			aboutsEnd = min(aboutsEnd+table.Dim, len(vectors.Abouts)) // An import has none.
		}
		table.abouts.ends.add(aboutsEnd)
		table.digests = binary.LittleEndian.AppendUint64(table.digests, entity.Digest)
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
