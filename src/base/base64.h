/* Base64, as RFC 4648 defines it. */
#ifndef SN_BASE_BASE64_H
#define SN_BASE_BASE64_H

#include "base/buffer.h"

/* Appends `size` bytes in base64, with padding and without line breaks. */
void buffer_base64(buffer *out, const void *bytes, size_t size);

/* Appends the bytes that `size` characters of base64 stand for. Padding is optional. It returns
 * false if they are not base64, and may then have appended some. */
bool buffer_from_base64(buffer *out, const char *text, size_t size);

#endif
