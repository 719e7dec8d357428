/* Python's str, repr and ascii. Each `write_` that can fail returns NULL or a failure. */
#include "prim/text/format/python_repr.h"
#include "base/unicode.h"
#include "value/repr.h"
#include <string.h>

enum { LAST_ASCII = 0x7F, LAST_IN_TWO_HEX_DIGITS = 0xFF, LAST_IN_FOUR_HEX_DIGITS = 0xFFFF };

/* ---- Text in quotes ---- */

/* Python prefers single quotes, unless double ones would spare it an escape. */
static char choose_quote(const sn_value *text) {
    bool has_single = memchr(text->bytes, '\'', text->length) != NULL;
    if (has_single && memchr(text->bytes, '"', text->length) == NULL)
        return '"';
    return '\'';
}

/* Returns the letter that stands for a character after a backslash, or 0 if none does. */
static char escape_letter(uint32_t character, char quote) {
    if (character == '\n')
        return 'n';
    if (character == '\r')
        return 'r';
    if (character == '\t')
        return 't';
    if (character == '\\' || character == (uint32_t)quote)
        return (char)character;
    return '\0';
}

static void write_hex_escape(buffer *out, uint32_t character) {
    if (character <= LAST_IN_TWO_HEX_DIGITS)
        buffer_printf(out, "\\x%02x", character);
    else if (character <= LAST_IN_FOUR_HEX_DIGITS)
        buffer_printf(out, "\\u%04x", character);
    else
        buffer_printf(out, "\\U%08x", character);
}

static void write_quoted(buffer *out, const sn_value *text, bool only_ascii) {
    char quote = choose_quote(text);
    buffer_char(out, quote);
    const char *cursor = text->bytes;
    while (cursor < text->bytes + text->length) {
        uint32_t character = next_character(&cursor);
        char letter = escape_letter(character, quote);
        if (letter != '\0') {
            buffer_char(out, '\\');
            buffer_char(out, letter);
        } else if (!is_printable(character) || (only_ascii && character > LAST_ASCII)) {
            write_hex_escape(out, character);
        } else {
            buffer_character(out, character);
        }
    }
    buffer_char(out, quote);
}

/* ---- Containers and arrays. From here on, `conversion` is 'r' or 'a'. ---- */

static sn_value *write_repr(buffer *out, sn_value *value, char conversion);

/* Writes what comes before an item: 'key': in a record, and key= in a node. */
static sn_value *write_key(buffer *out, const sn_value *container, size_t index, char conversion) {
    sn_value *key = record_key(container, index);
    const char *separator = ": ";
    if (container->kind == SN_NODE) {
        conversion = 's';
        separator = "=";
    }

    sn_value *failure = buffer_converted(out, key, conversion);
    if (failure != NULL)
        return failure;
    buffer_string(out, separator);
    return NULL;
}

static sn_value *write_item(buffer *out, sn_value *container, size_t index, char conversion) {
    if (container->kind == SN_ARRAY) {
        sn_value *row = array_row(container, index);
        sn_value *failure = write_repr(out, row, conversion);
        release(row);
        return failure;
    }

    if (is_keyed(container)) {
        sn_value *failure = write_key(out, container, index, conversion);
        if (failure != NULL)
            return failure;
    }
    return write_repr(out, container->items[index], conversion);
}

/* Writes the items of a container, or the rows of an array, with commas between them. */
static sn_value *write_items(buffer *out, sn_value *container, char conversion, const char *opening,
                             const char *closing) {
    size_t count = container->length;
    if (container->kind == SN_ARRAY)
        count = array_dim(container, 0);

    buffer_string(out, opening);
    sn_value *failure = NULL;
    for (size_t i = 0; i < count && failure == NULL; i++) {
        if (i > 0)
            buffer_string(out, ", ");
        failure = write_item(out, container, i, conversion);
    }
    buffer_string(out, closing);
    return failure;
}

/* A node is written as a call of its class: Point(x=1, y=2). */
static sn_value *write_node(buffer *out, sn_value *node, char conversion) {
    sn_value *failure = buffer_host_field(out, sn_node_class(node), ".__name__", '\0', "");
    if (failure != NULL)
        return failure;
    return write_items(out, node, conversion, "(", ")");
}

static sn_value *write_tuple(buffer *out, sn_value *tuple, char conversion) {
    if (tuple->length == 1)
        return write_items(out, tuple, conversion, "(", ",)");
    return write_items(out, tuple, conversion, "(", ")");
}

sn_value number_in_array(const sn_value *array) {
    sn_type *cell_type = array_cell_type(array);
    sn_cell cell = array->cells[0];
    if (cell_type == TYPE_FLOAT)
        return (sn_value){.kind = SN_FLOAT, .real = cell.real};
    if (cell_type == TYPE_INT)
        return (sn_value){.kind = SN_INT, .integer = cell.integer};
    return (sn_value){.kind = SN_BOOL, .integer = cell.integer};
}

static sn_value *write_array(buffer *out, sn_value *array, char conversion) {
    if (array_has_rows(array))
        return write_items(out, array, conversion, "[", "]");
    sn_value number = number_in_array(array);
    return write_repr(out, &number, conversion);
}

/* ---- Any value ---- */

static sn_value *write_repr(buffer *out, sn_value *value, char conversion) {
    switch (value->kind) {
    case SN_ZERO:
        return NULL;
    case SN_NONE:
        buffer_string(out, "None");
        return NULL;
    case SN_BOOL:
        buffer_string(out, value->integer != 0 ? "True" : "False");
        return NULL;
    case SN_INT:
    case SN_FLOAT:
        if (sn_attachment(value) != NULL)
            buffer_string(out, sn_as_text(sn_attachment(value)));
        else
            buffer_repr(out, value);
        return NULL;
    case SN_TEXT:
        write_quoted(out, value, conversion == 'a');
        return NULL;
    case SN_ARRAY:
        return write_array(out, value, conversion);
    case SN_LIST:
        return write_items(out, value, conversion, "[", "]");
    case SN_TUPLE:
        return write_tuple(out, value, conversion);
    case SN_RECORD:
        return write_items(out, value, conversion, "{", "}");
    case SN_NODE:
        return write_node(out, value, conversion);
    case SN_FAILURE:
        return retain(value);
    default:
        return buffer_host_field(out, value, "", conversion, "");
    }
}

sn_value *buffer_host_field(buffer *out, const sn_value *host, const char *path, char conversion,
                            const char *spec) {
    if (host->kind != SN_HOST || class_of(host)->format == NULL)
        return sn_fail(SN_FAULT_TYPE, "%s cannot be written as text", SHOW(host));

    sn_value *text = class_of(host)->format(host->object, path, conversion, spec);
    if (failed(text))
        return text;
    buffer_add(out, sn_as_text(text), sn_length(text));
    release(text);
    return NULL;
}

sn_value *buffer_converted(buffer *out, sn_value *value, char conversion) {
    if (value->kind == SN_HOST)
        return buffer_host_field(out, value, "", conversion, "");
    if (conversion == 'r' || conversion == 'a')
        return write_repr(out, value, conversion);

    /* str differs from repr only for a text on its own. */
    if (value->kind != SN_TEXT)
        return write_repr(out, value, 'r');
    buffer_add(out, value->bytes, value->length);
    return NULL;
}
