/* The names of columns. */
#include "dataset/columns.h"
#include "dataset/cell.h"
#include "value/value.h"

/* ---- Finding a name ---- */

/* Returns the next byte of a name that counts in a loose comparison, in lower case, and moves the
 * cursor past it. At the name's end it returns NUL. */
static int next_significant_byte(const char **cursor) {
    const char *at = after_spaces(*cursor);
    while (*at == '_' || *at == '-')
        at = after_spaces(at + 1);
    *cursor = at + 1;

    /* tolower would depend on the locale. */
    int byte = (unsigned char)*at;
    if (byte >= 'A' && byte <= 'Z')
        return byte - 'A' + 'a';
    return byte;
}

static bool match_loosely(const char *first, const char *second) {
    for (;;) {
        int first_byte = next_significant_byte(&first);
        int second_byte = next_significant_byte(&second);
        if (first_byte != second_byte)
            return false;
        if (first_byte == '\0')
            return true;
    }
}

size_t column_index(const sn_value *names, const sn_value *name) {
    for (size_t i = 0; i < names->length; i++) {
        if (sn_equal(names->items[i], name))
            return i;
    }
    if (name->kind != SN_TEXT)
        return names->length;

    for (size_t i = 0; i < names->length; i++) {
        if (match_loosely(sn_as_text(names->items[i]), name->bytes))
            return i;
    }
    return names->length;
}

sn_value *cell_named(const sn_value *record, const sn_value *name) {
    return sn_item(record, column_index(sn_keys(record), name));
}

/* ---- Sets of names ---- */

/* A table's items are pointers, so a suffix is stored as one. No suffix is 0, which is NULL. */
static const uintptr_t first_suffix = 1;

sn_value *name_set_add(name_set *set, sn_value *name, bool *is_new) {
    void **last_suffix = table_slot(&set->last_suffixes, name);
    if (last_suffix == NULL)
        return out_of_memory();
    *is_new = *last_suffix == NULL;
    if (*is_new)
        *last_suffix = (void *)first_suffix;
    return NULL;
}

/* Returns `name`, which is in use, with the next suffix. It fails only for memory. */
static sn_value *with_next_suffix(name_set *set, sn_value *name) {
    void **last_suffix = table_slot(&set->last_suffixes, name);
    if (last_suffix == NULL)
        return out_of_memory();
    uintptr_t suffix = (uintptr_t)*last_suffix + 1;
    *last_suffix = (void *)suffix;

    buffer text = {0};
    buffer_printf(&text, "%s_%zu", sn_as_text(name), (size_t)suffix);
    return buffer_finish(&text);
}

sn_value *name_set_add_unused(name_set *set, sn_value *name) {
    sn_value *candidate = retain(name);
    while (!failed(candidate)) {
        bool is_new = false;
        sn_value *failure = name_set_add(set, candidate, &is_new);
        if (is_new)
            return candidate;

        release(candidate);
        if (failure != NULL)
            return failure;
        candidate = with_next_suffix(set, name);
    }
    return candidate;
}

void name_set_free(name_set *set) { table_free(&set->last_suffixes, NULL); }
