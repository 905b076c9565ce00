#include <faiss/IndexFlat.h>
#include <faiss/IndexIVF.h>

#include <algorithm>
#include <limits>
#include <vector>

#include "../linalg/matrix.h"
#include "shim.hh"

namespace {

[[gnu::target("avx2")]] void lift(float *__restrict maxima, const float *values, size_t count) {
  for (size_t i = 0; i < count; i++) maxima[i] = values[i] > maxima[i] ? values[i] : maxima[i];
}

// PackedCentroids is stored as the flat index that it extends. That one calls
// BLAS, which copies all the centroids for each search and rounds by batch size.
class PackedCentroids : public faiss::IndexFlatIP {
 public:
  explicit PackedCentroids(const faiss::IndexFlat &flat) : IndexFlatIP(flat.d), packed_(lf_matrix_size(flat.ntotal, flat.d)) {
    add(flat.ntotal, flat.get_xb());
    lf_matrix_pack(get_xb(), nullptr, ntotal, d, packed_.data());
  }

  void search(faiss::idx_t n, const float *x, faiss::idx_t k, float *scores, faiss::idx_t *lists,
              const faiss::SearchParameters *) const override {
    constexpr faiss::idx_t kBatch = 48;
    std::vector<float> products(std::min(n, kBatch) * ntotal);
    std::vector<Hit> hits(ntotal + 1);
    std::fill(lists, lists + n * k, -1);
    for (faiss::idx_t i = 0; i < n; i++) {
      if (i % kBatch == 0) lf_matrix_apply(packed_.data(), ntotal, d, x + i * d, std::min(n - i, kBatch), d, false, products.data());
      const size_t found = select(&products[i % kBatch * ntotal], std::min(k, ntotal), hits);
      for (size_t j = 0; j < found; j++) scores[i * k + j] = hits[j].score, lists[i * k + j] = hits[j].list;
    }
  }

 private:
  struct Hit {
    float score;
    int32_t list;
  };

  // select puts the best k lists first in hits, in order, and says how many it found.
  size_t select(const float *products, size_t k, std::vector<Hit> &hits) const {
    // The k-th best of the maxima of some groups is a floor that few others reach.
    const size_t count = ntotal, groups = std::min(count, std::max<size_t>(2 * k, 128));
    std::vector<float> maxima(groups, std::numeric_limits<float>::lowest());
    for (size_t first = 0; first < count; first += groups) lift(maxima.data(), products + first, std::min(groups, count - first));
    std::vector<float> ordered = maxima;
    std::nth_element(ordered.begin(), ordered.end() - k, ordered.end());
    const float floor = ordered[groups - k];
    size_t found = 0;
    for (size_t g = 0; g < groups; g++) {
      for (size_t list = g; maxima[g] >= floor && list < count; list += groups) {
        hits[found] = {products[list], static_cast<int32_t>(list)};
        found += products[list] >= floor;
      }
    }
    std::sort(hits.begin(), hits.begin() + found, [](Hit a, Hit b) { return a.score > b.score || (a.score == b.score && a.list < b.list); });
    return std::min(found, k);
  }

  std::vector<float> packed_;
};

}  // namespace

void pack_centroids(faiss::Index *index) {
  auto *ivf = dynamic_cast<faiss::IndexIVF *>(index);
  auto *flat = ivf == nullptr ? nullptr : dynamic_cast<faiss::IndexFlatIP *>(ivf->quantizer);
  if (flat == nullptr || !ivf->is_trained) return;
  ivf->quantizer = new PackedCentroids(*flat);
  delete flat;
}
