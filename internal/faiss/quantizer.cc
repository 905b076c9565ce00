// Chooses the lists of an IVF index, both for the vectors that go into it and for queries.
#include <faiss/Clustering.h>
#include <faiss/IndexFlat.h>
#include <faiss/IndexIVF.h>

#include <algorithm>
#include <limits>
#include <map>
#include <mutex>
#include <optional>
#include <vector>

#include "centroids.hh"
#include "shim.hh"

namespace {

using faiss::idx_t;

// FlatQuantizer is stored as the flat index that it extends.
class FlatQuantizer : public faiss::IndexFlatIP {
 public:
  using IndexFlatIP::IndexFlatIP;

  void add(idx_t n, const float *x) override {
    IndexFlatIP::add(n, x);
    all_ = Centroids(get_xb(), ntotal, d);
  }

  void search(idx_t n, const float *x, idx_t k, float *scores, idx_t *lists, const faiss::SearchParameters *) const override {
    all_.search(n, x, k, scores, lists);
  }

 private:
  Centroids all_;
};

// Up to so many centroids, a vector is compared with them all.
constexpr size_t kFewLists = 2048;
// With 8,192 lists of real names, these take as long as kFewLists do, and cost searches 0.4 points of recall at 10.
constexpr size_t kGroupSize = 64, kVisited = 12;

// Groups finds a near centroid, and usually the nearest, by looking only in the nearest few clusters of them.
class Groups {
 public:
  Groups(const float *centroids, size_t count, size_t dim) : dim_(dim) {
    faiss::Clustering clustering(dim, count / kGroupSize);
    clustering.spherical = true, clustering.niter = 10;
    FlatQuantizer centres(dim);
    clustering.train(count, centroids, centres);
    std::vector<idx_t> nearest(count), used;
    centres.assign(count, centroids, nearest.data());
    std::map<idx_t, std::vector<idx_t>> members;  // No group is empty, so each vector finds a list.
    for (size_t list = 0; list < count; list++) members[nearest[list]].push_back(list);
    for (const auto &[centre, lists] : members) {
      used.push_back(centre);
      groups_.push_back({lists, Centroids(gather(centroids, lists).data(), lists.size(), dim)});
    }
    centres_ = Centroids(gather(centres.get_xb(), used).data(), used.size(), dim);
  }

  void assign(size_t n, const float *x, float *scores, idx_t *lists) const {
    std::vector<float> products(n * kVisited);
    std::vector<idx_t> found(n * kVisited);
    centres_.search(n, x, kVisited, products.data(), found.data());
    std::vector<std::vector<idx_t>> visitors(groups_.size());
    for (size_t i = 0; i < found.size(); i++) {
      if (found[i] >= 0) visitors[found[i]].push_back(i / kVisited);
    }
    std::fill(lists, lists + n, -1);
    std::fill(scores, scores + n, std::numeric_limits<float>::lowest());
    for (size_t g = 0; g < groups_.size(); g++) {
      groups_[g].centroids.search(visitors[g].size(), gather(x, visitors[g]).data(), 1, products.data(), found.data());
      for (size_t v = 0; const idx_t i : visitors[g]) {
        if (products[v] > scores[i]) scores[i] = products[v], lists[i] = groups_[g].lists[found[v]];
        v++;
      }
    }
  }

 private:
  struct Group {
    std::vector<idx_t> lists;
    Centroids centroids;
  };

  std::vector<float> gather(const float *vectors, const std::vector<idx_t> &rows) const {
    std::vector<float> gathered;
    gathered.reserve(rows.size() * dim_);
    for (const idx_t row : rows) gathered.insert(gathered.end(), vectors + row * dim_, vectors + (row + 1) * dim_);
    return gathered;
  }

  size_t dim_;
  std::vector<Group> groups_;
  Centroids centres_;
};

// Quantizer keeps the cost of placing a vector from growing with the number of lists, and so a
// build's from growing faster than the KB. FAISS places vectors, and trains, by asking for one list.
class Quantizer : public FlatQuantizer {
 public:
  using FlatQuantizer::FlatQuantizer;

  void add(idx_t n, const float *x) override {
    FlatQuantizer::add(n, x);
    groups_.reset();
  }

  void search(idx_t n, const float *x, idx_t k, float *scores, idx_t *lists, const faiss::SearchParameters *) const override {
    if (k > 1 || static_cast<size_t>(ntotal) <= kFewLists) return FlatQuantizer::search(n, x, k, scores, lists, nullptr);
    constexpr idx_t kBatch = 1024;
    for (idx_t i = 0; i < n; i += kBatch) groups().assign(std::min(kBatch, n - i), x + i * d, scores + i, lists + i);
  }

 private:
  // groups are made on first use, as a shard that only serves places no vector.
  const Groups &groups() const {
    const std::lock_guard lock(grouping_);
    if (!groups_) groups_.emplace(get_xb(), ntotal, d);
    return *groups_;
  }

  mutable std::mutex grouping_;
  mutable std::optional<Groups> groups_;
};

}  // namespace

void replace_quantizer(faiss::Index *index) {
  auto *ivf = dynamic_cast<faiss::IndexIVF *>(index);
  auto *flat = ivf == nullptr ? nullptr : dynamic_cast<faiss::IndexFlat *>(ivf->quantizer);
  if (flat == nullptr) return;
  ivf->quantizer = new Quantizer(flat->d);
  ivf->quantizer->add(flat->ntotal, flat->get_xb());
  delete flat;
}
