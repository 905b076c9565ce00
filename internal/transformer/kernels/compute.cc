// Plain loops, which the compiler vectorises once for each kind of CPU.
#include "compute.hh"

#include <algorithm>
#include <bit>
#include <cmath>
#include <memory>
#include <numbers>

#ifdef __x86_64__
#define PER_CPU [[gnu::flatten, gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")]]
#define HAS_AVX512 __builtin_cpu_supports("avx512f")
#else
#define PER_CPU [[gnu::flatten]]
#define HAS_AVX512 false
#endif

namespace linkfleet {
namespace {

// The floats in the widest vector. Narrower CPUs take the same lanes in turns.
constexpr size_t kLanes = 16;
// The running sums that one loop keeps in registers.
constexpr size_t kSums = 8;

struct alignas(64) Lanes {
  float at[kLanes];
};

constexpr size_t RoundUp(size_t n, size_t step) { return (n + step - 1) / step * step; }

// Exp2 is 2 to the power x, within 5 parts in a million, for x from -100 to 100.
float Exp2(float x) {
  constexpr float kRounder = 0x1.8p23f;  // adding it leaves the nearest integer in the low bits
  const float rounded = x + kRounder, f = x - (rounded - kRounder);
  const float power = 1 + f * (0.69312420f + f * (0.24022349f + f * (0.05590643f + f * 0.00967101f)));
  return std::bit_cast<float>(std::bit_cast<uint32_t>(power) + (std::bit_cast<uint32_t>(rounded) << 23));
}

// Limit caps the magnitude of x. It compares bits, as GCC will not vectorise a
// choice between floats that later arithmetic might trap on.
float Limit(float x, float limit) {
  constexpr uint32_t kSign = 1u << 31;
  const uint32_t bits = std::bit_cast<uint32_t>(x), magnitude = bits & ~kSign;
  return std::bit_cast<float>((bits & kSign) | std::min(magnitude, std::bit_cast<uint32_t>(limit)));
}

// Gelu is x times the normal distribution's Φ(x). The polynomial is a minimax fit
// that reaches 0 and 1 at its limits, and keeps the result within 0.0002.
float Gelu(float x) {
  const float t = Limit(x, 4), s = t * t;
  const float tail = -8.12187928e-4f + s * (4.77639352e-5f + s * (-1.58882962e-6f + s * 2.25882572e-8f));
  return x * (0.5f + t * (0.397870268f + s * (-6.45544163e-2f + s * (8.76369306e-3f + s * tail))));
}

// Decoder reads one row of a product as floats.
struct Decoder {
  Decoder(const Product &p, size_t row)
      : sums(p.sums + row * p.width), scales(p.scales), weight_sums(p.weight_sums), biases(p.biases),
        range(p.ranges[row]) {}

  float operator[](size_t i) const {
    return (sums[i] - range.zero * weight_sums[i]) * (range.scale * scales[i]) + biases[i];
  }

