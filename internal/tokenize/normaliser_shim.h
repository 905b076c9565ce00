// A C face for SentencePiece's text normalisation, whose own API is C++.
#pragma once

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lf_normaliser lf_normaliser;

// Returns NULL if the bytes are not a SentencePiece model.
lf_normaliser *lf_normaliser_new(const char *model, size_t size);
void lf_normaliser_free(lf_normaliser *normaliser);

// Returns the size of the normalised text. If that is below capacity, it stores
// the text, and the offset that each byte and the end had in the original.
size_t lf_normalise(const lf_normaliser *normaliser, const char *text, size_t size, char *normalised,
                    size_t *origins, size_t capacity);

#ifdef __cplusplus
}
#endif
