// A C face for the part of FAISS that Linkfleet uses. Each call returns NULL,
// or an error text that the caller frees. FAISS's own C API keeps its last
// error per thread, which goroutines cannot read reliably.
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lf_index lf_index;

char *lf_new(int dim, const char *factory, lf_index **out);
char *lf_new_on_gpu(int dim, int lists, int64_t vectors, lf_index **out);  // Only with CUDA.
char *lf_read(const char *path, lf_index **out);
char *lf_write(const lf_index *index, uint8_t **data, size_t *size);
char *lf_train(lf_index *index, int64_t n, const float *vectors);
char *lf_add(lf_index *index, int64_t n, const float *vectors);
char *lf_search(const lf_index *index, int64_t n, const float *queries, int64_t k, float *scores, int64_t *rows);
size_t lf_code_size(const lf_index *index);
char *lf_encode(const lf_index *index, int64_t n, const float *vectors, uint8_t *codes);
char *lf_add_codes(lf_index *index, int64_t n, const uint8_t *codes);
char *lf_codes(const lf_index *index, uint8_t *codes);  // codes starts as zeros.
void lf_set_probes(lf_index *index, size_t probes);
int lf_dim(const lf_index *index);
int64_t lf_len(const lf_index *index);
void lf_free(lf_index *index);

#ifdef __cplusplus
}
#endif
