#include "sentencepiece_shim.h"

#include <sentencepiece_processor.h>

#include <memory>

struct lf_spm {
  sentencepiece::SentencePieceProcessor processor;
};

lf_spm *lf_spm_load(const char *model, size_t size) {
  auto spm = std::make_unique<lf_spm>();
  if (!spm->processor.LoadFromSerializedProto({model, size}).ok()) return nullptr;
  return spm.release();
}

void lf_spm_free(lf_spm *spm) { delete spm; }

size_t lf_spm_encode(const lf_spm *spm, const char *text, size_t size,
                     lf_spm_piece *pieces, size_t capacity) {
  // Encoding fails only for a model that did not load.
  const auto encoded = spm->processor.EncodeAsImmutableProto({text, size});
  for (size_t i = 0; i < encoded.pieces_size() && i < capacity; i++) {
    const auto piece = encoded.pieces(i);
    pieces[i] = {piece.id(), piece.begin(), piece.end(), piece.piece().starts_with("▁")};
  }
  return encoded.pieces_size();
}
