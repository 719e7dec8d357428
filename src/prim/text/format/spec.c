/* Parsing a format specification, padding, and applying a spec to text. */
#include "prim/text/format/spec.h"
#include "base/ascii.h"
#include "base/unicode.h"
#include <stdlib.h>
#include <string.h>

/* A width or a precision must be less than this, so that no spec takes all of memory. */
enum { WIDTH_LIMIT = 1 << 24 };

static const char alignments[] = "<>=^";

static bool is_one_of(char byte, const char *choices) {
    return byte != '\0' && strchr(choices, byte) != NULL;
}

bool spec_type_is_one_of(const format_spec *spec, const char *types) {
    return is_one_of(spec->type, types);
}

/* ---- Parsing. Each `take_` moves the cursor past its part, if that is there. ---- */

/* Returns the next byte if it is one of these, and else 0. */
static char take_one_of(const char **cursor, const char *choices) {
    char byte = **cursor;
    if (!is_one_of(byte, choices))
        return '\0';
    *cursor += 1;
    return byte;
}

static bool take_flag(const char **cursor, char flag) {
    if (**cursor != flag)
        return false;
    *cursor += 1;
    return true;
}

static long take_number(const char **cursor) {
    if (!is_digit(**cursor))
        return SPEC_ABSENT;
    char *end;
    long number = strtol(*cursor, &end, 10);
    *cursor = end;
    return number;
}

/* Any character is the fill if an alignment follows it. Returns whether it has set `*fill`. */
static bool take_fill(const char **cursor, uint32_t *fill) {
    const char *second = *cursor;
    uint32_t first = next_character(&second);
    if (!is_one_of(*second, alignments))
        return false;
    *fill = first;
    *cursor = second;
    return true;
}

/* Returns false if the spec is invalid. */
static bool parse_spec(const char *cursor, format_spec *spec) {
    *spec = (format_spec){.fill = ' ', .precision = SPEC_ABSENT};
    bool has_fill = take_fill(&cursor, &spec->fill);
    spec->align = take_one_of(&cursor, alignments);
    spec->sign = take_one_of(&cursor, "+- ");
    spec->no_negative_zero = take_flag(&cursor, 'z');
    spec->alternate = take_flag(&cursor, '#');
    if (!has_fill && take_flag(&cursor, '0')) {
        spec->zero_padded = true;
        spec->fill = '0';
    }
    spec->width = take_number(&cursor);
    spec->grouping = take_one_of(&cursor, ",_");
    if (take_flag(&cursor, '.')) {
        spec->precision = take_number(&cursor);
        if (spec->precision == SPEC_ABSENT)
            return false;
    }
    spec->type = take_one_of(&cursor, "bcdeEfFgGnosxX%");

    if (*cursor != '\0')
        return false;
    if (spec->grouping != '\0' && spec->type == 'n')
        return false; /* In Python this type takes its grouping from the locale. */
    return spec->width < WIDTH_LIMIT && spec->precision < WIDTH_LIMIT;
}

/* ---- Padding ---- */

char spec_alignment(const format_spec *spec, char otherwise) {
    if (spec->align == '\0')
        return otherwise;
    return spec->align;
}

static void write_fill(buffer *out, uint32_t fill, long count) {
    for (long i = 0; i < count; i++)
        buffer_character(out, fill);
}

/* Returns how much of the padding goes before the body. */
static long padding_before(char align, long padding) {
    if (align == '<')
        return 0;
    if (align == '^')
        return padding / 2;
    return padding;
}

void buffer_padded(buffer *out, const format_spec *spec, char align, const char *prefix,
                   const char *body, size_t size) {
    long length = (long)(strlen(prefix) + character_count(body, size));
    long padding = 0;
    if (spec->width > length)
        padding = spec->width - length;
    long before = padding_before(align, padding);

    if (align == '=') {
        buffer_string(out, prefix);
        write_fill(out, spec->fill, before);
    } else {
        write_fill(out, spec->fill, before);
        buffer_string(out, prefix);
    }
    buffer_add(out, body, size);
    write_fill(out, spec->fill, padding - before);
}

/* ---- Applying a spec ---- */

static bool suits_text(const format_spec *spec) {
    if (spec->type != '\0' && spec->type != 's')
        return false;
    bool is_for_numbers = spec->sign != '\0' || spec->alternate || spec->grouping != '\0' ||
                          spec->no_negative_zero || spec->align == '=';
    return !is_for_numbers;
}

/* A precision cuts the text to so many characters. */
static bool write_text(buffer *out, const format_spec *spec, const sn_value *text) {
    if (!suits_text(spec))
        return false;
    size_t size = text->length;
    if (spec->precision != SPEC_ABSENT)
        size = character_offset(text->bytes, text->length, (size_t)spec->precision);
    buffer_padded(out, spec, spec_alignment(spec, '<'), "", text->bytes, size);
    return true;
}

/* An int or a bool may also have a float's type, and is then written as a float. */
static bool write_number(buffer *out, const format_spec *spec, const sn_value *number) {
    bool has_no_type = spec->type == '\0';
    if (number->kind != SN_FLOAT && (has_no_type || spec_type_is_one_of(spec, "bcdnoxX")))
        return buffer_int_with_spec(out, spec, number->integer);
    if (!has_no_type && !spec_type_is_one_of(spec, "eEfFgGn%"))
        return false;
    buffer_float_with_spec(out, spec, sn_as_float(number));
    return true;
}

bool buffer_with_spec(buffer *out, const sn_value *value, const char *spec) {
    format_spec parsed;
    if (!parse_spec(spec, &parsed))
        return false;
    if (is_plain_number(value))
        return write_number(out, &parsed, value);
    if (value->kind == SN_TEXT)
        return write_text(out, &parsed, value);
    return false;
}
