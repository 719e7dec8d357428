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

static size_t exact_index(const sn_value *names, const sn_value *name) {
    for (size_t i = 0; i < names->length; i++) {
        if (sn_equal(names->items[i], name))
            return i;
    }
    return names->length;
}

size_t column_index(const sn_value *names, const sn_value *name) {
    size_t index = exact_index(names, name);
    if (index < names->length || name->kind != SN_TEXT)
        return index;

    for (size_t i = 0; i < names->length; i++) {
        if (match_loosely(sn_as_text(names->items[i]), name->bytes))
            return i;
    }
    return names->length;
}

sn_value *cell_named(const sn_value *record, const sn_value *name) {
    return sn_item(record, column_index(sn_keys(record), name));
}

/* ---- Finding many names ---- */

/* So many searches cost less than making the tables. */
enum { SEARCHES_WITHOUT_TABLES = 32 };

/* Returns the bytes of a name that count in a loose comparison. It fails only for memory. */
static sn_value *loose_form(const sn_value *name) {
    buffer form = {0};
    const char *cursor = sn_as_text(name);
    for (int byte = next_significant_byte(&cursor); byte != '\0';
         byte = next_significant_byte(&cursor))
        buffer_char(&form, (char)byte);
    return buffer_finish(&form);
}

/* Notes where `key` is, unless it has come before. Returns false when memory runs out. */
static bool note_place(table *places, sn_value *key, sn_value **place) {
    if (failed(key))
        return false;
    void **slot = table_slot(places, key);
    if (slot == NULL)
        return false;
    if (*slot == NULL)
        *slot = (void *)place;
    return true;
}

static bool make_tables(column_finder *finder) {
    for (size_t i = 0; i < finder->names->length; i++) {
        sn_value **place = &finder->names->items[i];
        sn_value *form = loose_form(*place);
        bool noted =
            note_place(&finder->exact, *place, place) && note_place(&finder->loose, form, place);
        release(form);
        if (!noted)
            return false;
    }
    return true;
}

/* Counts a search, and returns whether it can use the tables. */
static bool start_search(column_finder *finder) {
    finder->searches++;
    if (finder->searches == SEARCHES_WITHOUT_TABLES)
        finder->has_tables = make_tables(finder);
    return finder->has_tables;
}

static size_t index_in(const column_finder *finder, const table *places, const sn_value *key) {
    sn_value **place = (sn_value **)table_get(places, key);
    if (place == NULL)
        return finder->names->length;
    return (size_t)(place - finder->names->items);
}

size_t finder_index(column_finder *finder, const sn_value *name) {
    if (!start_search(finder))
        return column_index(finder->names, name);
    size_t index = index_in(finder, &finder->exact, name);
    if (index < finder->names->length || name->kind != SN_TEXT)
        return index;

    sn_value *form = loose_form(name);
    if (failed(form))
        return column_index(finder->names, name);
    index = index_in(finder, &finder->loose, form);
    release(form);
    return index;
}

size_t finder_exact_index(column_finder *finder, const sn_value *name, size_t likely_index) {
    const sn_value *names = finder->names;
    if (likely_index < names->length && sn_equal(names->items[likely_index], name))
        return likely_index;
    if (!start_search(finder))
        return exact_index(names, name);
    return index_in(finder, &finder->exact, name);
}

void finder_free(column_finder *finder) {
    table_free(&finder->exact, NULL);
    table_free(&finder->loose, NULL);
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
