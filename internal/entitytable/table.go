// Package entitytable stores a shard's entities, column by column, in one
// memory-mapped file. Rows are sorted by id, so row order is id order.
package entitytable

import (
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"
	"sort"

	"github.com/linkfleet/linkfleet/internal/linalg"
	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// Table is an open entity table. What its methods return as bytes is valid until Close.
type Table struct {
	file *tensorfile.File
	columns
	// Dim is the width of entity vectors and NameDim that of name vectors.
	Dim, NameDim int
}

// columns has one value for each entity, except where it says otherwise.
type columns struct {
	ids, labels         texts
	popularity, digests []byte
	vectors             []byte
	// details are JSON. An entity that has none, or no description, takes no room in these two.
	details, abouts texts
	// firstNames has the number of each entity's first name, and then the count of names.
	firstNames offsets
	// These have one value for each name.
	names       texts
	nameVectors []byte
}

// column ties a field of columns to its tensor in the file.
type column struct {
	name, dtype string
	data        *[]byte
	// valueBytes and width, which is nil for a flat list, give the tensor's shape.
	valueBytes int
	width      *int
}

func (t *Table) layout() []column {
	layout := []column{
		{"popularity", "F32", &t.popularity, 4, nil},
		{"vectors", "I8", &t.vectors, 1, &t.Dim},
		{"digests", "U64", &t.digests, 8, nil},
		{"first_names", "U64", (*[]byte)(&t.firstNames), 8, nil},
		{"name_vectors", "I8", &t.nameVectors, 1, &t.NameDim},
	}
	for name, column := range map[string]*texts{"ids": &t.ids, "labels": &t.labels, "details": &t.details, "abouts": &t.abouts, "names": &t.names} {
		layout = append(layout, column.layout(name)...)
	}
	return layout
}

// Open maps a table that Write stored.
func Open(path string) (*Table, error) {
	file, err := tensorfile.Open(path)
	if err != nil {
		return nil, err
	}
	table := &Table{file: file}
	for _, column := range table.layout() {
		tensor, err := file.Tensor(column.name)
		if err != nil {
			file.Close()
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		*column.data = tensor.Data
		if column.width != nil {
			*column.width = tensor.Shape[len(tensor.Shape)-1]
		}
	}
	return table, nil
}

// Close unmaps the table.
func (t *Table) Close() { t.file.Close() }

// Len is the number of entities.
func (t *Table) Len() int { return t.firstNames.len() - 1 }

// Find returns the row of an entity.
func (t *Table) Find(id string) (row int, found bool) {
	row = sort.Search(t.Len(), func(i int) bool { return string(t.ids.at(i)) >= id })
	return row, row < t.Len() && string(t.ids.at(row)) == id
}

// ID is an entity's id.
func (t *Table) ID(row int) string { return string(t.ids.at(row)) }

// Label is an entity's main name.
func (t *Table) Label(row int) string { return string(t.labels.at(row)) }

// Details are an entity's details.
func (t *Table) Details(row int) (details Details) {
	if stored := t.details.at(row); len(stored) > 0 {
		_ = json.Unmarshal(stored, &details) // Only a damaged file fails, and files are verified.
	}
	return details
}

// Digest stands for all that the KB said of an entity.
func (t *Table) Digest(row int) uint64 { return binary.LittleEndian.Uint64(t.digests[8*row:]) }

// Entity is a row as it was written.
func (t *Table) Entity(row int) Entity {
	entity := Entity{ID: t.ID(row), Label: t.Label(row), Details: t.Details(row), Popularity: t.Popularity(row), Digest: t.Digest(row)}
	first := t.firstNames.at(row)
	entity.Names = make([]string, t.firstNames.at(row+1)-first)
	for i := range entity.Names {
		entity.Names[i] = t.Name(first + i)
	}
	return entity
}

// Popularity is an entity's popularity.
func (t *Table) Popularity(row int) float32 {
	return math.Float32frombits(binary.LittleEndian.Uint32(t.popularity[4*row:]))
}

// Vector is the packed vector of an entity's label.
func (t *Table) Vector(row int) []byte { return linalg.Row(t.vectors, t.Dim, row) }

// About is the packed vector of an entity's label and description together.
func (t *Table) About(row int) []byte {
	if about := t.abouts.at(row); len(about) > 0 {
		return about
	}
	return t.Vector(row)
}

// NameVectors returns an entity's packed name vectors, and the number of the first.
func (t *Table) NameVectors(row int) (packed []byte, first int) {
	first, end := t.firstNames.at(row), t.firstNames.at(row+1)
	return t.nameVectors[first*t.NameDim : end*t.NameDim], first
}

// NameCount is the number of names of all entities.
func (t *Table) NameCount() int { return t.names.ends.len() }

// NameVector is the packed vector of the name with a number.
func (t *Table) NameVector(number int) []byte { return linalg.Row(t.nameVectors, t.NameDim, number) }

// Name is the romanised name with a number.
func (t *Table) Name(number int) string { return string(t.names.at(number)) }

// RowOfName is the entity that the name with a number belongs to.
func (t *Table) RowOfName(number int) int {
	return sort.Search(t.Len(), func(row int) bool { return t.firstNames.at(row+1) > number })
}

// offsets is a list of little-endian 64-bit numbers.
type offsets []byte

func (o offsets) len() int     { return len(o) / 8 }
func (o offsets) at(i int) int { return int(binary.LittleEndian.Uint64(o[8*i:])) }
func (o *offsets) add(n int)   { *o = binary.LittleEndian.AppendUint64(*o, uint64(n)) }

// texts is a list of strings: their bytes end to end, and where each ends.
type texts struct {
	bytes []byte
	ends  offsets
}

func (t *texts) layout(name string) []column {
	return []column{{name + ".bytes", "U8", &t.bytes, 1, nil}, {name + ".ends", "U64", (*[]byte)(&t.ends), 8, nil}}
}

func (t *texts) at(i int) []byte {
	start := 0
	if i > 0 {
		start = t.ends.at(i - 1)
	}
	return t.bytes[start:t.ends.at(i)]
}

func (t *texts) add(text string) {
	t.bytes = append(t.bytes, text...)
	t.ends.add(len(t.bytes))
}
