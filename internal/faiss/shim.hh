// What the shim's files share.
#pragma once

#include <faiss/Index.h>
#include <omp.h>

#include <cstring>
#include <exception>

#include "shim.h"

inline faiss::Index *unwrap(const lf_index *index) {
  return reinterpret_cast<faiss::Index *>(const_cast<lf_index *>(index));
}

inline lf_index *wrap(faiss::Index *index) { return reinterpret_cast<lf_index *>(index); }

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

// Quickens the choice of lists in an IVF index, and makes it independent of the batch and the CPU.
void replace_quantizer(faiss::Index *index);

// Does what the index's own search does, if it is of the kind that shards store, and otherwise returns false.
bool search_lists(const faiss::Index *index, int64_t n, const float *queries, int64_t k, float *scores, int64_t *rows);
