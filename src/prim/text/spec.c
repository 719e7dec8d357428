/* One value as a field of a template: Python's str, repr and format specifications. */
#include "base/decimal.h"
#include "base/unicode.h"
#include "prim/prim.h"
#include "value/repr.h"
#include "value/type.h"
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_WIDTH = 1 << 24 };

/* ---- repr ---- */

static void write_quoted(buffer *b, const sn_value *text, bool ascii) {
    char quote = memchr(text->bytes, '\'', text->length) && !memchr(text->bytes, '"', text->length)
                     ? '"'
                     : '\'';
    buffer_char(b, quote);
    for (const char *at = text->bytes; at < text->bytes + text->length;) {
        uint32_t c = next_character(&at);
        if (c == (uint32_t)quote || c == '\\' || c == '\n' || c == '\r' || c == '\t')
            buffer_printf(b, "\\%c", c == '\n' ? 'n' : c == '\r' ? 'r' : c == '\t' ? 't' : (char)c);
        else if (is_printable(c) && (c < 0x80 || !ascii))
            buffer_character(b, c);
        else
            buffer_printf(b, c < 0x100 ? "\\x%02x" : c < 0x10000 ? "\\u%04x" : "\\U%08x", c);
    }
    buffer_char(b, quote);
}

static sn_value *write_host(buffer *b, const sn_value *host, const char *path, char conversion,
                            const char *spec) {
    if (host->kind != SN_HOST || !class_of(host)->format)
        return sn_fail(SN_FAULT_TYPE, "%s cannot be written as text", SHOW(host));
    sn_value *text = class_of(host)->format(host->object, path, conversion, spec);
    buffer_add(b, sn_as_text(text), sn_length(text));
    return failed(text) ? text : releasing(text, NULL);
}

static sn_value *write_repr(buffer *b, sn_value *value, char conversion);

static sn_value *write_items(buffer *b, sn_value *value, char conversion) {
    bool node = value->kind == SN_NODE, array = value->kind == SN_ARRAY;
    const char *brackets = value->kind == SN_RECORD          ? "{}"
                           : value->kind == SN_LIST || array ? "[]"
                                                             : "()";
    sn_value *failure = node ? write_host(b, sn_node_class(value), ".__name__", 0, "") : NULL;
    buffer_char(b, brackets[0]);
    for (size_t i = 0; !failure && i < (array ? type_dim(value->aux, 0) : value->length); i++) {
        buffer_string(b, i ? ", " : "");
        if (is_keyed(value) &&
            !(failure = buffer_formatted(b, sn_keys(value)->items[i], node ? 's' : conversion, "")))
            buffer_string(b, node ? "=" : ": ");
        sn_value *item = array ? array_row(value, i) : retain(value->items[i]);
        failure = releasing(item, failure ? failure : write_repr(b, item, conversion));
    }
    buffer_string(b, value->kind == SN_TUPLE && value->length == 1 ? "," : "");
    buffer_char(b, brackets[1]);
    return failure;
}

/* An array of rank 0 as the number that it holds. */
static sn_value as_number(const sn_value *array) {
    sn_type *cell = type_cell(array->aux);
    return (sn_value){.kind = cell == TYPE_FLOAT ? SN_FLOAT
                              : cell == TYPE_INT ? SN_INT
                                                 : SN_BOOL,
                      .integer = array->cells[0].integer};
}

static sn_value *write_repr(buffer *b, sn_value *value, char conversion) {
    if (value->kind == SN_ARRAY && !type_rank(value->aux)) {
        sn_value number = as_number(value);
        return write_repr(b, &number, conversion);
    }
    if (is_container(value) || value->kind == SN_ARRAY)
        return write_items(b, value, conversion);
    if (value->kind == SN_NONE || value->kind == SN_BOOL)
        buffer_string(b, value->kind == SN_NONE ? "None" : value->integer ? "True" : "False");
    else if (value->kind == SN_INT || value->kind == SN_FLOAT)
        buffer_repr(b, value);
    else if (value->kind == SN_TEXT)
        write_quoted(b, value, conversion == 'a');
    else if (!is_zero(value))
        return failed(value) ? retain(value) : write_host(b, value, "", conversion, "");
    return NULL;
}

/* ---- [[fill]align][sign][z][#][0][width][grouping][.precision][type] ---- */