  const int32_t *sums;
  const float *scales, *weight_sums, *biases;
  Range range;
};

// Reduce folds term(0) to term(n - 1) into start, in an order that no CPU changes.
float Reduce(size_t n, float start, auto term, auto combine) {
  Lanes partial;
  std::ranges::fill(partial.at, start);
  for (size_t i = 0; i < n; i += kLanes) {
#pragma omp simd
    for (size_t l = 0; l < kLanes; l++) partial.at[l] = combine(partial.at[l], term(i + l));
  }
#pragma GCC unroll 4
  for (size_t half = kLanes / 2; half > 0; half /= 2) {
#pragma omp simd
    for (size_t l = 0; l < half; l++) partial.at[l] = combine(partial.at[l], partial.at[l + half]);
  }
  return partial.at[0];
}

float Mean(size_t n, auto term) { return Reduce(n, 0, term, std::plus()) / n; }
constexpr auto Larger = [](float a, float b) { return a > b ? a : b; };
constexpr auto Smaller = [](float a, float b) { return a < b ? a : b; };

Range QuantiseRow(const float *x, size_t width, uint8_t *__restrict bytes) {
  const auto value = [x](size_t i) { return x[i]; };
  // A row of zeros needs a scale too.
  const float low = Reduce(width, 0, value, Smaller), high = Reduce(width, 1e-20f, value, Larger);
  // One step is kept spare, so that zero can be moved onto a byte of its own.
  const float scale = (high - low) / 254, inverse = 1 / scale, zero = std::ceil(-low * inverse);
  for (size_t i = 0; i < width; i++) bytes[i] = static_cast<int32_t>(x[i] * inverse + (zero + 0.5f));
  return {scale, zero};
}

// Factors is a matrix with any steps between its rows and between its columns.
struct Factors {
  const float *at;
  size_t row_step, column_step;
};

// MixColumns is Mix for Width vectors of Floats columns each. The rows of in and out lie step apart.
template <size_t Floats, size_t Width>
void MixColumns(Factors factors, size_t rows, const float *in, size_t count, size_t step, float *out) {
  typedef float Vector __attribute__((vector_size(Floats * sizeof(float))));
  for (size_t row = 0; row < rows; row += kSums, factors.at += kSums * factors.row_step) {
    Vector sums[kSums * Width];
#pragma GCC unroll 16
    for (Vector &sum : sums) sum = Vector{};
    for (size_t k = 0; k < count; k++) {
      const Vector *terms = reinterpret_cast<const Vector *>(in + k * step);
#pragma GCC unroll 16
      for (size_t i = 0; i < kSums * Width; i++) {
        sums[i] += factors.at[i / Width * factors.row_step + k * factors.column_step] * terms[i % Width];
      }
    }
#pragma GCC unroll 16
    for (size_t i = 0; i < kSums * Width; i++) reinterpret_cast<Vector *>(out + (row + i / Width) * step)[i % Width] = sums[i];
  }
}

// Mix sets out to the product of factors, whose rows come in multiples of kSums,
// and in, which has count rows. Both in and out have rows of width columns, in whole Lanes.
void Mix(Factors factors, size_t rows, const float *in, size_t count, size_t width, float *out) {
  for (size_t column = 0; column < width;) {
    if (!HAS_AVX512) {
      MixColumns<kLanes / 2, 1>(factors, rows, in + column, count, width, out + column);
      column += kLanes / 2;
    } else if (column + kLanes == width) {
      MixColumns<kLanes, 1>(factors, rows, in + column, count, width, out + column);
      column += kLanes;
    } else {  // With 32 registers, two vectors can share each factor that is loaded.
      MixColumns<kLanes, 2>(factors, rows, in + column, count, width, out + column);
      column += 2 * kLanes;
    }
  }
}

// Exponentiate is a softmax in base 2 down each lane of every step-th Lanes, all
// but the division: it returns the factors that make the lanes sum to 1.
Lanes Exponentiate(Lanes *scores, size_t count, size_t step) {
  Lanes top = scores[0], total = {};
  for (size_t k = step; k < count * step; k += step) {
#pragma omp simd
    for (size_t l = 0; l < kLanes; l++) top.at[l] = Larger(top.at[l], scores[k].at[l]);
  }
  for (size_t k = 0; k < count * step; k += step) {
#pragma omp simd
    for (size_t l = 0; l < kLanes; l++) {
      // The limit keeps weights clear of subnormal numbers, which are slow.
      scores[k].at[l] = Exp2(Limit(scores[k].at[l] - top.at[l], 60));
      total.at[l] += scores[k].at[l];
    }
  }
  for (float &t : total.at) t = 1 / t;
  return total;
}

// Head computes one attention head of one sequence at a time. Each query has a
// lane to itself, so nothing is ever summed across a vector.
class Head {
 public:
  Head(size_t length, size_t width)
      : length_(length), padded_(RoundUp(length, kLanes)), width_(width),
        qkv_(new Lanes[3 * padded_ / kLanes * width]()), lanes_(new Lanes[kGroups * (padded_ + width)]) {}

  void Load(const Product &qkv, size_t first_row, size_t first_column) {
    constexpr size_t kRowsAhead = 4;
    for (size_t token = 0; token < length_; token++) {
      const Decoder row(qkv, first_row + token);
      for (size_t part = 0; part < 3; part++) {
        float *to = Part(part) + token * width_;
        const size_t from = first_column + part * (qkv.width / 3);
        // Rows lie too far apart for the CPU to see the pattern by itself.
        for (size_t d = 0; d < width_; d += kLanes) __builtin_prefetch(row.sums + kRowsAhead * qkv.width + from + d);
#pragma omp simd
        for (size_t d = 0; d < width_; d++) to[d] = row[from + d];
      }
    }
  }

