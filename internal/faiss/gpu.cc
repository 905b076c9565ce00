//go:build cuda

#include <faiss/gpu/GpuIndexFlat.h>
#include <faiss/gpu/GpuIndexIVFScalarQuantizer.h>
#include <faiss/gpu/StandardGpuResources.h>

#include "shim.hh"

namespace {

// All indexes share one scratch area, a third of FAISS's default. Larger searches are tiled.
faiss::gpu::StandardGpuResources *resources() {
  static auto *shared = [] {
    auto *made = new faiss::gpu::StandardGpuResources;
    made->setTempMemory(512 << 20);
    return made;
  }();
  return shared;
}

faiss::Index *make(int dim, int lists, int64_t vectors) {
  if (lists == 0) {
    faiss::gpu::GpuIndexFlatConfig config;
    config.useFloat16 = true;
    return new faiss::gpu::GpuIndexFlatIP(resources(), dim, config);
  }
  auto *index = new faiss::gpu::GpuIndexIVFScalarQuantizer(resources(), dim, lists, faiss::ScalarQuantizer::QT_fp16,
                                                           faiss::METRIC_INNER_PRODUCT, /*encodeResidual=*/false);
  index->nprobe = 128;
  index->reserveMemory(vectors);
  return index;
}

}  // namespace

char *lf_new_on_gpu(int dim, int lists, int64_t vectors, lf_index **out) {
  return guarded([&] { *out = wrap(make(dim, lists, vectors)); });
}
