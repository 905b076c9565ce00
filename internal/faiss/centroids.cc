#include "centroids.hh"

#include <algorithm>
#include <bit>
#include <functional>
#include <limits>

#include "../linalg/matrix.h"

namespace {

// rank is an integer in the same order as the scores. Compilers vectorise the maximum of integers, but not of floats.
int32_t rank(float score) {
  const int32_t bits = std::bit_cast<int32_t>(score);
  return bits ^ (bits >> 31 & INT32_MAX);
}

// highest is the place of the first maximum.
[[gnu::target("avx2")]] int32_t highest(const float *scores, int32_t count) {
  int32_t top = INT32_MIN, place = count;
  for (int32_t i = 0; i < count; i++) top = std::max(top, rank(scores[i]));
  for (int32_t i = 0; i < count; i++) place = std::min(place, i + (rank(scores[i]) != top) * count);
  return place;
}

// Selection picks the best k of a row of scores. It deals them into hands:
// the k-th best of the hands' maxima is a floor that few others reach.
class Selection {
 public:
  Selection(size_t count, size_t k) : count_(count), k_(std::min(k, count)), maxima_(std::min(count, std::max<size_t>(4 * k, 128))) {}

  [[gnu::target("avx2")]] void pick(const float *scores, faiss::idx_t *numbers) {
    if (k_ == 1) {
      *numbers = highest(scores, count_);
      return;
    }
    const size_t hands = maxima_.size();
    int32_t *maxima = maxima_.data();
    std::fill_n(maxima, hands, INT32_MIN);
    for (size_t first = 0; first < count_; first += hands) {
      for (size_t i = 0, dealt = std::min(hands, count_ - first); i < dealt; i++) maxima[i] = std::max(maxima[i], rank(scores[first + i]));
    }
    const int32_t floor = find_floor();
    hits_.clear();
    for (size_t hand = 0; hand < hands; hand++) {
      for (size_t number = hand; maxima[hand] >= floor && number < count_; number += hands) {
        if (rank(scores[number]) >= floor) hits_.push_back(int64_t{rank(scores[number])} << 32 | (UINT32_MAX - number));
      }
    }
    std::sort(hits_.begin(), hits_.end(), std::greater());
    for (size_t i = 0; i < k_; i++) numbers[i] = UINT32_MAX - static_cast<uint32_t>(hits_[i]);
  }

 private:
  // find_floor bisects, as counting has no branch to mispredict. The last bits would shut out few more.
  [[gnu::target("avx2")]] int32_t find_floor() const {
    int32_t floor = INT32_MIN;
    for (int64_t step = int64_t{1} << 31; step >= 1 << 12; step /= 2) {
      const int32_t higher = floor + step;
      uint32_t reach = 0;
      for (const int32_t maximum : maxima_) reach += maximum >= higher;
      floor = reach >= k_ ? higher : floor;
    }
    return floor;
  }

  size_t count_, k_;
  std::vector<int32_t> maxima_;
  // A hit is a rank, and below it a number, inverted so that the first wins a tie.
  std::vector<int64_t> hits_;
};

}  // namespace

Centroids::Centroids(const float *vectors, size_t count, size_t dim) : count_(count), dim_(dim), packed_(lf_matrix_size(count, dim)) {
  lf_matrix_pack(vectors, nullptr, count, dim, packed_.data());
}

void Centroids::search(size_t n, const float *x, size_t k, float *scores, faiss::idx_t *numbers) const {
  constexpr size_t kBatch = 48;
  std::fill_n(numbers, n * k, -1);
  std::fill_n(scores, n * k, std::numeric_limits<float>::lowest());
  std::vector<float> products(std::min(n, kBatch) * count_);
  Selection selection(count_, k);
  for (size_t i = 0; i < n; i++) {
    if (i % kBatch == 0) lf_matrix_apply(packed_.data(), count_, dim_, x + i * dim_, std::min(n - i, kBatch), dim_, false, products.data());
    const float *own = &products[i % kBatch * count_];
    selection.pick(own, numbers + i * k);
    for (size_t j = 0; j < std::min(k, count_); j++) scores[i * k + j] = own[numbers[i * k + j]];
  }
}
