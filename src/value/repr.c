#include "value/repr.h"
#include "value/type.h"
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Numbers ---- */

/* Writes backwards from `end`, and gives the first digit. */
static char *digits_before(char *end, uint64_t number) {
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
    return end;
}

void buffer_int(buffer *b, int64_t number) {
    char room[20], *end = room + sizeof room;
    char *start = digits_before(end, number < 0 ? -(uint64_t)number : (uint64_t)number);
    if (number < 0)
        *--start = '-';
    buffer_add(b, start, (size_t)(end - start));
}

/* digits * 10^exponent. With no decimal point, it reads the same in every locale. */
typedef struct {
    uint64_t digits;
    int exponent;
} decimal;

static decimal rounded(double number, int precision) {
    char text[48], *c = text;
    snprintf(text, sizeof text, "%.*e", precision - 1, number);
    uint64_t digits = 0;
    for (; *c != 'e'; c++)
        if (*c >= '0' && *c <= '9')
            digits = digits * 10 + (uint64_t)(*c - '0');
    return (decimal){digits, atoi(c + 1) - precision + 1};
}

static double read_back(decimal d) {
    char text[48];
    snprintf(text, sizeof text, "%" PRIu64 "e%d", d.digits, d.exponent);
    return strtod(text, NULL);
}

/* Two decimals of up to 15 digits never read as one normal double, so the search starts there. */
static decimal shortest(double number) {
    double millionths = rint(number * 1e6);
    if (millionths < 1e15 && millionths / 1e6 == number)
        return (decimal){(uint64_t)millionths, -6};
    for (int precision = isnormal(number) ? 15 : 1; precision < 17; precision++) {
        decimal d = rounded(number, precision);
        double nearest = read_back(d);
        if (nearest == number)
            return d;
        d.digits++; /* a power of two has more room above it than below */
        if (precision == 16 && nearest < number && read_back(d) == number)
            return d;
    }
    return rounded(number, 17);
}

void buffer_float(buffer *b, double number) {
    static const char zeros[] = "0000000000000000";
    if (signbit(number) && !isnan(number))
        buffer_char(b, '-');
    if (!isfinite(number) || number == 0) {
        buffer_string(b, isnan(number) ? "nan" : number == 0 ? "0.0" : "inf");
        return;
    }
    decimal d = shortest(fabs(number));
    for (; d.digits % 10 == 0; d.digits /= 10)
        d.exponent++;
    char room[21] = {0};
    const char *digits = digits_before(room + 20, d.digits);
    int count = (int)(room + 20 - digits), point = count + d.exponent;
    if (point > 16 || point < -3)
        buffer_printf(b, "%c%s%se%+03d", digits[0], count > 1 ? "." : "", digits + 1, point - 1);
    else if (point <= 0)
        buffer_printf(b, "0.%.*s%s", -point, zeros, digits);
    else if (point >= count)
        buffer_printf(b, "%s%.*s.0", digits, point - count, zeros);
    else
        buffer_printf(b, "%.*s.%s", point, digits, digits + point);
}

/* ---- Text and bytes ---- */

const char base64_digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

void buffer_base64(buffer *b, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i += 3) {
        unsigned char in[3] = {0};
        size_t count = size - i < 3 ? size - i : 3;
        memcpy(in, (const char *)bytes + i, count);
        char out[4] = {base64_digits[in[0] >> 2], base64_digits[(in[0] << 4 | in[1] >> 4) & 63],
                       count > 1 ? base64_digits[(in[1] << 2 | in[2] >> 6) & 63] : '=',
                       count > 2 ? base64_digits[in[2] & 63] : '='};
        buffer_add(b, out, 4);
    }
}

/* Controls, and the characters that break a line, hide, or reorder what a reviewer sees. */
static bool is_unseen(unsigned c) {
    return c < 0x20 || (c >= 0x7f && c <= 0x9f) || c == 0x200b || (c >= 0x2028 && c <= 0x202e) ||
           (c >= 0x2066 && c <= 0x2069) || c == 0xfeff;
}

