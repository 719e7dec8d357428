/* Values to JSON. jansson is not used here, because its floats are neither short nor the same from
 * one version to the next, and the journal knows a request by these bytes. */
#include "base/base64.h"
#include "base/decimal.h"
#include "base/plain_run.h"
#include "value/json.h"
#include "value/text_mark.h"
#include "value/type.h"
#include <math.h>
#include <string.h>

/* ---- Strings ---- */

static void write_escape(buffer *out, unsigned char byte) {
    static const char letters[] = {['\n'] = 'n', ['\r'] = 'r', ['\t'] = 't', ['\b'] = 'b',
                                   ['\f'] = 'f', ['"'] = '"',  ['\\'] = '\\'};
    if (letters[byte] == '\0') {
        buffer_printf(out, "\\u%04x", byte);
        return;
    }
    const char escape[] = {'\\', letters[byte]};
    buffer_add(out, escape, sizeof escape);
}

static void write_escaped(buffer *out, const char *utf8, size_t size) {
    for (;;) {
        size_t plain_size = plain_run(utf8, size);
        buffer_add(out, utf8, plain_size);
        if (plain_size == size)
            return;
        write_escape(out, (unsigned char)utf8[plain_size]);
        utf8 += plain_size + 1;
        size -= plain_size + 1;
    }
}

void buffer_json_string(buffer *out, const char *utf8, size_t size) {
    buffer_char(out, '"');
    write_escaped(out, utf8, size);
    buffer_char(out, '"');
}

/* Bytes are written as a data URL. */
static void write_bytes(buffer *out, const sn_value *bytes) {
    buffer_string(out, "\"data:");
    write_escaped(out, bytes->media_type->bytes, bytes->media_type->length);
    buffer_string(out, ";base64,");
    buffer_base64(out, bytes->bytes, bytes->length);
    buffer_char(out, '"');
}

/* ---- Numbers and arrays ---- */

/* What becomes of the numbers for which JSON has no word, or a reader no room. */
typedef enum {
    PLAIN_NUMBERS, /* An infinity is null, and a long integer is a string. */
    ANY_NUMBER,    /* As json_write_any_number says. */
    EXACT_FLOATS   /* As buffer_exact_json says. */
} number_style;

static const sn_value *write_value(buffer *out, number_style style, const sn_value *value);

static void write_number(buffer *out, number_style style, const sn_type *type, sn_cell cell) {
    if (type == TYPE_BOOL)
        buffer_string(out, cell.integer != 0 ? "true" : "false");
    else if (type == TYPE_INT)
        buffer_int(out, cell.integer);
    else if (isfinite(cell.real))
        buffer_float(out, cell.real);
    else if (isinf(cell.real) && style != PLAIN_NUMBERS)
        buffer_string(out, cell.real > 0 ? "1e999" : "-1e999");
    else if (style == EXACT_FLOATS)
        buffer_string(out, "NaN");
    else
        buffer_string(out, "null");
}

/* Writes the part of an array that the axes from `axis` on span, as nested lists. Returns the cell
 * after the last that it wrote. */
static const sn_cell *write_rows(buffer *out, number_style style, sn_type *type, size_t axis,
                                 const sn_cell *cells) {
    if (axis == type_rank(type)) {
        write_number(out, style, type_cell(type), *cells);
        return cells + 1;
    }

    buffer_char(out, '[');
    for (size_t i = 0; i < type_dim(type, axis) && !out->exhausted; i++) {
        if (i > 0)
            buffer_char(out, ',');
        cells = write_rows(out, style, type, axis + 1, cells);
    }
    buffer_char(out, ']');
    return cells;
}

/* ---- Containers. Each function returns what buffer_json does. ---- */

/* A key of JSON is a string, so any other key is written as its repr, in quotes. */
static const sn_value *write_key(buffer *out, const sn_value *key) {
    if (key->kind == SN_TEXT) {
        buffer_json_string(out, key->bytes, key->length);
        return NULL;
    }
    if (key->kind == SN_NONE) {
        buffer_string(out, "\"null\"");
        return NULL;
    }

    repr writer = {0};
    repr_value(&writer, key);
    if (writer.out.exhausted)
        out->exhausted = true;
    else
        buffer_json_string(out, writer.out.bytes, writer.out.size);
    buffer_free(&writer.out);
    return writer.unreadable;
}

