/* Cells as text. */
#include "dataset/cell.h"
#include "base/decimal.h"
#include "base/unicode.h"
#include "value/host.h"
#include "value/json.h"
#include "value/json_mend.h"
#include "value/text_mark.h"
#include "value/tree.h"
#include <math.h>
#include <string.h>

const char *after_spaces(const char *text) {
    const size_t no_break_size = strlen(NO_BREAK_SPACE);
    for (;;) {
        text += strspn(text, " \t\r\n");
        if (strncmp(text, NO_BREAK_SPACE, no_break_size) != 0)
            return text;
        text += no_break_size;
    }
}

bool is_blank_cell(const sn_value *cell) {
    if (cell == NULL || cell->kind == SN_NONE)
        return true;
    return cell->kind == SN_TEXT && after_spaces(cell->bytes) == cell->bytes + cell->length;
}

/* ---- Values as text ---- */

/* Returns a host value as it prints, if its class can print it, and any other leaf as it is. */
static sn_value *print_host_value(sn_value *leaf, void *unused) {
    (void)unused;
    if (leaf->kind != SN_HOST || class_of(leaf)->format == NULL)
        return retain(leaf);
    return class_of(leaf)->format(leaf->object, "", 0, "");
}

/* Does what print_host_value does. A host keeps an integer past 64 bits as a value of its own, so
 * what prints as one is a number. */
static sn_value *host_value_for_json(sn_value *leaf, void *unused) {
    sn_value *printed = print_host_value(leaf, unused);
    if (leaf->kind != SN_HOST || printed->kind != SN_TEXT ||
        !is_long_integer(printed->bytes, printed->length))
        return printed;

    sn_value *digits = text_trusted(printed->bytes, printed->length);
    release(printed);
    return text_marked(digits, MARK_LONG_INTEGER);
}

/* Returns what `write` makes of a value, once `print` has replaced its host values. */
static sn_value *write_printed(sn_value *value, sn_value *(*print)(sn_value *, void *),
                               sn_value *(*write)(sn_value *)) {
    if ((value->holds & HOLDS_HOST) == 0)
        return write(value);

    sn_value *printed = tree_map(value, print, NULL);
    sn_value *json = write(printed);
    release(printed);
    return json;
}

sn_value *cell_json(sn_value *value) {
    return write_printed(value, host_value_for_json, json_write_any_number);
}

sn_value *cell_text(sn_value *value) {
    if (has_mark(value, MARK_LONG_INTEGER))
        return text_trusted(value->bytes, value->length);
    if (value->kind == SN_FLOAT && sn_attachment(value) != NULL)
        return retain(sn_attachment(value));
    if (value->kind == SN_FLOAT) {
        buffer number = {0};
        buffer_float(&number, value->real);
        return buffer_finish(&number);
    }

    sn_value *printed = print_host_value(value, NULL);
    if (printed->kind == SN_TEXT)
        return printed;
    sn_value *json = write_printed(printed, print_host_value, sn_to_json);
    release(printed);
    return json;
}

bool is_nan(const sn_value *value) { return value->kind == SN_FLOAT && isnan(value->real); }

/* ---- Formulas ---- */

static bool is_sign(char byte) { return byte == '+' || byte == '-'; }

/* Whether a text is a number such as -1,5, +2e-3 or -inf, which only starts like a formula. */
static bool is_signed_number(const sn_value *text) {
    if (!is_sign(text->bytes[0]))
        return false;
    if (text_is(text, "-inf"))
        return true;

    const char *digits = text->bytes + 1;
    const char *end = digits + strspn(digits, "0123456789.,");
    if (end > digits && (*end == 'e' || *end == 'E')) {
        end++;
        if (is_sign(*end))
            end++;
        end += strspn(end, "0123456789");
    }
    return end == text->bytes + text->length;
}

bool is_formula(const sn_value *text) {
    char first = text->bytes[strspn(text->bytes, "' \t\r\n")];
    bool starts_formula = first == '=' || first == '@' || is_sign(first);
    return starts_formula && !is_signed_number(text);
}
