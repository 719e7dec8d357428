/* Appending to a buffer. */
#include "base/buffer.h"
#include "base/memory.h"
#include "base/sizes.h"
#include <stdio.h>
#include <string.h>

/* Most buffers grow by small pieces at first, and this spares them their first moves. */
enum { SMALLEST_ROOM = 64 };

static bool grow(buffer *out, size_t size) {
    size_t last_index = max_size(out->size + size, SMALLEST_ROOM - 1);
    out->exhausted = !mem_reserve((void *)&out->bytes, &out->capacity, last_index, 1);
    return !out->exhausted;
}

/* Makes room for `size` more bytes and a NUL. Returns false if the buffer is exhausted. */
static inline bool make_room(buffer *out, size_t size) {
    if (out->exhausted)
        return false;
    return out->size + size < out->capacity || grow(out, size);
}

void buffer_add(buffer *out, const void *bytes, size_t size) {
    if (!make_room(out, size))
        return;
    if (size > 0)
        memcpy(out->bytes + out->size, bytes, size);
    out->size += size;
    out->bytes[out->size] = '\0';
}

void buffer_string(buffer *out, const char *string) { buffer_add(out, string, strlen(string)); }

/* Readers call this for each byte of a file, so it does without memcpy. */
void buffer_char(buffer *out, char byte) {
    if (!make_room(out, 1))
        return;
    out->bytes[out->size] = byte;
    out->size++;
    out->bytes[out->size] = '\0';
}

void buffer_vprintf(buffer *out, const char *format, va_list args) {
    va_list args_again;
    va_copy(args_again, args);

    /* Most output fits here, and is then formatted only once. */
    char first_try[256];
    int length = vsnprintf(first_try, sizeof first_try, format, args);
    size_t size = (size_t)length;
    if (length < 0) {
        out->exhausted = true;
    } else if (size < sizeof first_try) {
        buffer_add(out, first_try, size);
    } else if (make_room(out, size)) {
        vsnprintf(out->bytes + out->size, size + 1, format, args_again);
        out->size += size;
    }

    va_end(args_again);
}

void buffer_printf(buffer *out, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(out, format, args);
    va_end(args);
}

const char *buffer_contents(const buffer *source) {
    if (source->bytes == NULL)
        return "";
    return source->bytes;
}

void buffer_clear(buffer *out) {
    out->size = 0;
    if (out->bytes != NULL)
        out->bytes[0] = '\0';
}

void buffer_free(buffer *out) {
    mem_free(out->bytes);
    *out = (buffer){0};
}