  void Attend(float *out, size_t out_width) {
    const float *queries = Part(0), *keys = Part(1), *values = Part(2);
    const float sharpness = std::numbers::log2e_v<float> / std::sqrt(static_cast<float>(width_));
    float *scores = reinterpret_cast<float *>(lanes_.get()), *block = scores + kGroups * kLanes * padded_;
    for (size_t first = 0; first < length_; first += kGroups * kLanes) {
      const size_t count = std::min(kGroups * kLanes, length_ - first), groups = RoundUp(count, kLanes) / kLanes;
      for (size_t d = 0; d < width_; d++) {
        for (size_t q = 0; q < groups * kLanes; q++) {
          block[d * groups * kLanes + q] = queries[(first + q) * width_ + d] * sharpness;
        }
      }
      Mix({keys, width_, 1}, RoundUp(length_, kSums), block, width_, groups * kLanes, scores);
      Lanes shares[kGroups];
      for (size_t g = 0; g < groups; g++) shares[g] = Exponentiate(lanes_.get() + g, length_, groups);
      Mix({scores, 1, groups * kLanes}, RoundUp(count, kSums), values, length_, width_, block);
      for (size_t q = 0; q < count; q++) {
        const float share = shares[q / kLanes].at[q % kLanes];
#pragma omp simd
        for (size_t d = 0; d < width_; d++) out[(first + q) * out_width + d] = block[q * width_ + d] * share;
      }
    }
  }

 private:
  // The queries of this many Lanes are taken together.
  static constexpr size_t kGroups = 2;

  float *Part(size_t part) { return reinterpret_cast<float *>(qkv_.get()) + part * padded_ * width_; }

  size_t length_, padded_, width_;
  std::unique_ptr<Lanes[]> qkv_, lanes_;
};

}  // namespace

PER_CPU void Quantise(const float *x, size_t rows, size_t width, uint8_t *bytes, Range *ranges) {
  for (size_t r = 0; r < rows; r++) ranges[r] = QuantiseRow(x + r * width, width, bytes + r * width);
}

PER_CPU void Attend(const Product &qkv, size_t length, size_t heads, float *out) {
  const size_t width = qkv.width / 3;
  Head head(length, width / heads);
  for (size_t row = 0; row < qkv.rows; row += length) {
    for (size_t column = 0; column < width; column += width / heads) {
      head.Load(qkv, row, column);
      head.Attend(out + row * width + column, width);
    }
  }
}

PER_CPU void Activate(const Product &x, uint8_t *bytes, Range *ranges) {
  const size_t width = x.width;
  const auto buffer = std::make_unique_for_overwrite<Lanes[]>(width / kLanes);
  float *activations = reinterpret_cast<float *>(buffer.get());
  for (size_t r = 0; r < x.rows; r++) {
    const Decoder row(x, r);
#pragma omp simd
    for (size_t i = 0; i < width; i++) activations[i] = Gelu(row[i]);
    ranges[r] = QuantiseRow(activations, width, bytes + r * width);
  }
}

PER_CPU void Normalise(const Product &x, const float *skip, const float *gain, const float *shift, float epsilon,
                       float *out) {
  const size_t width = x.width;
  for (size_t r = 0; r < x.rows; r++, skip += width, out += width) {
    const Decoder row(x, r);
#pragma omp simd
    for (size_t i = 0; i < width; i++) out[i] = row[i] + skip[i];
    const float mean = Mean(width, [&](size_t i) { return out[i]; });
    const float variance = Mean(width, [&](size_t i) { return (out[i] - mean) * (out[i] - mean); });
    const float inverse = 1 / std::sqrt(variance + epsilon);
#pragma omp simd
    for (size_t i = 0; i < width; i++) out[i] = (out[i] - mean) * inverse * gain[i] + shift[i];
  }
}

}  // namespace linkfleet
