// A C face for SentencePiece, whose own API is C++.
#pragma once

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lf_spm lf_spm;

typedef struct {
  uint32_t id, begin, end;
  uint32_t starts_word;
} lf_spm_piece;

// Returns NULL if the bytes are not a SentencePiece model.
lf_spm *lf_spm_load(const char *model, size_t size);
void lf_spm_free(lf_spm *spm);

// Returns the number of pieces, of which it stores at most capacity.
size_t lf_spm_encode(const lf_spm *spm, const char *text, size_t size,
                     lf_spm_piece *pieces, size_t capacity);

#ifdef __cplusplus
}
#endif
