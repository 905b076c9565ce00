#include "matrix.h"

#include <immintrin.h>

#include <algorithm>

namespace {

// A strip is the biases of 16 outputs, and then their weights for each input in turn.
constexpr size_t kStrip = 16, kRows = 6;

// A block of kRows rows and kVectors vectors keeps three quarters of the registers for its sums.
struct Avx512 {
  typedef float Vector __attribute__((vector_size(64), aligned(4)));
  static constexpr size_t kVectors = 4;
  [[gnu::target("avx512f")]] static void AddProduct(Vector &sum, float a, const Vector &b) {
    sum = _mm512_fmadd_ps(_mm512_set1_ps(a), b, sum);
  }
};

struct Avx2 {
  typedef float Vector __attribute__((vector_size(32), aligned(4)));
  static constexpr size_t kVectors = 2;
  [[gnu::target("avx2,fma")]] static void AddProduct(Vector &sum, float a, const Vector &b) {
    sum = _mm256_fmadd_ps(_mm256_set1_ps(a), b, sum);
  }
};

struct Job {
  const float *packed;
  size_t outputs, inputs;
  const float *x;
  size_t rows, step;
  bool relu;
  float *y;
};

// Block computes the outputs from column on, for the rows from row on, or as many of either as are left.
template <typename Cpu, size_t Rows, size_t Vectors>
void Block(const Job &job, size_t row, size_t column) {
  typedef typename Cpu::Vector Vector;
  constexpr size_t kLanes = sizeof(Vector) / sizeof(float);
  if constexpr (Rows > 1) {
    if (job.rows - row < Rows) return Block<Cpu, Rows - 1, Vectors>(job, row, column);
  }
  if constexpr (Vectors > 1) {
    if (job.outputs - column <= Vectors / 2 * kLanes) return Block<Cpu, Rows, Vectors / 2>(job, row, column);
  }
  const auto load = [&job, column](Vector &to, size_t v, size_t line) {
    const size_t output = column + v * kLanes;
    to = *reinterpret_cast<const Vector *>(job.packed + (output / kStrip * (job.inputs + 1) + line) * kStrip + output % kStrip);
  };
  Vector sums[Rows * Vectors], weights[Vectors];
#pragma GCC unroll 24
  for (size_t i = 0; i < Rows * Vectors; i++) load(sums[i], i % Vectors, 0);
  const float *x = job.x + row * job.step;
  for (size_t k = 0; k < job.inputs; k++) {
#pragma GCC unroll 4
    for (size_t v = 0; v < Vectors; v++) load(weights[v], v, k + 1);
#pragma GCC unroll 24
    for (size_t i = 0; i < Rows * Vectors; i++) Cpu::AddProduct(sums[i], x[i / Vectors * job.step + k], weights[i % Vectors]);
  }
  Vector results[Rows * Vectors];
#pragma GCC unroll 24
  for (size_t i = 0; i < Rows * Vectors; i++) results[i] = sums[i];
  const size_t count = std::min(Vectors * kLanes, job.outputs - column);
  for (size_t r = 0; r < Rows; r++) {
    const float *from = reinterpret_cast<const float *>(results + r * Vectors);
    float *to = job.y + (row + r) * job.outputs + column;
    for (size_t i = 0; i < count; i++) to[i] = job.relu && from[i] < 0 ? 0 : from[i];
  }
}

template <typename Cpu>
void Apply(const Job job) {
  for (size_t column = 0; column < job.outputs; column += Cpu::kVectors * sizeof(typename Cpu::Vector) / sizeof(float)) {
    for (size_t row = 0; row < job.rows; row += kRows) Block<Cpu, kRows, Cpu::kVectors>(job, row, column);
  }
}

[[gnu::flatten, gnu::target("avx512f")]] void ApplyAvx512(const Job &job) { Apply<Avx512>(job); }
[[gnu::flatten, gnu::target("avx2,fma")]] void ApplyAvx2(const Job &job) { Apply<Avx2>(job); }

}  // namespace

size_t lf_matrix_size(size_t outputs, size_t inputs) {
  constexpr size_t kWidestBlock = Avx512::kVectors * kStrip;
  return (outputs + kWidestBlock - 1) / kWidestBlock * kWidestBlock * (inputs + 1);
}

void lf_matrix_pack(const float *weights, const float *biases, size_t outputs, size_t inputs, float *packed) {
  for (size_t output = 0; output < outputs; output++) {
    float *to = packed + output / kStrip * (inputs + 1) * kStrip + output % kStrip;
    if (biases != nullptr) *to = biases[output];
    for (size_t k = 0; k < inputs; k++) to[(k + 1) * kStrip] = weights[output * inputs + k];
  }
}

void lf_matrix_apply(const float *packed, size_t outputs, size_t inputs, const float *x, size_t rows, size_t step,
                     bool relu, float *y) {
  (__builtin_cpu_supports("avx512f") ? ApplyAvx512 : ApplyAvx2)({packed, outputs, inputs, x, rows, step, relu, y});
}
