// The arithmetic of the operators. Matrices are row-major.
#pragma once

#include <cstddef>
#include <cstdint>

namespace linkfleet {

// A byte b of a row stands for (b - zero) * scale.
struct Range {
  float scale, zero;
};

// Product is the output of a linear layer, still in integers.
struct Product {
  size_t rows, width;
  const int32_t *sums;
  const Range *ranges;
  const float *scales, *weight_sums, *biases;  // by column
};

void Quantise(const float *x, size_t rows, size_t width, uint8_t *bytes, Range *ranges);

// Each way to multiply needs its CPU: one with AMX tiles that this process may use, or with AVX-512 VNNI.
bool HasTiles();
void MultiplyTiles(const uint8_t *bytes, const int8_t *tiled_weights, size_t rows, size_t inputs, size_t outputs,
                   int32_t *sums);
bool HasVectors();
void MultiplyVectors(const uint8_t *bytes, const int8_t *tiled_weights, size_t rows, size_t inputs, size_t outputs,
                     int32_t *sums);

// Attend takes queries, keys and values side by side, for sequences of one length.
void Attend(const Product &qkv, size_t length, size_t heads, float *out);

void Activate(const Product &x, uint8_t *bytes, Range *ranges);

void Normalise(const Product &x, const float *skip, const float *gain, const float *shift, float epsilon,
               float *out);

}  // namespace linkfleet
