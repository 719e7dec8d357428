/* Reading values and types, as value/repr.c writes them. */
#include "ir/text/scan.h"
#include <string.h>

/* Containers and programs together. It bounds the stack; each has a lower limit of its own. */
enum { MAX_BRACKETS = SN_MAX_DEPTH + 5 * SN_MAX_NESTING };

static sn_value *too_deep(scanner *s) {
    return scan_fail(s, s->at, "values may be nested at most %d deep", SN_MAX_DEPTH);
}

static bool opens_container(char c) { return c == '(' || c == '[' || c == '{'; }

sn_value *scan_add_key(scanner *s, const char *place, sn_value *keys, table *seen, sn_value *key) {
    void **slot = failed(key) ? NULL : table_slot(seen, key);
    if (!slot)
        key = failed(key) ? key : releasing(key, out_of_memory());
    else if (*slot)
        key = releasing(key, scan_fail(s, place, "%s is given twice", SHOW(key)));
    else
        *slot = key;
    return scan_checked(s, place, list_append(keys, key));
}

static sn_value *read_container(scanner *s, leaf_reader leaf) {
    const char *open = s->at, *close = *open == '(' ? ")" : *open == '[' ? "]" : "}";
    scan_accept(s, (char[]){*open, '\0'});
    sn_value *keys = empty_list(), *items = empty_list();
    table seen = {0};
    for (size_t i = 0; scan_more(s, close, i); i++) {
        if (*open == '{') {
            const char *place = s->at;
            keys = scan_add_key(s, place, keys, &seen, scan_value(s, NULL));
            scan_require(s, ":");
        }
        items = scan_checked(s, open, list_append(items, scan_value(s, leaf)));
    }
    table_free(&seen, NULL);
    items = scan_checked(s, open, items);
    if (*open == '{')
        items = record_of(keys, items);
    else if (*open == '(' && !failed(items))
        items = releasing(items, sn_tuple(items->items, items->length));
    return scan_checked(s, open, items);
}

/* ---- Types ---- */

static sn_type *made(scanner *s, const char *place, sn_type_tag tag, sn_value *detail) {
    return scan_checked(s, place, releasing(detail, sn_type_new(tag, detail)));
}

/* The dimensions of an array touch its cell's name, unlike a list on the next line. */
static sn_type *read_scalar_or_array(scanner *s, sn_type *cell, const char *place) {
    if (place[strlen(type_names[cell->detail])] != '[')
        return cell;
    sn_value *dims = read_container(s, NULL), *detail = list_append(empty_list(), cell);
    for (size_t i = 0; i < sn_length(dims); i++)
        detail = list_append(detail, retain(dims->items[i]));
    if (!failed(detail))
        detail = releasing(detail, sn_tuple(detail->items, detail->length));
    return releasing(dims, made(s, place, SN_TYPE_ARRAY, detail));
}

/* NULL unless the next token can only start a type. */
static sn_type *read_named_type(scanner *s) {
    const char *place = s->at;
    for (sn_type_tag tag = SN_TYPE_ANY; tag <= SN_TYPE_BYTES; tag++)
        if (scan_accept(s, type_names[tag]))
            return read_scalar_or_array(s, &scalar_types[tag], place);
    if (scan_accept(s, "~"))
        return made(s, place, SN_TYPE_FEEDBACK, scan_type(s));
    if (scan_accept(s, "host"))
        return made(s, place, SN_TYPE_HOST, sn_build("(on)", scan_text(s)));
    if (!scan_accept(s, "list") && !scan_accept(s, "optional"))
        return NULL;
    scan_require(s, "[");
    sn_type *inner = scan_type(s);
    scan_require(s, "]");
    return made(s, place, *place == 'l' ? SN_TYPE_LIST : SN_TYPE_OPTIONAL, inner);
}

sn_type *scan_type(scanner *s) {
    const char *place = s->at;
    sn_type *type = ++s->depth > MAX_BRACKETS ? too_deep(s) : read_named_type(s);
    if (!type && opens_container(*place))
        type = made(s, place, SN_TYPE_TREE, read_container(s, scan_type));
    else if (!type && scan_accept(s, "none"))
        type = made(s, place, SN_TYPE_TREE, sn_none());
    s->depth--;
    return type ? type : scan_expected(s, "a type, such as text, int, float, bool or list[text]");
}

/* ---- Values ---- */

static sn_value *read_array(scanner *s, const char *place) {
    sn_type *type = scan_type(s), *cell = type_cell(type);
    size_t wanted = 1, count = 0;
    for (size_t axis = 0; axis < type_rank(type); axis++)
        wanted *= type_dim(type, axis);
    buffer cells = {0};
    for (; scan_more(s, ")", 1); count++) {
        const char *at = s->at;
        sn_value *given = scan_value(s, NULL), *number = type_admit(cell, given);
        if (failed(number) || is_zero(number))
            release(scan_fail(s, at, "expected %s, got %s", SHOW(cell), SHOW(given)));
        buffer_add(&cells, &number->integer, sizeof(sn_cell));
        release(releasing(given, number));
    }
    sn_value *array = cells.exhausted   ? out_of_memory()
                      : count == wanted ? sn_array(type, (sn_cell *)(void *)cells.bytes)
                                        : scan_fail(s, place, "%s has %zu cells, not %zu",
                                                    SHOW(type), wanted, count);
    buffer_free(&cells);
    return releasing(type, array);
}

static sn_value *read_bytes(scanner *s) {
    sn_value *media_type = scan_text(s);
    scan_require(s, ",");
    sn_value *bytes = releasing(media_type, scan_base64(s, media_type));
    scan_require(s, ")");
    return bytes;
}

static sn_value *read_zero(scanner *s) {
    sn_type *type = scan_type(s);
    scan_require(s, ")");
    return releasing(type, sn_zero(type));
}

static sn_value *read_literal(scanner *s, leaf_reader leaf) {
    const char *place = s->at;
    if (opens_container(*place))
        return read_container(s, leaf);
    if (*place == '"')
        return scan_text(s);
    if (scan_accept(s, "none"))
        return sn_none();
    if (scan_accept(s, "true") || scan_accept(s, "false"))
        return sn_bool(*place == 't');
    if (is_digit(*place) || *place == '-' || !strncmp(place, "inf", 3) || !strncmp(place, "nan", 3))
        return scan_number(s);
    if (scan_accept(s, "array") && scan_require(s, "("))
        return read_array(s, place);
    if (scan_accept(s, "base64") && scan_require(s, "("))
        return read_bytes(s);
    if (scan_accept(s, "zero") && scan_require(s, "("))
        return read_zero(s);
    if (*place == '<')
        return scan_fail(s, place, "a value in angle brackets is a host's, and cannot be read");
    sn_type *type = scan_accept(s, "type") ? scan_type(s) : read_named_type(s);
    return type ? type : scan_expected(s, leaf ? "a value" : "a constant");
}

sn_value *scan_value(scanner *s, leaf_reader leaf) {
    if (leaf == scan_type)
        return scan_type(s);
    const char *place = s->at;
    sn_value *value = ++s->depth > MAX_BRACKETS ? too_deep(s) : leaf ? leaf(s) : NULL;
    value = value ? value : read_literal(s, leaf);
    s->depth--;
    return scan_checked(s, place, value);
}
