/* Cells as a program takes them: numbers, truths and JSON are read out of text, and JSON's lists
 * and objects become the program's tuples and records. What could be misread is refused. */
#include "job/rows.h"
#include "value/repr.h"
#include "value/tree.h"
#include "value/type.h"
#include <string.h>
#include <strings.h>

enum { LONGEST_WORD = 400 };

bool is_blank(const sn_value *cell) {
    return !cell || cell->kind == SN_NONE ||
           (cell->kind == SN_TEXT && after_spaces(cell->bytes) == cell->bytes + cell->length);
}

sn_value *parts_of(sn_value *wanted) {
    wanted = wanted->kind == SN_HOLE ? sn_type_of(wanted) : wanted;
    wanted = type_is(wanted, SN_TYPE_TREE) ? wanted->aux : wanted;
    return is_container(wanted) ? wanted : NULL;
}

static bool is_static(const sn_value *wanted) {
    for (size_t i = 0; is_container(wanted) && i < wanted->length; i++)
        if (!is_static(wanted->items[i]))
            return false;
    return wanted->kind != SN_HOLE && wanted->kind != SN_TYPE;
}

bool needs_no_cell(sn_value *wanted) {
    return is_static(wanted) || type_is(sn_type_of(wanted), SN_TYPE_OPTIONAL);
}

/* Text without the spaces around it; "" if it is long, or has more than one word. */
static void lone_word(const sn_value *text, char word[static LONGEST_WORD]) {
    const char *start = after_spaces(text->bytes);
    size_t size = strcspn(start, " \t\r\n\xc2");
    bool lone = size < LONGEST_WORD && after_spaces(start + size) == text->bytes + text->length;
    snprintf(word, LONGEST_WORD, "%.*s", lone ? (int)size : 0, start);
}

static sn_value *truth_in(sn_value *text) {
    static const char *const words[] = {"false", "true", "no", "yes", "n", "y", "0", "1"};
    char word[LONGEST_WORD];
    lone_word(text, word);
    for (size_t i = 0; i < sizeof words / sizeof *words; i++)
        if (!strcasecmp(word, words[i]))
            return sn_bool(i % 2);
    return retain(text);
}

/* The same for a number, with a plain minus sign, and a plain space between groups of digits. */
static void number_word(const sn_value *text, char word[static LONGEST_WORD]) {
    const char *at = after_spaces(text->bytes), *end = text->bytes + text->length;
    size_t size = 0;
    for (; after_spaces(at) < end && size + 1 < LONGEST_WORD; size++) {
        bool minus = !strncmp(at, "\u2212", 3), narrow = !strncmp(at, "\u202f", 3),
             wide = !strncmp(at, "\u00a0", 2);
        word[size] = minus ? '-' : narrow || wide ? ' ' : *at ? *at : '?';
        at += minus || narrow ? 3 : wide ? 2 : 1;
    }
    word[after_spaces(at) < end ? 0 : size] = '\0';
}

static size_t digits_at(const char *text) { return strspn(text, "0123456789"); }

/* Drops thousands marks that cannot be decimal marks: 1,234.5, 1.234,5, 1,234,567 and 1 234. */
static bool ungroup(char *digits) {
    size_t lead = digits_at(digits), groups = 0;
    char mark = digits[lead], *rest = digits + lead;
    for (; mark && strchr(",. '", mark) && *rest == mark && digits_at(rest + 1) == 3; rest += 4)
        groups++;
    bool decimals = (*rest == '.' || *rest == ',') && *rest != mark;
    if (!groups || !lead || lead > 3 || (*rest && !decimals) ||
        (groups == 1 && !decimals && strchr(",.", mark)))
        return false;
    for (char *from = digits, *to = digits; (*to = *from++);)
        to += *to != mark;
    return true;
}

/* JSON's numbers, and also +1, 007, .5 and 2,5. One comma before three digits could be either a
 * decimal mark or a thousands mark. */
