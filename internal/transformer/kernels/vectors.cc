// Integer products with AVX-512 VNNI, on the weight layout of tiles.cc.
#include "compute.hh"

#ifdef __x86_64__

#include <immintrin.h>

#include <cstring>

bool linkfleet::HasVectors() { return __builtin_cpu_supports("avx512vnni"); }

#pragma GCC target("avx512f,avx512vnni")

namespace linkfleet {
namespace {

// A strip is the weights of 16 outputs. A block of 6 rows and 4 strips keeps 24 of the 32 registers for sums.
constexpr size_t kStrip = 16, kStrips = 4, kRows = 6;

// Block also fetches a line of ahead for every four inputs.
template <size_t Rows>
void Block(const uint8_t *bytes, const int8_t *weights, size_t inputs, size_t outputs, int32_t *sums,
           const int8_t *ahead) {
  __m512i block[Rows * kStrips];
#pragma GCC unroll 24
  for (__m512i &sum : block) sum = _mm512_setzero_si512();
  size_t k = 0;
  do {
    __m512i strips[kStrips];
#pragma GCC unroll 4
    for (size_t s = 0; s < kStrips; s++) strips[s] = _mm512_loadu_si512(weights + (s * inputs + k) * kStrip);
    _mm_prefetch(ahead + k * kStrip, _MM_HINT_T1);
#pragma GCC unroll 6
    for (size_t r = 0; r < Rows; r++) {
      int32_t four;
      std::memcpy(&four, bytes + r * inputs + k, sizeof four);
      const __m512i repeated = _mm512_set1_epi32(four);
#pragma GCC unroll 4
      for (size_t s = 0; s < kStrips; s++) {
        // With the intrinsic, GCC copies each sum to another register and back.
        asm("vpdpbusd %2, %1, %0" : "+v"(block[r * kStrips + s]) : "v"(repeated), "v"(strips[s]));
      }
    }
  } while ((k += 4) < inputs);
#pragma GCC unroll 24
  for (size_t i = 0; i < Rows * kStrips; i++) {
    _mm512_storeu_si512(sums + i / kStrips * outputs + i % kStrips * kStrip, block[i]);
  }
}

}  // namespace

void MultiplyVectors(const uint8_t *bytes, const int8_t *tiled_weights, size_t rows, size_t inputs, size_t outputs,
                     int32_t *sums) {
  constexpr decltype(&Block<1>) kBlocks[] = {Block<1>, Block<2>, Block<3>, Block<4>, Block<5>, Block<6>};
  for (size_t column = 0; column < outputs; column += kStrips * kStrip) {
    const int8_t *panel = tiled_weights + column * inputs;
    for (size_t row = 0; row < rows; row += kRows) {
      // Weights come from far away, so each of the first blocks fetches a strip of the next panel.
      const size_t strip = row / kRows < kStrips ? kStrips + row / kRows : 0;
      kBlocks[(rows - row < kRows ? rows - row : kRows) - 1](bytes + row * inputs, panel, inputs, outputs,
                                                             sums + row * outputs + column,
                                                             panel + strip * kStrip * inputs);
    }
  }
}

}  // namespace linkfleet

#else

bool linkfleet::HasVectors() { return false; }
void linkfleet::MultiplyVectors(const uint8_t *, const int8_t *, size_t, size_t, size_t, int32_t *) { __builtin_trap(); }

#endif
