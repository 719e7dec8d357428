#include "value/buffer.h"
#include <stdio.h>
#include <string.h>

/* Makes room for `size` more bytes and a NUL. */
static bool make_room(buffer *b, size_t size) {
    if (!b->exhausted && !mem_reserve((void *)&b->bytes, &b->capacity, b->size + size, 1))
        b->exhausted = true;
    return !b->exhausted;
}

void buffer_add(buffer *b, const void *bytes, size_t size) {
    if (!make_room(b, size))
        return;
    if (size)
        memcpy(b->bytes + b->size, bytes, size);
    b->size += size;
    b->bytes[b->size] = '\0';
}

void buffer_string(buffer *b, const char *string) { buffer_add(b, string, strlen(string)); }
void buffer_char(buffer *b, char c) { buffer_add(b, &c, 1); }

void buffer_vprintf(buffer *b, const char *format, va_list args) {
    char small[256];
    va_list again;
    va_copy(again, args);
    int size = vsnprintf(small, sizeof small, format, args);
    if (size < 0)
        b->exhausted = true;
    else if ((size_t)size < sizeof small)
        buffer_add(b, small, (size_t)size);
    else if (make_room(b, (size_t)size))
        b->size += (size_t)vsnprintf(b->bytes + b->size, (size_t)size + 1, format, again);
    va_end(again);
}

void buffer_printf(buffer *b, const char *format, ...) {
    va_list args;
    va_start(args, format);
    buffer_vprintf(b, format, args);
    va_end(args);
}

sn_value *buffer_finish(buffer *b) {
    sn_value *text = b->exhausted ? out_of_memory() : text_trusted(b->bytes, b->size);
    buffer_free(b);
    return text;
}

void buffer_free(buffer *b) {
    mem_free(b->bytes);
    *b = (buffer){0};
}
