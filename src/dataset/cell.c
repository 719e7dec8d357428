/* Cells as text. */
#include "dataset/cell.h"
#include "base/unicode.h"
#include "value/host.h"
#include "value/tree.h"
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

sn_value *cell_json(sn_value *value) {
    if ((value->holds & HOLDS_HOST) == 0)
        return sn_to_json(value);

    sn_value *printed = tree_map(value, print_host_value, NULL);
    sn_value *json = sn_to_json(printed);
    release(printed);
    return json;
}

sn_value *cell_text(sn_value *value) {
    sn_value *printed = print_host_value(value, NULL);
    if (printed->kind == SN_TEXT)
        return printed;

    sn_value *json = cell_json(printed);
    release(printed);
    return json;
}

/* ---- Formulas ---- */

static bool is_sign(char byte) { return byte == '+' || byte == '-'; }

/* Whether a text is a number such as -1,5 or +2e-3, which only starts like a formula. */
static bool is_signed_number(const sn_value *text) {
    if (!is_sign(text->bytes[0]))
        return false;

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
