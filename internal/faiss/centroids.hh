#pragma once

#include <faiss/Index.h>

#include <vector>

// Centroids finds the nearest of a set of vectors by comparing with them all. FAISS's
// flat index calls BLAS, which copies the set for each search and rounds by batch size.
class Centroids {
 public:
  Centroids() = default;
  Centroids(const float *vectors, size_t count, size_t dim);

  // search gives the k best for each of n vectors, in order, with ties by number. Where there are fewer, the rest are -1.
  void search(size_t n, const float *x, size_t k, float *scores, faiss::idx_t *numbers) const;

 private:
  size_t count_ = 0, dim_ = 0;
  std::vector<float> packed_;
};
