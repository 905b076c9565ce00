#include "shim.hh"

#include <faiss/IndexIVF.h>
#include <faiss/impl/io.h>
#include <faiss/index_factory.h>
#include <faiss/index_io.h>

#include <cstdlib>

char *lf_new(int dim, const char *factory, lf_index **out) {
  return guarded([&] {
    *out = wrap(faiss::index_factory(dim, factory, faiss::METRIC_INNER_PRODUCT));
    replace_quantizer(unwrap(*out));
  });
}

char *lf_read(const char *path, lf_index **out) {
  return guarded([&] {
    *out = wrap(faiss::read_index(path));
    replace_quantizer(unwrap(*out));
  });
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
  return guarded([&] {
    if (!search_lists(unwrap(index), n, queries, k, scores, rows)) unwrap(index)->search(n, queries, k, scores, rows);
  });
}

void lf_set_probes(lf_index *index, size_t probes) {
  if (auto ivf = dynamic_cast<faiss::IndexIVF *>(unwrap(index))) ivf->nprobe = probes;
}

int lf_dim(const lf_index *index) { return unwrap(index)->d; }

int64_t lf_len(const lf_index *index) { return unwrap(index)->ntotal; }

void lf_free(lf_index *index) { delete unwrap(index); }