static const sn_value *write_object(buffer *out, number_style style, const sn_value *record) {
    const sn_value *first_refused = NULL;
    buffer_char(out, '{');
    for (size_t i = 0; i < record->length && !out->exhausted; i++) {
        if (i > 0)
            buffer_char(out, ',');
        const sn_value *refused_key = write_key(out, record_key(record, i));
        buffer_char(out, ':');
        const sn_value *refused_item = write_value(out, style, record->items[i]);

        if (first_refused == NULL)
            first_refused = refused_key;
        if (first_refused == NULL)
            first_refused = refused_item;
    }
    buffer_char(out, '}');
    return first_refused;
}

static const sn_value *write_list(buffer *out, number_style style, const sn_value *list) {
    const sn_value *first_refused = NULL;
    buffer_char(out, '[');
    for (size_t i = 0; i < list->length && !out->exhausted; i++) {
        if (i > 0)
            buffer_char(out, ',');
        const sn_value *refused = write_value(out, style, list->items[i]);
        if (first_refused == NULL)
            first_refused = refused;
    }
    buffer_char(out, ']');
    return first_refused;
}

/* A decimal is written with its digits. No number that is read back would have those, so where it
 * must be exact it is a string, unless the float alone has the same digits. */
static void write_float(buffer *out, number_style style, const sn_value *number) {
    size_t start = out->size;
    write_number(out, style, TYPE_FLOAT, (sn_cell){.real = number->real});
    const sn_value *digits = sn_attachment(number);
    if (digits == NULL || out->exhausted ||
        strcmp(buffer_contents(out) + start, digits->bytes) == 0)
        return;

    out->size = start;
    if (style == EXACT_FLOATS)
        buffer_json_string(out, digits->bytes, digits->length);
    else
        buffer_add(out, digits->bytes, digits->length);
}

static const sn_value *write_value(buffer *out, number_style style, const sn_value *value) {
    switch (value->kind) {
    case SN_RECORD:
    case SN_NODE:
        return write_object(out, style, value);
    case SN_LIST:
    case SN_TUPLE:
        return write_list(out, style, value);
    case SN_TEXT:
        if (style == ANY_NUMBER && has_mark(value, MARK_LONG_INTEGER))
            buffer_add(out, value->bytes, value->length);
        else
            buffer_json_string(out, value->bytes, value->length);
        return NULL;
    case SN_BYTES:
        write_bytes(out, value);
        return NULL;
    case SN_BOOL:
        write_number(out, style, TYPE_BOOL, (sn_cell){.integer = value->integer});
        return NULL;
    case SN_INT:
        write_number(out, style, TYPE_INT, (sn_cell){.integer = value->integer});
        return NULL;
    case SN_FLOAT:
        write_float(out, style, value);
        return NULL;
    case SN_ARRAY:
        write_rows(out, style, value->type, 0, value->cells);
        return NULL;
    case SN_NONE:
    case SN_ZERO:
        buffer_string(out, "null");
        return NULL;
    default:
        buffer_string(out, "null");
        return value;
    }
}

const sn_value *buffer_json(buffer *out, const sn_value *value) {
    return write_value(out, PLAIN_NUMBERS, value);
}

const sn_value *buffer_exact_json(buffer *out, const sn_value *value) {
    return write_value(out, EXACT_FLOATS, value);
}

sn_value *not_json(const sn_value *part) {
    if (failed(part))
        return retain((sn_value *)part);

    const char *description = "";
    if (part->kind == SN_HOST)
        description = "the host value ";
    else if (part->kind == SN_TYPE)
        description = "the type ";
    return sn_fail(SN_FAULT_TYPE, "%s%s cannot be written as JSON", description, SHOW(part));
}

static sn_value *json_text(sn_value *value, number_style style) {
    buffer out = {0};
    const sn_value *refused = write_value(&out, style, value);
    if (refused != NULL) {
        buffer_free(&out);
        return not_json(refused);
    }
    return buffer_finish(&out);
}

sn_value *sn_to_json(sn_value *value) { return json_text(value, PLAIN_NUMBERS); }

sn_value *json_write_any_number(sn_value *value) { return json_text(value, ANY_NUMBER); }
