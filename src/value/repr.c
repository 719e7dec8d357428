/* Writing values and types in the notation of docs/program-format.md. */
#include "value/repr.h"
#include "base/base64.h"
#include "base/decimal.h"
#include "base/plain_run.h"
#include "base/unicode.h"
#include "value/type.h"
#include <stdio.h>
#include <string.h>

/* ---- Escapes ---- */

/* Whether a character is a control, or one that breaks a line, hides, or reorders what a reviewer
 * sees. The list is fixed, so that a program's text is the same with every version of Unicode. */
static bool is_invisible(uint32_t character) {
    bool is_control = character < 0x20 || (character >= 0x7F && character <= 0x9F);
    bool has_no_width = character == 0x200B || character == 0xFEFF;
    bool breaks_line = character == 0x2028 || character == 0x2029;
    bool sets_direction = (character >= 0x202A && character <= 0x202E) ||
                          (character >= 0x2066 && character <= 0x2069);
    return is_control || has_no_width || breaks_line || sets_direction;
}

static void write_escape(buffer *out, uint32_t character) {
    switch (character) {
    case '\n':
        buffer_string(out, "\\n");
        break;
    case '\r':
        buffer_string(out, "\\r");
        break;
    case '\t':
        buffer_string(out, "\\t");
        break;
    case '\\':
        buffer_string(out, "\\\\");
        break;
    case '"':
        buffer_string(out, "\\\"");
        break;
    default:
        buffer_printf(out, "\\u%04x", (unsigned)character);
    }
}

typedef enum { KEEP_QUOTES, ESCAPE_QUOTES } quote_policy;

static void write_escaped(buffer *out, const char *utf8, size_t size, quote_policy quotes) {
    const char *end = utf8 + size;
    const char *unwritten = utf8;
    const char *cursor = utf8;
    for (;;) {
        cursor += plain_ascii_run(cursor, (size_t)(end - cursor));
        if (cursor == end)
            break;
        const char *start = cursor;
        uint32_t character = next_character(&cursor);
        if (cursor > end)
            break; /* A limit has cut the text inside this character. */

        bool is_special = character == '\\' || (character == '"' && quotes == ESCAPE_QUOTES);
        if (!is_special && !is_invisible(character))
            continue;
        buffer_add(out, unwritten, (size_t)(start - unwritten));
        write_escape(out, character);
        unwritten = cursor;
    }
    buffer_add(out, unwritten, (size_t)(end - unwritten));
}

void buffer_escaped(buffer *out, const char *utf8, size_t size) {
    write_escaped(out, utf8, size, KEEP_QUOTES);
}

void buffer_escaped_for_quotes(buffer *out, const char *utf8, size_t size) {
    write_escaped(out, utf8, size, ESCAPE_QUOTES);
}

/* ---- The writer ---- */

static void write_string(repr *writer, const char *string) { buffer_string(&writer->out, string); }

static bool is_full(const repr *writer) {
    if (writer->out.exhausted)
        return true;
    return writer->limit != 0 && writer->out.size > writer->limit;
}

/* Returns how many of `size` bytes are worth writing. */
static size_t within_limit(const repr *writer, size_t size) {
    if (writer->limit == 0)
        return size;
    return min_size(size, writer->limit);
}

static void write_quoted(repr *writer, const sn_value *text) {
    write_string(writer, "\"");
    buffer_escaped_for_quotes(&writer->out, text->bytes, within_limit(writer, text->length));
    write_string(writer, "\"");
}

static void note_unreadable(repr *writer, const sn_value *value) {
    if (writer->unreadable == NULL)
        writer->unreadable = value;
}

/* ---- Containers, of values or of types ---- */

static const char *opening_bracket(const sn_value *container) {
    if (is_keyed(container))
        return "{";
    if (container->kind == SN_LIST)
        return "[";
    return "(";
}

