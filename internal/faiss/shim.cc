#include "shim.h"

#include <faiss/IndexIVF.h>
#include <faiss/impl/io.h>
#include <faiss/index_factory.h>
#include <faiss/index_io.h>
#include <faiss/utils/distances.h>
#include <omp.h>

#include <cstdlib>
#include <cstring>

namespace {

faiss::Index *unwrap(const lf_index *index) { return reinterpret_cast<faiss::Index *>(const_cast<lf_index *>(index)); }

// guarded runs work on the calling thread alone, and turns an exception into text.
template <typename Work>
char *guarded(Work work) {
  omp_set_num_threads(1);  // The setting is per thread, and goroutines move.
  try {
    work();
    return nullptr;
  } catch (const std::exception &e) {
    return strdup(e.what());
  }
}

// FAISS scans the centroids once per query until a batch has 20. One matrix
// product is faster from the fourth query on.
const int blas_from = faiss::distance_compute_blas_threshold = 4;

}  // namespace

char *lf_new(int dim, const char *factory, lf_index **out) {
  return guarded([&] { *out = reinterpret_cast<lf_index *>(faiss::index_factory(dim, factory, faiss::METRIC_INNER_PRODUCT)); });
}

char *lf_read(const char *path, lf_index **out) {
  return guarded([&] { *out = reinterpret_cast<lf_index *>(faiss::read_index(path)); });
}

char *lf_write(const lf_index *index, uint8_t **data, size_t *size) {
  return guarded([&] {
    faiss::VectorIOWriter writer;
    faiss::write_index(unwrap(index), &writer);
    *size = writer.data.size();
    *data = static_cast<uint8_t *>(std::malloc(*size));
    if (*data == nullptr) throw std::bad_alloc();
    std::memcpy(*data, writer.data.data(), *size);
  });
}

char *lf_train(lf_index *index, int64_t n, const float *vectors) {
  return guarded([&] { unwrap(index)->train(n, vectors); });
}

char *lf_add(lf_index *index, int64_t n, const float *vectors) {
  return guarded([&] { unwrap(index)->add(n, vectors); });
}

char *lf_search(const lf_index *index, int64_t n, const float *queries, int64_t k, float *scores, int64_t *rows) {
  return guarded([&] { unwrap(index)->search(n, queries, k, scores, rows); });
}

void lf_set_probes(lf_index *index, size_t probes) {
  if (auto ivf = dynamic_cast<faiss::IndexIVF *>(unwrap(index))) ivf->nprobe = probes;
}

int lf_dim(const lf_index *index) { return unwrap(index)->d; }

int64_t lf_len(const lf_index *index) { return unwrap(index)->ntotal; }

void lf_free(lf_index *index) { delete unwrap(index); }