void buffer_escaped(buffer *b, const char *utf8, size_t size, bool quotes) {
    static const char plain[] = "\n\r\t\\\"", letters[] = "nrt\\\"";
    const unsigned char *s = (const unsigned char *)utf8;
    size_t written = 0;
    for (size_t i = 0, width; i < size; i += width) {
        unsigned c = s[i];
        width = c >> 5 == 6 && i + 1 < size ? 2 : c >> 4 == 14 && i + 2 < size ? 3 : 1;
        if (width == 2)
            c = (c & 31) << 6 | (s[i + 1] & 63);
        else if (width == 3)
            c = (c & 15) << 12 | (s[i + 1] & 63u) << 6 | (s[i + 2] & 63);
        else if (c >= 0x80)
            continue;
        if (!is_unseen(c) && c != '\\' && !(quotes && c == '"'))
            continue;
        buffer_add(b, utf8 + written, i - written);
        written = i + width;
        const char *known = c && c < 0x80 ? strchr(plain, (int)c) : NULL;
        if (known)
            buffer_add(b, (char[]){'\\', letters[known - plain]}, 2);
        else
            buffer_printf(b, "\\u%04x", c);
    }
    buffer_add(b, utf8 + written, size - written);
}

/* ---- Values and types ---- */

static void say(repr *r, const char *string) { buffer_string(&r->out, string); }
static bool is_full(const repr *r) {
    return r->out.exhausted || (r->limit && r->out.size > r->limit);
}
static size_t within_limit(const repr *r, size_t size) {
    return r->limit && size > r->limit ? r->limit : size;
}

static void quoted(repr *r, const char *utf8, size_t size) {
    say(r, "\"");
    buffer_escaped(&r->out, utf8, within_limit(r, size), true);
    say(r, "\"");
}

static void unreadable(repr *r, const sn_value *value) {
    if (!r->unreadable)
        r->unreadable = value;
}

static void repr_host(repr *r, const sn_value *value) {
    const sn_host_class *host_class = ((const boxed_value *)value)->host_class;
    sn_value *text = host_class->format ? host_class->format(value->object, "", 'r', "") : NULL;
    const char *shown = text && text->kind == SN_TEXT ? text->bytes : host_class->name;
    buffer_printf(&r->out, shown[0] == '<' ? "%s" : "<%s>", shown);
    release(text);
}

static void repr_container(repr *r, const sn_value *value, void (*item)(repr *, const sn_value *)) {
    if (value->kind == SN_NODE && !r->plain_nodes) {
        unreadable(r, value);
        repr_value(r, sn_node_class(value));
    }
    say(r, is_keyed(value) ? "{" : value->kind == SN_LIST ? "[" : "(");
    for (size_t i = 0; i < value->length && !is_full(r); i++) {
        if (i)
            say(r, ", ");
        if (is_keyed(value)) {
            repr_value(r, sn_keys(value)->items[i]);
            say(r, ": ");
        }
        item(r, value->items[i]);
    }
    say(r, is_keyed(value) ? "}" : value->kind == SN_LIST ? "]" : value->length == 1 ? ",)" : ")");
}

const char *const type_names[] = {"any", "bool", "int", "float", "text", "bytes"};

void repr_type(repr *r, const sn_type *type) {
    if (is_container(type)) {
        repr_container(r, type, repr_type);
    } else if (type->kind != SN_TYPE) {
        repr_value(r, type);
    } else if (type->detail <= SN_TYPE_BYTES) {
        say(r, type_names[type->detail]);
    } else if (type->detail == SN_TYPE_ARRAY) {
        repr_type(r, type->aux->items[0]);
        say(r, "[");
        for (size_t axis = 0; axis < type_rank(type); axis++)
            buffer_printf(&r->out, axis ? ",%zu" : "%zu", type_dim(type, axis));
        say(r, "]");
    } else if (type->detail == SN_TYPE_HOST) {
        say(r, "host ");
        quoted(r, sn_as_text(type->aux->items[0]), type->aux->items[0]->length);
    } else if (type->detail == SN_TYPE_FEEDBACK || type->detail == SN_TYPE_TREE) {
        say(r, type->detail == SN_TYPE_TREE ? "" : "~");
        repr_type(r, sn_type_detail(type));
    } else {
        say(r, type->detail == SN_TYPE_LIST ? "list[" : "optional[");
        repr_type(r, sn_type_detail(type));
        say(r, "]");
    }
}