static const char *closing_bracket(const sn_value *container) {
    if (is_keyed(container))
        return "}";
    if (container->kind == SN_LIST)
        return "]";
    if (container->length == 1)
        return ",)";
    return ")";
}

static void write_container(repr *writer, const sn_value *container,
                            void (*write_item)(repr *writer, const sn_value *item)) {
    if (container->kind == SN_NODE && !writer->plain_nodes) {
        note_unreadable(writer, container);
        repr_value(writer, sn_node_class(container));
    }

    write_string(writer, opening_bracket(container));
    for (size_t i = 0; i < container->length && !is_full(writer); i++) {
        if (i > 0)
            write_string(writer, ", ");
        if (is_keyed(container)) {
            repr_value(writer, record_key(container, i));
            write_string(writer, ": ");
        }
        write_item(writer, container->items[i]);
    }
    write_string(writer, closing_bracket(container));
}

/* ---- Types ---- */

const char *const type_names[] = {
    [SN_TYPE_ANY] = "any",     [SN_TYPE_BOOL] = "bool", [SN_TYPE_INT] = "int",
    [SN_TYPE_FLOAT] = "float", [SN_TYPE_TEXT] = "text", [SN_TYPE_BYTES] = "bytes",
};

static void write_type_between(repr *writer, const char *before, const sn_type *type,
                               const char *after) {
    write_string(writer, before);
    repr_type(writer, type);
    write_string(writer, after);
}

/* An array type reads like float[2,3]. */
static void write_array_type(repr *writer, const sn_type *type) {
    repr_type(writer, type_cell((sn_type *)type));
    write_string(writer, "[");
    for (size_t axis = 0; axis < type_rank(type); axis++) {
        if (axis > 0)
            write_string(writer, ",");
        buffer_printf(&writer->out, "%zu", type_dim(type, axis));
    }
    write_string(writer, "]");
}

void repr_type(repr *writer, const sn_type *type) {
    if (is_container(type)) {
        write_container(writer, type, repr_type);
        return;
    }
    if (type->kind != SN_TYPE) {
        repr_value(writer, type);
        return;
    }

    switch (type->tag) {
    case SN_TYPE_ARRAY:
        write_array_type(writer, type);
        break;
    case SN_TYPE_LIST:
        write_type_between(writer, "list[", type_inner(type), "]");
        break;
    case SN_TYPE_OPTIONAL:
        write_type_between(writer, "optional[", type_inner(type), "]");
        break;
    case SN_TYPE_FEEDBACK:
        write_type_between(writer, "~", type_inner(type), "");
        break;
    case SN_TYPE_TREE:
        repr_type(writer, type_members(type));
        break;
    case SN_TYPE_HOST:
        write_string(writer, "host ");
        write_quoted(writer, host_type_name(type));
        break;
    default:
        write_string(writer, type_names[type->tag]);
    }
}

/* ---- Values ---- */

static void write_bool(repr *writer, bool truth) { write_string(writer, truth ? "true" : "false"); }

static void write_bytes(repr *writer, const sn_value *bytes) {
    write_string(writer, "base64(");
    write_quoted(writer, bytes->media_type);
    write_string(writer, ", \"");
    buffer_base64(&writer->out, bytes->bytes, within_limit(writer, bytes->length));
    write_string(writer, "\")");
}

static void write_array(repr *writer, const sn_value *array) {
    write_string(writer, "array(");
    repr_type(writer, array->type);

    const sn_type *cell_type = array_cell_type(array);
    for (size_t i = 0; i < array->length && !is_full(writer); i++) {
        write_string(writer, ", ");
        if (cell_type == TYPE_FLOAT)
            buffer_float(&writer->out, array->cells[i].real);
        else if (cell_type == TYPE_INT)
            buffer_int(&writer->out, array->cells[i].integer);
        else
            write_bool(writer, array->cells[i].integer != 0);
    }
    write_string(writer, ")");
}

