/* Values to and from JSON. jansson reads it; writing is by hand, because jansson's floats are
 * neither short nor the same from one version to the next. */
#include "value/json.h"
#include "value/type.h"
#include <errno.h>
#include <jansson.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Writing ---- */

static void escaped(buffer *b, const char *utf8, size_t size) {
    static const char letters[] = {['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['\b'] = 'b',
                                   ['\f'] = 'f', ['"'] = '"',  ['\\'] = '\\'};
    size_t written = 0;
    for (size_t i = 0; i < size; i++) {
        unsigned char c = (unsigned char)utf8[i];
        if (c >= 0x20 && c != '"' && c != '\\')
            continue;
        buffer_add(b, utf8 + written, i - written);
        written = i + 1;
        if (letters[c])
            buffer_add(b, (char[]){'\\', letters[c]}, 2);
        else
            buffer_printf(b, "\\u%04x", c);
    }
    buffer_add(b, utf8 + written, size - written);
}

void buffer_json_string(buffer *b, const char *utf8, size_t size) {
    buffer_char(b, '"');
    escaped(b, utf8, size);
    buffer_char(b, '"');
}

static void write_scalar(buffer *b, const sn_type *type, sn_cell cell) {
    if (type == TYPE_BOOL)
        buffer_string(b, cell.integer ? "true" : "false");
    else if (type == TYPE_INT)
        buffer_int(b, cell.integer);
    else if (isfinite(cell.real))
        buffer_float(b, cell.real);
    else
        buffer_string(b, "null");
}

/* Gives the cells after those that it wrote. */
static const sn_cell *write_rows(buffer *b, sn_type *type, size_t axis, const sn_cell *cells) {
    if (axis == type_rank(type)) {
        write_scalar(b, type_cell(type), *cells);
        return cells + 1;
    }
    buffer_char(b, '[');
    for (size_t i = 0; i < type_dim(type, axis) && !b->exhausted; i++) {
        if (i)
            buffer_char(b, ',');
        cells = write_rows(b, type, axis + 1, cells);
    }
    buffer_char(b, ']');
    return cells;
}

static const sn_value *write_key(buffer *b, const sn_value *key) {
    if (key->kind == SN_TEXT)
        return buffer_json(b, key);
    repr r = {0};
    if (key->kind == SN_NONE)
        buffer_string(&r.out, "null");
    else
        repr_value(&r, key);
    if (r.out.exhausted)
        b->exhausted = true;
    else
        buffer_json_string(b, r.out.bytes, r.out.size);
    buffer_free(&r.out);
    return r.unreadable;
}

static const sn_value *write_container(buffer *b, const sn_value *value) {
    const sn_value *keys = is_keyed(value) ? sn_keys(value) : NULL, *refused = NULL;
    buffer_char(b, keys ? '{' : '[');
    for (size_t i = 0; i < value->length && !b->exhausted; i++) {
        if (i)
            buffer_char(b, ',');
        const sn_value *key = keys ? write_key(b, keys->items[i]) : NULL;
        if (keys)
            buffer_char(b, ':');
        const sn_value *item = buffer_json(b, value->items[i]);
        refused = refused ? refused : key ? key : item;
    }
    buffer_char(b, keys ? '}' : ']');
    return refused;
}

const sn_value *buffer_json(buffer *b, const sn_value *value) {
    if (is_container(value))
        return write_container(b, value);
    if (value->kind == SN_TEXT) {
        buffer_json_string(b, value->bytes, value->length);
    } else if (value->kind == SN_FLOAT) {
        write_scalar(b, TYPE_FLOAT, (sn_cell){.real = value->real});
    } else if (value->kind == SN_INT || value->kind == SN_BOOL) {
        write_scalar(b, value->kind == SN_INT ? TYPE_INT : TYPE_BOOL, (sn_cell){value->integer});
    } else if (value->kind == SN_ARRAY) {
        write_rows(b, value->aux, 0, value->cells);
    } else if (value->kind == SN_BYTES) {
        buffer_string(b, "\"data:");
        escaped(b, sn_media_type(value), strlen(sn_media_type(value)));
        buffer_string(b, ";base64,");
        buffer_base64(b, value->bytes, value->length);
        buffer_char(b, '"');
    } else {
        buffer_string(b, "null");
        return value->kind == SN_NONE || is_zero(value) ? NULL : value;
    }
    return NULL;
}

sn_value *not_json(const sn_value *part) {
    if (failed(part))
        return retain((sn_value *)part);
    return sn_fail(SN_FAULT_TYPE, "%s%s cannot be written as JSON",
                   part->kind == SN_HOST   ? "the host value "
                   : part->kind == SN_TYPE ? "the type "
                                           : "",
                   SHOW(part));
}

sn_value *sn_to_json(sn_value *value) {
    buffer b = {0};
    const sn_value *refused = buffer_json(&b, value);
    if (!refused)
        return buffer_finish(&b);
    buffer_free(&b);
    return not_json(refused);
}

/* ---- Reading ---- */

static sn_value *too_deep(void) {
    return sn_fail(SN_FAULT_VALUE, "the JSON is nested more than %d deep", SN_MAX_DEPTH);
}

static sn_value *converted(json_t *json, int depth);

static sn_value *converted_array(json_t *json, int depth) {
    sn_value *list = empty_list();
    for (size_t i = 0; i < json_array_size(json) && !failed(list); i++) {
        sn_value *item = converted(json_array_get(json, i), depth + 1);
        list = failed(item) ? releasing(list, item) : list_append(list, item);
    }
    return list;
}

static sn_value *converted_object(json_t *json, int depth) {
    sn_value *keys = container_new(empty_tuple(), json_object_size(json)), *items = empty_list();
    if (!keys)
        return out_of_memory();
    for (void *at = json_object_iter(json); at && !failed(items);
         at = json_object_iter_next(json, at)) {
        const char *key = json_object_iter_key(at);
        keys->items[items->length] = text_trusted(key, strlen(key));
        sn_value *item = converted(json_object_iter_value(at), depth + 1);
        items = failed(item) ? releasing(items, item) : list_append(items, item);
    }
    if (failed(items))
        return releasing(keys, items);
    keys = container_seal(keys, false);
    return releasing(items, releasing(keys, sn_record(keys, items->items)));
}

static sn_value *converted(json_t *json, int depth) {
    switch (json_typeof(json)) {
    case JSON_OBJECT:
        return depth < SN_MAX_DEPTH ? converted_object(json, depth) : too_deep();
    case JSON_ARRAY:
        return depth < SN_MAX_DEPTH ? converted_array(json, depth) : too_deep();
    case JSON_STRING:
        return text_trusted(json_string_value(json), json_string_length(json));
    case JSON_INTEGER:
        return sn_int(json_integer_value(json));
    case JSON_REAL:
        return sn_float(json_real_value(json));
    case JSON_NULL:
        return sn_none();
    default:
        return sn_bool(json_is_true(json));
    }
}

/* Whether `s` starts with the escape of a surrogate whose second digit is among `seconds`. */
static bool is_surrogate(const char *s, const char *seconds) {
    return s[0] == '\\' && s[1] == 'u' && (s[2] | 32) == 'd' && s[3] && strchr(seconds, s[3]) &&
           s[4] && s[5] && strchr("0123456789abcdefABCDEF", s[4]) &&
           strchr("0123456789abcdefABCDEF", s[5]);
}

static bool is_huge_integer(const char *s, size_t size) {
    char *end;
    errno = 0;
    if (s[size + strspn(s + size, " \t\r\n")] == ':') /* as text it would pass for a key */
        return false;
    return strtoll(s, &end, 10) && errno == ERANGE && end == s + size && s[*s == '-'] != '0';
}

/* Copies JSON that ends in a NUL, mending what is valid and yet refused by jansson: half a
 * surrogate pair becomes U+FFFD, and an integer past 64 bits becomes text, to lose no digit. */
static void mend(buffer *b, const char *s, const char *end) {
    bool in_string = false;
    for (size_t size; s < end; s += size) {
        size_t number = in_string ? 0 : strspn(s, "0123456789+-.eE");
        bool pair = is_surrogate(s, "89abAB") && is_surrogate(s + 6, "cdefCDEF");
        bool half = !pair && is_surrogate(s, "89abcdefABCDEF");
        size = number ? number : pair ? 12 : half ? 6 : *s == '\\' && s[1] ? 2 : 1;
        in_string ^= *s == '"';
        if (number && is_huge_integer(s, size))
            buffer_json_string(b, s, size);
        else
            buffer_add(b, half ? "\\ufffd" : s, size);
    }
}

static sn_value *parsed(const char *json, size_t size) {
    json_error_t error;
    json_t *root = json_loadb(size ? json : "", size, JSON_DECODE_ANY | JSON_ALLOW_NUL, &error);
    if (root) {
        sn_value *value = converted(root, 0);
        json_decref(root);
        return value;
    }
    if (!error.text[0] || json_error_code(&error) == json_error_out_of_memory)
        return out_of_memory();
    if (json_error_code(&error) == json_error_stack_overflow)
        return too_deep();
    return sn_fail(SN_FAULT_VALUE, "invalid JSON at line %d, column %d: %.*s", error.line,
                   error.column ? error.column : 1,
                   (int)utf8_valid_prefix(error.text, strlen(error.text)), error.text);
}

sn_value *sn_from_json(const char *json, size_t size) {
    if (size >= 3 && !memcmp(json, "\xef\xbb\xbf", 3))
        json += 3, size -= 3;
    sn_value *value = parsed(json, size);
    if (!failed(value) || !size)
        return value;
    release(value);
    buffer copy = {0}, mended = {0};
    buffer_add(&copy, json, size);
    if (!copy.exhausted)
        mend(&mended, copy.bytes, copy.bytes + size);
    value =
        copy.exhausted || mended.exhausted ? out_of_memory() : parsed(mended.bytes, mended.size);
    buffer_free(&copy);
    buffer_free(&mended);
    return value;
}
