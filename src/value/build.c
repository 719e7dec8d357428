/* sn_build: a value from a pattern and C arguments.
 *
 * Building goes on to the end of the pattern after a failure, so that each `o` argument is still
 * released. */
#include "value/key_text.h"
#include "value/value.h"

/* The rest of the pattern, and the arguments that it has not used yet. */
typedef struct {
    const char *pattern;
    va_list args;
} pattern_reader;

static sn_value *build_item(pattern_reader *reader);

static bool is_separator(char symbol) { return symbol == ' ' || symbol == ',' || symbol == ':'; }

/* Returns the next symbol without moving past it, or NUL at the end. */
static char peek_symbol(pattern_reader *reader) {
    while (is_separator(*reader->pattern))
        reader->pattern++;
    return *reader->pattern;
}

/* Returns the next symbol and moves past it, or returns NUL at the end. */
static char read_symbol(pattern_reader *reader) {
    char symbol = peek_symbol(reader);
    if (symbol != '\0')
        reader->pattern++;
    return symbol;
}

/* Whether the container that `closer` ends has no more items. If so, it moves past the closer. */
static bool read_end(pattern_reader *reader, char closer) {
    char symbol = peek_symbol(reader);
    if (symbol != closer && symbol != '\0')
        return false;
    read_symbol(reader);
    return true;
}

static sn_value *build_list(pattern_reader *reader, char closer) {
    sn_value *items = empty_list();
    while (!read_end(reader, closer))
        items = list_append(items, build_item(reader));
    return items;
}

static sn_value *build_key(pattern_reader *reader) {
    if (peek_symbol(reader) != 's')
        return build_item(reader);
    read_symbol(reader);
    return key_string(va_arg(reader->args, const char *));
}

static sn_value *build_record(pattern_reader *reader) {
    sn_value *keys = empty_list();
    sn_value *items = empty_list();
    while (!read_end(reader, '}')) {
        keys = list_append(keys, build_key(reader));
        items = list_append(items, build_item(reader));
    }
    return record_of(keys, items);
}

/* Returns the next argument, which is a value, or none if it is NULL. */
static sn_value *read_value_argument(pattern_reader *reader) {
    sn_value *value = va_arg(reader->args, sn_value *);
    if (value == NULL)
        return sn_none();
    return value;
}

static sn_value *build_item(pattern_reader *reader) {
    switch (read_symbol(reader)) {
    case '(':
        return list_to_tuple(build_list(reader, ')'));
    case '[':
        return build_list(reader, ']');
    case '{':
        return build_record(reader);
    case 'n':
        return sn_none();
    case 's':
        return sn_string(va_arg(reader->args, const char *));
    case 'i':
        return sn_int(va_arg(reader->args, int64_t));
    case 'f':
        return sn_float(va_arg(reader->args, double));
    case 'b':
        return sn_bool(va_arg(reader->args, int));
    case 'v':
        return retain(read_value_argument(reader));
    case 'o':
        return read_value_argument(reader);
    default:
        return sn_fail(SN_FAULT_VALUE, "sn_build: bad pattern");
    }
}

sn_value *sn_build(const char *pattern, ...) {
    pattern_reader reader = {.pattern = pattern};
    va_start(reader.args, pattern);
    sn_value *value = build_item(&reader);
    va_end(reader.args);
    return value;
}