static void repr_array(repr *r, const sn_value *array) {
    sn_type *cell = type_cell(array->aux);
    say(r, "array(");
    repr_type(r, array->aux);
    for (size_t i = 0; i < array->length && !is_full(r); i++) {
        say(r, ", ");
        if (cell == TYPE_FLOAT)
            buffer_float(&r->out, array->cells[i].real);
        else if (cell == TYPE_INT)
            buffer_int(&r->out, array->cells[i].integer);
        else
            say(r, array->cells[i].integer ? "true" : "false");
    }
    say(r, ")");
}

/* What stands only for itself is written in angle brackets. */
static void repr_opaque(repr *r, const sn_value *value) {
    unreadable(r, value);
    if (value->kind == SN_HOST) {
        repr_host(r, value);
    } else if (value->kind == SN_PROGRAM) {
        say(r, "<program>");
    } else if (value->kind == SN_FAILURE) {
        buffer_printf(&r->out, "<failure: %s>", sn_failure_message(value));
    } else if (value->aux) {
        say(r, value->kind == SN_TRACER ? "<traced " : "<");
        repr_type(r, value->aux);
        say(r, ">");
    } else {
        say(r, "_");
    }
}

void repr_value(repr *r, const sn_value *value) {
    if (r->intercept && r->intercept(r, value))
        return;
    switch (value->kind) {
    case SN_NONE:
        say(r, "none");
        break;
    case SN_BOOL:
        say(r, value->integer ? "true" : "false");
        break;
    case SN_INT:
        buffer_int(&r->out, value->integer);
        break;
    case SN_FLOAT:
        buffer_float(&r->out, value->real);
        break;
    case SN_TEXT:
        quoted(r, value->bytes, value->length);
        break;
    case SN_BYTES:
        say(r, "base64(");
        quoted(r, sn_media_type(value), strlen(sn_media_type(value)));
        say(r, ", \"");
        buffer_base64(&r->out, value->bytes, within_limit(r, value->length));
        say(r, "\")");
        break;
    case SN_ARRAY:
        repr_array(r, value);
        break;
    case SN_ZERO:
        say(r, "zero(");
        repr_type(r, value->aux);
        say(r, ")");
        break;
    case SN_TYPE:
        say(r, value->detail == SN_TYPE_TREE ? "type " : ""); /* else it reads as a tree of types */
        repr_type(r, value);
        break;
    default:
        if (is_container(value))
            repr_container(r, value, repr_value);
        else
            repr_opaque(r, value);
    }
}

static buffer written(buffer out, const sn_value *value, size_t limit) {
    repr r = {out, limit};
    (value->kind == SN_TYPE ? repr_type : repr_value)(&r, value);
    return r.out;
}

void buffer_repr(buffer *b, const sn_value *value) { *b = written(*b, value, 0); }

brief brief_of(const sn_value *value) {
    brief shown = {"nothing"};
    if (!value)
        return shown;
    buffer b = written((buffer){0}, value, sizeof shown.text);
    bool cut = b.exhausted || b.size >= sizeof shown.text;
    size_t size = b.exhausted ? 0 : cut ? sizeof shown.text - sizeof "..." : b.size;
    while (cut && size && (b.bytes[size] & 0xc0) == 0x80)
        size--;
    snprintf(shown.text, sizeof shown.text, "%.*s%s", (int)size, size ? b.bytes : "",
             cut ? "..." : "");
    buffer_free(&b);
    return shown;
}

sn_value *sn_repr(sn_value *value) {
    if (failed(value))
        return retain(value);
    buffer b = written((buffer){0}, value, 0);
    return buffer_finish(&b);
}
