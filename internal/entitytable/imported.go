package entitytable

import (
	"encoding/binary"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/edsrzf/mmap-go"

	"github.com/linkfleet/linkfleet/internal/tensorfile"
)

// Imported holds entity vectors that were made elsewhere, exactly as they came.
//
// Its file has the vectors as float32, or float16 if they came so, and then the
// table row of each as uint32. They keep their source's order, so that an import
// never seeks.
type Imported struct {
	data    mmap.MMap
	vectors tensorfile.Tensor
	// rows is the end of data, and places its inverse.
	rows   []byte
	places []uint32
}

// WriteImportedRows ends the file, after the vectors.
func WriteImportedRows(w io.Writer, rows []uint32) error {
	return binary.Write(w, binary.LittleEndian, rows)
}

// OpenImported maps the vectors of a table.
func OpenImported(path string, table *Table) (*Imported, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	v := &Imported{places: make([]uint32, table.Len())}
	if table.Len() == 0 { // An empty file cannot be mapped.
		return v, nil
	}
	if v.data, err = mmap.Map(file, mmap.RDONLY, 0); err != nil {
		return nil, err
	}
	values := table.Len() * table.Dim
	size := len(v.data) - 4*table.Len()
	dtype, fits := map[int]string{4 * values: "F32", 2 * values: "F16"}[size]
	if !fits {
		return nil, errors.Join(errors.New(path+" does not belong to its table"), v.data.Unmap())
	}
	v.vectors, v.rows = tensorfile.Tensor{DType: dtype, Shape: []int{table.Len(), table.Dim}, Data: v.data[:size]}, v.data[size:]
	// Only the few vectors that are proposed are ever read, so reading ahead would be in vain.
	_ = syscall.Madvise(v.data, syscall.MADV_RANDOM)
	for place := range v.places {
		v.places[v.Row(place)] = uint32(place)
	}
	return v, nil
}

// Close unmaps the vectors.
func (v *Imported) Close() { _ = v.data.Unmap() }

// Row is the entity whose vector has a place in the file.
func (v *Imported) Row(place int) int { return int(binary.LittleEndian.Uint32(v.rows[4*place:])) }

// Vector returns a copy of an entity's vector.
func (v *Imported) Vector(row int) []float32 { return v.vectors.Row(int(v.places[row])).Float32s() }