static sn_value *number_in(sn_value *text) {
    char word[LONGEST_WORD], json[LONGEST_WORD + 2];
    number_word(text, word);
    char *digits = word + (*word == '+' || *word == '-');
    bool grouped = ungroup(digits);
    char *comma = strchr(digits, ',');
    if (comma && !grouped && *digits != '0' && strspn(comma + 1, "0123456789") == 3)
        return sn_fail(SN_FAULT_VALUE,
                       ": %s is ambiguous; write numbers with a decimal point and "
                       "no thousands marks",
                       SHOW(text));
    if (comma)
        *comma = '.';
    while (digits[0] == '0' && digits[1] >= '0' && digits[1] <= '9')
        digits++;
    snprintf(json, sizeof json, "%s%s%s", *word == '-' ? "-" : "", *digits == '.' ? "0" : "",
             digits);
    sn_value *number = sn_from_json(json, strlen(json));
    bool read = number->kind == SN_INT || number->kind == SN_FLOAT || number == out_of_memory();
    return read && *digits != '-' && *digits != ' ' ? number : releasing(number, retain(text));
}

static sn_value *conformed_scalar(sn_type *type, sn_value *cell) {
    bool text = cell->kind == SN_TEXT;
    sn_value *value = type == TYPE_TEXT && cell->kind != SN_BYTES ? cell_text(cell)
                      : text && type == TYPE_BOOL                 ? truth_in(cell)
                      : text && type_is_number(type)              ? number_in(cell)
                                                                  : retain(cell);
    double real = sn_as_float(value);
    if (type == TYPE_INT && value->kind == SN_FLOAT && real > -0x1p53 && real < 0x1p53 &&
        real == (double)(int64_t)real)
        value = releasing(value, sn_int((int64_t)real));
    if (type == TYPE_BOOL && value->kind == SN_INT && (real == 0 || real == 1))
        value = releasing(value, sn_bool(real == 1));
    return releasing(value, type_admit(type, value));
}

/* Each item is like its own among `parts`, or else like `each`. */
static sn_value *conformed_items(sn_value *parts, sn_type *each, sn_value *cell) {
    sn_value *keys = sn_keys(parts);
    if (!is_container(cell) || !keys != !is_keyed(cell) ||
        (parts && !keys && cell->length != parts->length))
        return sn_fail(SN_FAULT_TYPE, ": expected %s, got %s",
                       parts ? SHOW(sn_type_of(parts)) : "a list", SHOW(cell));
    sn_value *items = container_new(parts, parts ? parts->length : cell->length);
    for (size_t i = 0; items && i < items->length; i++) {
        sn_value *item = sn_item(cell, keys ? column_index(sn_keys(cell), keys->items[i]) : i);
        if (failed(item = conformed(parts ? parts->items[i] : each, item)))
            return releasing(items, failure_in_item(item, parts ? parts : cell, i));
        items->items[i] = item;
    }
    return container_seal(items);
}

sn_value *conformed(sn_value *wanted, sn_value *cell) {
    if (is_static(wanted))
        return retain(wanted);
    sn_value *parts = parts_of(wanted);
    sn_type *type = parts ? TYPE_ANY : sn_type_of(wanted);
    if (type_is(type, SN_TYPE_OPTIONAL))
        return is_blank(cell) ? sn_none() : conformed(type->aux, cell);
    bool nested = parts || type_is(type, SN_TYPE_LIST) || type_is(type, SN_TYPE_ARRAY);
    if (!nested && (type_is_open(type) || type_is(type, SN_TYPE_TREE)))
        return type_admit(type, cell ? cell : sn_none());
    if (is_blank(cell) && !(type == TYPE_TEXT && cell && cell->kind == SN_TEXT))
        return sn_fail(SN_FAULT_VALUE, ": the value is missing");
    if (!nested)
        return conformed_scalar(type, cell);
    sn_value *value = cell->kind == SN_TEXT
                          ? failure_prefixed(sn_from_json(cell->bytes, cell->length), ": ")
                          : retain(cell);
    if (failed(value) || (!parts && (value->kind == SN_ARRAY || type_is(type, SN_TYPE_ARRAY))))
        return releasing(value, type_admit(type, value));
    return releasing(value, conformed_items(parts, type->aux, value));
}
