// Package linalg holds the few vector kernels that are too hot for plain Go.
// Matrices are row-major.
package linalg

/*
#cgo CFLAGS: -O3
#cgo LDFLAGS: -l:libopenblas.so.0 -lm
#cgo noescape cblas_sgemm
#cgo nocallback cblas_sgemm
#cgo noescape cosines
#cgo nocallback cosines
#include <immintrin.h>
#include <math.h>
#include <stdint.h>

// conda-forge ships OpenBLAS without its headers.
void cblas_sgemm(int order, int ta, int tb, int m, int n, int k, float alpha, const float *a, int lda,
                 const float *b, int ldb, float beta, float *c, int ldc);
void openblas_set_num_threads(int n);

__attribute__((target("avx2,fma"))) static float sum8(__m256 v) {
	__m128 s = _mm_add_ps(_mm256_castps256_ps128(v), _mm256_extractf128_ps(v, 1));
	s = _mm_hadd_ps(s, s);
	return _mm_cvtss_f32(_mm_hadd_ps(s, s));
}

__attribute__((target("avx2,fma")))
static void cosines(const float *query, const int8_t *rows, int dim, int n, float *out) {
	for (int r = 0; r < n; r++, rows += dim) {
		__m256 dots = _mm256_setzero_ps(), squares = _mm256_setzero_ps();
		int i = 0;
		for (; i + 8 <= dim; i += 8) {
			__m256 v = _mm256_cvtepi32_ps(_mm256_cvtepi8_epi32(_mm_loadl_epi64((const __m128i *)(rows + i))));
			dots = _mm256_fmadd_ps(v, _mm256_loadu_ps(query + i), dots);
			squares = _mm256_fmadd_ps(v, v, squares);
		}
		float dot = sum8(dots), square = sum8(squares);
		for (; i < dim; i++) {
			dot += rows[i] * query[i];
			square += rows[i] * rows[i];
		}
		out[r] = square > 0 ? dot / sqrtf(square) : 0;
	}
}
*/
import "C"

import (
	"math"
	"unsafe"
)

// CBLAS enumerations.
const (
	rowMajor   = 101
	asStored   = 111
	transposed = 112
)

func init() {
	// Goroutines already fill the cores, and a product split over threads
	// would round differently from machine to machine.
	C.openblas_set_num_threads(1)
}

// Gemm sets c to op(a)·op(b) + beta·c, where op(a) is m×k and op(b) is k×n.
func Gemm(transA, transB bool, m, n, k int, a, b []float32, beta float32, c []float32) {
	if m == 0 || n == 0 || k == 0 {
		return
	}
	_, _, _ = a[m*k-1], b[k*n-1], c[m*n-1]
	opA, strideA, opB, strideB := asStored, k, asStored, n
	if transA {
		opA, strideA = transposed, m
	}
	if transB {
		opB, strideB = transposed, k
	}
	C.cblas_sgemm(rowMajor, C.int(opA), C.int(opB), C.int(m), C.int(n), C.int(k),
		1, (*C.float)(&a[0]), C.int(strideA), (*C.float)(&b[0]), C.int(strideB),
		C.float(beta), (*C.float)(&c[0]), C.int(n))
}

// Cosines sets out[i] to the cosine of a unit query with row i of packed.
func Cosines(query []float32, packed []byte, out []float32) {
	if len(out) == 0 {
		return
	}
	_ = packed[len(query)*len(out)-1]
	C.cosines((*C.float)(&query[0]), (*C.int8_t)(unsafe.Pointer(&packed[0])),
		C.int(len(query)), C.int(len(out)), (*C.float)(&out[0]))
}

// Cosine is Cosines for one row.
func Cosine(query []float32, packed []byte) float32 {
	var out [1]float32
	Cosines(query, packed, out[:])
	return out[0]
}

// Pack stores the direction of v in one signed byte per dimension.
func Pack(v []float32, packed []byte) {
	largest := float32(math.SmallestNonzeroFloat32 * 1e8)
	for _, x := range v {
		largest = max(largest, x, -x)
	}
	for i, x := range v {
		packed[i] = byte(int8(math.RoundToEven(float64(x / largest * math.MaxInt8))))
	}
}

// Unpack restores the unit vector that Pack stored.
func Unpack(packed []byte, v []float32) {
	for i := range v {
		v[i] = float32(int8(packed[i]))
	}
	Normalize(v)
}

// AppendUnpacked appends the unit vectors of packed rows of dim bytes.
func AppendUnpacked(vectors []float32, packed []byte, dim int) []float32 {
	first := len(vectors)
	vectors = append(vectors, make([]float32, len(packed))...)
	for i := range len(packed) / dim {
		Unpack(Row(packed, dim, i), Row(vectors[first:], dim, i))
	}
	return vectors
}

// Dot is the inner product of two vectors of one length.
func Dot(a, b []float32) float32 {
	b = b[:len(a)]
	var sum float32
	for i, x := range a {
		sum += x * b[i]
	}
	return sum
}

// AddScaled adds scale·x to sum.
func AddScaled(sum []float32, scale float32, x []float32) {
	x = x[:len(sum)]
	for i := range sum {
		sum[i] += scale * x[i]
	}
}

// Normalize scales v to unit length, unless it is zero, and returns its old length.
func Normalize(v []float32) float32 {
	length := float32(math.Sqrt(float64(Dot(v, v))))
	if length > 0 {
		inverse := 1 / length
		for i := range v {
			v[i] *= inverse
		}
	}
	return length
}

// Row is row i of a matrix with the given width.
func Row[T any](matrix []T, width, i int) []T {
	return matrix[i*width : (i+1)*width : (i+1)*width]
}
