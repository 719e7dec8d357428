/* A string of bytes that grows.
 *
 * A buffer starts zeroed. Adding to it never fails on the spot: when memory runs out, the buffer
 * sets `exhausted` and ignores all that follows, so a writer checks once, at its end. */
#ifndef SN_BASE_BUFFER_H
#define SN_BASE_BUFFER_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

typedef struct {
    char *bytes; /* NULL until something is added. From then on a NUL follows the last byte. */
    size_t size;
    size_t capacity;
    bool exhausted; /* Memory ran out, so the bytes are incomplete. */
} buffer;

/* Appends `size` bytes, which may include NULs. */
void buffer_add(buffer *out, const void *bytes, size_t size);

/* Appends a C string, without its NUL. */
void buffer_string(buffer *out, const char *string);

/* Appends one byte. */
void buffer_char(buffer *out, char byte);

/* Appends what printf would print. */
void buffer_printf(buffer *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Appends what vprintf would print. */
void buffer_vprintf(buffer *out, const char *format, va_list args)
    __attribute__((format(printf, 2, 0)));

/* Returns the bytes as a C string, which is "" for a buffer that has none. The string is borrowed
 * until the buffer changes. */
const char *buffer_contents(const buffer *source);

/* Empties a buffer, and keeps its room. One that is exhausted stays so. */
void buffer_clear(buffer *out);

/* Frees the bytes and zeroes the buffer, which may then be used again. */
void buffer_free(buffer *out);

#endif
