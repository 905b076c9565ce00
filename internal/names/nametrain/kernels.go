package nametrain

/*
#cgo CFLAGS: -O3
#cgo noescape sumRows
#cgo nocallback sumRows
#cgo noescape addToRows
#cgo nocallback addToRows
#include <stddef.h>
#include <stdint.h>

enum { dim = 128, floatsPerLine = 16, ahead = 4 };

static inline void prefetch(const float *table, const uint32_t *rows, int i, int n) {
	if (i + ahead < n)
		for (int j = 0; j < dim; j += floatsPerLine) __builtin_prefetch(table + (size_t)rows[i + ahead] * dim + j);
}

__attribute__((target("avx2")))
static void sumRows(const float *restrict table, const uint32_t *rows, int n, float *restrict sum) {
	for (int j = 0; j < dim; j++) sum[j] = 0;
	for (int i = 0; i < n; i++) {
		prefetch(table, rows, i, n);
		for (int j = 0; j < dim; j++) sum[j] += table[(size_t)rows[i] * dim + j];
	}
}

__attribute__((target("avx2")))
static void addToRows(float *restrict table, const uint32_t *rows, const float *scales, int n, const float *restrict x) {
	for (int i = 0; i < n; i++) {
		prefetch(table, rows, i, n);
		for (int j = 0; j < dim; j++) table[(size_t)rows[i] * dim + j] += scales[i] * x[j];
	}
}
*/
import "C"

import (
	"unsafe"

	"github.com/linkfleet/linkfleet/internal/names"
)

// Training time goes to reading and writing scattered rows of the table, which
// needs prefetching and vector instructions that Go does not emit.

// This fails to compile unless the kernels have the encoder's dimension.
var _ [names.Dim]struct{} = [C.dim]struct{}{}

func floats(v []float32) *C.float { return (*C.float)(unsafe.SliceData(v)) }

// sumRows sets sum to the sum of the given rows of table.
func sumRows(table []float32, rows []uint32, sum []float32) {
	C.sumRows(floats(table), (*C.uint32_t)(unsafe.SliceData(rows)), C.int(len(rows)), floats(sum))
}

// addToRows adds scales[i]·x to each row rows[i] of table.
func addToRows(table []float32, rows []uint32, scales, x []float32) {
	C.addToRows(floats(table), (*C.uint32_t)(unsafe.SliceData(rows)), floats(scales), C.int(len(rows)), floats(x))
}
