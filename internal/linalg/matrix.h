// Products with a matrix that never changes, and so is laid out once for them.
// BLAS lays it out on every call, which for a few rows costs more than the product.
#pragma once

#include <stdbool.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

// lf_matrix_size is the number of floats that lf_matrix_pack fills.
size_t lf_matrix_size(size_t outputs, size_t inputs);

// lf_matrix_pack takes a row of weights for each output, and their biases or NULL. packed starts as zeros.
void lf_matrix_pack(const float *weights, const float *biases, size_t outputs, size_t inputs, float *packed);

// lf_matrix_apply sets each row of y from the inputs that start at the same row of x, whose rows lie step apart.
// Each sum is taken in the order of the inputs, so it depends on neither the other rows nor the CPU.
void lf_matrix_apply(const float *packed, size_t outputs, size_t inputs, const float *x, size_t rows, size_t step,
                     bool relu, float *y);

#ifdef __cplusplus
}
#endif
