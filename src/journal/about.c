/* Describing a row by the start of its input. */
#include "journal/about.h"
#include "base/hash.h"
#include "base/unicode.h"
#include "value/repr.h"
#include <string.h>

enum { MAX_ABOUT_BYTES = 200 };

/* Returns the start of some UTF-8, up to a NUL and in whole characters, or NULL for want of memory.
 */
static sn_value *excerpt_of(const char *utf8, size_t size) {
    size = strnlen(utf8, min_size(size, MAX_ABOUT_BYTES));
    sn_value *excerpt = text_trusted(utf8, utf8_valid_prefix(utf8, size));
    if (failed(excerpt))
        return NULL;
    return excerpt;
}

sn_value *describe_input(const sn_value *row) {
    if (row == NULL)
        return NULL;
    if (row->kind == SN_TUPLE && row->length == 1)
        row = row->items[0];
    if (row->kind == SN_TEXT)
        return excerpt_of(row->bytes, row->length);

    repr writer = {.limit = MAX_ABOUT_BYTES, .plain_nodes = true};
    repr_value(&writer, row);
    sn_value *excerpt = excerpt_of(buffer_contents(&writer.out), writer.out.size);
    buffer_free(&writer.out);
    return excerpt;
}

uint64_t hash_about(const char *about) {
    if (about == NULL || about[0] == '\0')
        return 0;
    return hash_bytes(0, about, strlen(about));
}
