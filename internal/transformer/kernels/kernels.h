// What Go calls.
#pragma once

#include <stdbool.h>

#define LF_LIBRARY "libonnxruntime.so.1"
#define LF_DOMAIN "dev.linkfleet"

#ifdef __cplusplus
extern "C" {
#endif

// Takes an OrtSessionOptions. Returns NULL, or an error text that the caller frees.
char *lf_kernels_register(void *options);
bool lf_can_multiply(void);

#ifdef __cplusplus
}
#endif
