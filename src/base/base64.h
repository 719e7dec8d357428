/* Base64, as RFC 4648 defines it. */
#ifndef SN_BASE_BASE64_H
#define SN_BASE_BASE64_H

#include "base/buffer.h"

/* The 64 digits in the order of their values, as a C string. */
extern const char base64_digits[];

/* Appends `size` bytes in base64, with padding and without line breaks. */
void buffer_base64(buffer *out, const void *bytes, size_t size);

#endif