/* A host value is shown by the host's own repr, or else by the name of its class. */
static void write_host_value(repr *writer, const sn_value *host) {
    const sn_host_class *host_class = class_of(host);
    sn_value *formatted = NULL;
    if (host_class->format != NULL)
        formatted = host_class->format(host->object, "", 'r', "");

    const char *shown = host_class->name;
    if (formatted != NULL && formatted->kind == SN_TEXT)
        shown = formatted->bytes;
    if (shown[0] == '<')
        write_string(writer, shown);
    else
        buffer_printf(&writer->out, "<%s>", shown);
    release(formatted);
}

/* Writes a value that has no text form, in angle brackets. */
static void write_unreadable(repr *writer, const sn_value *value) {
    note_unreadable(writer, value);
    if (value->kind == SN_HOST)
        write_host_value(writer, value);
    else if (value->kind == SN_PROGRAM)
        write_string(writer, "<program>");
    else if (value->kind == SN_FAILURE)
        buffer_printf(&writer->out, "<failure: %s>", value->bytes);
    else if (value->type == NULL)
        write_string(writer, "_");
    else if (value->kind == SN_TRACER)
        write_type_between(writer, "<traced ", value->type, ">");
    else
        write_type_between(writer, "<", value->type, ">");
}

void repr_value(repr *writer, const sn_value *value) {
    if (writer->intercept != NULL && writer->intercept(writer, value))
        return;

    switch (value->kind) {
    case SN_NONE:
        write_string(writer, "none");
        break;
    case SN_BOOL:
        write_bool(writer, value->integer != 0);
        break;
    case SN_INT:
        buffer_int(&writer->out, value->integer);
        break;
    case SN_FLOAT:
        buffer_float(&writer->out, value->real);
        break;
    case SN_TEXT:
        write_quoted(writer, value);
        break;
    case SN_BYTES:
        write_bytes(writer, value);
        break;
    case SN_ARRAY:
        write_array(writer, value);
        break;
    case SN_LIST:
    case SN_TUPLE:
    case SN_RECORD:
    case SN_NODE:
        write_container(writer, value, repr_value);
        break;
    case SN_ZERO:
        write_type_between(writer, "zero(", value->type, ")");
        break;
    case SN_TYPE:
        /* Without the keyword, a tree type would read back as a tree of types. */
        if (value->tag == SN_TYPE_TREE)
            write_string(writer, "type ");
        repr_type(writer, value);
        break;
    default:
        write_unreadable(writer, value);
    }
}

/* Appends a value or a type, up to about `limit` bytes if that is not 0. */
static void write_value_or_type(buffer *out, const sn_value *value, size_t limit) {
    repr writer = {.out = *out, .limit = limit};
    if (value->kind == SN_TYPE)
        repr_type(&writer, value);
    else
        repr_value(&writer, value);
    *out = writer.out;
}

void buffer_repr(buffer *out, const sn_value *value) { write_value_or_type(out, value, 0); }

short_repr short_repr_of(const sn_value *value) {
    if (value == NULL)
        return (short_repr){.text = "nothing"};

    short_repr shown = {.text = "..."};
    buffer full = {0};
    write_value_or_type(&full, value, sizeof shown.text);
    if (full.exhausted) {
        buffer_free(&full);
        return shown;
    }

    const char *bytes = buffer_contents(&full);
    if (full.size < sizeof shown.text) {
        memcpy(shown.text, bytes, full.size + 1);
    } else {
        size_t kept = sizeof shown.text - sizeof "...";
        while (kept > 0 && is_continuation_byte(bytes[kept]))
            kept--;
        snprintf(shown.text, sizeof shown.text, "%.*s...", (int)kept, bytes);
    }
    buffer_free(&full);
    return shown;
}

sn_value *sn_repr(sn_value *value) {
    if (failed(value))
        return retain(value);
    buffer out = {0};
    buffer_repr(&out, value);
    return buffer_finish(&out);
}
