#include "normaliser_shim.h"

#include <sentencepiece_processor.h>

#include <algorithm>
#include <memory>

struct lf_normaliser {
  sentencepiece::SentencePieceProcessor processor;
};

lf_normaliser *lf_normaliser_new(const char *model, size_t size) {
  auto normaliser = std::make_unique<lf_normaliser>();
  if (!normaliser->processor.LoadFromSerializedProto({model, size}).ok()) return nullptr;
  return normaliser.release();
}

void lf_normaliser_free(lf_normaliser *normaliser) { delete normaliser; }

size_t lf_normalise(const lf_normaliser *normaliser, const char *text, size_t size, char *normalised,
                    size_t *origins, size_t capacity) {
  std::string result;
  std::vector<size_t> offsets;
  // This fails only for a model that did not load.
  normaliser->processor.Normalize({text, size}, &result, &offsets).IgnoreError();
  if (result.size() < capacity) {
    std::ranges::copy(result, normalised);
    std::ranges::copy(offsets, origins);
  }
  return result.size();
}
