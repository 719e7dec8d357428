/* Growing text. A buffer starts zeroed, and remembers running out of memory until it is finished.
 */
#ifndef SN_VALUE_BUFFER_H
#define SN_VALUE_BUFFER_H

#include "value/value.h"
#include <stdarg.h>

typedef struct {
    char *bytes; /* NULL while empty; else a NUL follows the last byte */
    size_t size, capacity;
    bool exhausted;
} buffer;

void buffer_add(buffer *b, const void *bytes, size_t size);
void buffer_string(buffer *b, const char *string);
void buffer_char(buffer *b, char c);
void buffer_printf(buffer *b, const char *format, ...) __attribute__((format(printf, 2, 3)));
void buffer_vprintf(buffer *b, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));
sn_value *buffer_finish(buffer *b); /* its bytes, known to be UTF-8, as text; frees them */
void buffer_free(buffer *b);

#endif