typedef struct {
    uint32_t fill;
    char align, sign, grouping, type;
    bool no_negative_zero, alternate, zero;
    long width, precision; /* -1 if absent */
} layout;

static char take_one_of(const char **at, const char *choices) {
    return **at && strchr(choices, **at) ? *(*at)++ : '\0';
}

static long take_number(const char **at) {
    return **at >= '0' && **at <= '9' ? strtol(*at, (char **)at, 10) : -1;
}

static bool parse_layout(layout *l, const char *at) {
    const char *second = at;
    uint32_t first = next_character(&second);
    bool filled = *second && strchr("<>=^", *second);
    at = filled ? second : at;
    l->align = take_one_of(&at, "<>=^");
    l->sign = take_one_of(&at, "+- ");
    l->no_negative_zero = take_one_of(&at, "z");
    l->alternate = take_one_of(&at, "#");
    l->zero = !filled && take_one_of(&at, "0");
    l->fill = filled ? first : l->zero ? '0' : ' ';
    l->width = take_number(&at);
    l->grouping = take_one_of(&at, ",_");
    bool dot = take_one_of(&at, ".");
    l->precision = dot ? take_number(&at) : -1;
    l->type = take_one_of(&at, "bcdeEfFgGnosxX%");
    return !*at && (!dot || l->precision >= 0) && l->width < MAX_WIDTH && l->precision < MAX_WIDTH;
}

static void write_padded(buffer *b, const layout *l, char align, const char *prefix,
                         const char *body, size_t size) {
    long missing = l->width - (long)(strlen(prefix) + character_count(body, size));
    long before = missing <= 0 || align == '<' ? 0 : align == '^' ? missing / 2 : missing;
    buffer_string(b, align == '=' ? prefix : "");
    for (long i = 0; i < before; i++)
        buffer_character(b, l->fill);
    buffer_string(b, align == '=' ? "" : prefix);
    buffer_add(b, body, size);
    for (long i = before; i < missing; i++)
        buffer_character(b, l->fill);
}

/* `digits` has no sign. Zeros that pad it are grouped too. */
static void write_number(buffer *b, const layout *l, bool negative, const char *base,
                         const char *digits) {
    char prefix[4] = {negative         ? '-'
                      : l->sign == '-' ? '\0'
                                       : l->sign},
         align = l->align  ? l->align
                 : l->zero ? '='
                           : '>';
    strcat(prefix, base);
    bool wide = l->type && strchr("boxX", l->type);
    size_t whole = strspn(digits, wide ? "0123456789abcdefABCDEF" : "0123456789"),
           group = wide ? 4 : 3, count = whole;
    long room = l->width - (long)(strlen(prefix) + strlen(digits + whole));
    while (whole && l->grouping && align == '=' && l->fill == '0' &&
           (long)(count + (count - 1) / group) < room)
        count++;
    buffer body = {0};
    for (size_t left = count; left; left--) {
        buffer_char(&body, left > whole ? '0' : digits[whole - left]);
        if (l->grouping && left > 1 && (left - 1) % group == 0)
            buffer_char(&body, l->grouping);
    }
    buffer_string(&body, digits + whole);
    b->exhausted |= body.exhausted;
    write_padded(b, l, align, prefix, body.bytes, body.size);
    buffer_free(&body);
}

static bool write_integer(buffer *b, const layout *l, int64_t number) {
    buffer digits = {0};
    if (l->type == 'c') {
        if (number < 0 || number > 0x10FFFF || (number >= 0xD800 && number < 0xE000) || l->sign ||
            l->alternate || l->grouping)
            return false;
        buffer_character(&digits, (uint32_t)number);
        write_padded(b, l, l->align ? l->align : '>', "", digits.bytes, digits.size);
        buffer_free(&digits);
        return true;
    }
    unsigned base = l->type == 'b' ? 2 : l->type == 'o' ? 8 : (l->type | 32) == 'x' ? 16 : 10;
    char text[65] = "", *start = text + 64;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do
        *--start = (l->type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[rest % base];
    while (rest /= base);
    write_number(b, l, number < 0, l->alternate && base != 10 ? (char[]){'0', l->type, '\0'} : "",
                 start);
    return l->grouping != ',' || base == 10;
}

static void print_real(buffer *digits, const layout *l, char type, int precision, double size) {
    char format[] = {'%', l->alternate ? '#' : '0', '.', '*', type, '\0'};
    digits->size = 0;
    buffer_printf(digits, format, precision, size);
    char *comma = digits->bytes ? strchr(digits->bytes, ',') : NULL; /* the process's locale's */
    if (comma)
        *comma = '.';
}

/* With a precision and no type: like "g", but what is not written with an exponent has a point. */
static void print_general(buffer *digits, const layout *l, double size) {
    int precision = l->precision ? (int)l->precision : 1;
    print_real(digits, l, 'g', precision, size);
    if (digits->exhausted || !isfinite(size) || strchr(digits->bytes, 'e'))
        return;
    if (strcspn(digits->bytes, ".") < (size_t)precision) {
        buffer_string(digits, strchr(digits->bytes, '.') ? "" : ".0");
        return;
    }
    print_real(digits, l, 'e', precision - 1, size);
    char *exponent = digits->exhausted ? NULL : strchr(digits->bytes, 'e'), *end = exponent;
    while (end && !l->alternate && precision > 1 && end[-1] == '0')
        end--;
    if (end)
        memmove(end - (!l->alternate && end[-1] == '.'), exponent, strlen(exponent) + 1);
}

static void write_real(buffer *b, const layout *l, double number) {
    buffer digits = {0};
    double size = fabs(number) * (l->type == '%' ? 100 : 1);
    if (l->type)
        print_real(&digits, l,
                   l->type == '%'   ? 'f'
                   : l->type == 'n' ? 'g'
                                    : l->type,
                   l->precision < 0 ? 6 : (int)l->precision, size);
    else
        l->precision < 0 ? buffer_float(&digits, size) : print_general(&digits, l, size);
    buffer_string(&digits, l->type == '%' ? "%" : "");
    b->exhausted |= digits.exhausted;
    if (!digits.exhausted) {
        bool nothing = isfinite(size) && strspn(digits.bytes, "0.") == strcspn(digits.bytes, "eE%");
        write_number(b, l, signbit(number) && !isnan(number) && !(l->no_negative_zero && nothing),
                     "", digits.bytes);
    }
    buffer_free(&digits);
}

static bool write_with_layout(buffer *b, const sn_value *value, const char *spec) {
    layout l;
    if (!parse_layout(&l, spec) || (l.grouping && l.type == 'n'))
        return false;
    bool whole = value->kind == SN_INT || value->kind == SN_BOOL;
    if (whole && (!l.type || strchr("bcdnoxX", l.type)))
        return l.precision < 0 && !l.no_negative_zero && write_integer(b, &l, value->integer);
    if ((whole || value->kind == SN_FLOAT) && (!l.type || strchr("eEfFgGn%", l.type)))
        return write_real(b, &l, sn_as_float(value)), true;
    if (value->kind != SN_TEXT || (l.type && l.type != 's') || l.sign || l.alternate ||
        l.grouping || l.no_negative_zero || l.align == '=')
        return false;
    size_t size = l.precision < 0
                      ? value->length
                      : character_offset(value->bytes, value->length, (size_t)l.precision);
    write_padded(b, &l, l.align ? l.align : '<', "", value->bytes, size);
    return true;
}

sn_value *buffer_formatted(buffer *b, sn_value *value, char conversion, const char *spec) {
    if (value->kind == SN_HOST)
        return write_host(b, value, "", conversion, spec);
    if (value->kind == SN_TEXT && !*spec && (!conversion || conversion == 's'))
        return buffer_add(b, value->bytes, value->length), NULL;
    if (!*spec || is_zero(value))
        return write_repr(b, value, conversion == 'a' ? 'a' : 'r');
    if (conversion) {
        buffer converted = {0};
        sn_value *failure = buffer_formatted(&converted, value, conversion, ""),
                 *text = buffer_finish(&converted);
        return releasing(text, failure        ? failure
                               : failed(text) ? retain(text)
                                              : buffer_formatted(b, text, 0, spec));
    }
    sn_value number =
        value->kind == SN_ARRAY && !type_rank(value->aux) ? as_number(value) : (sn_value){0};
    if (write_with_layout(b, number.kind ? &number : value, spec))
        return NULL;
    return sn_fail(SN_FAULT_VALUE, "the format \"%s\" does not suit %s", spec, SHOW(value));
}
