/* None, bools and numbers, and the readers that serve values of any kind. */
#include "value/value.h"

static sn_value none = {.kind = SN_NONE};
static sn_value truths[] = {
    [false] = {.kind = SN_BOOL, .integer = 0},
    [true] = {.kind = SN_BOOL, .integer = 1},
};

sn_kind sn_kind_of(const sn_value *value) { return value->kind; }

sn_value *sn_none(void) { return &none; }

sn_value *sn_bool(bool truth) { return &truths[truth]; }

sn_value *sn_int(int64_t number) {
    sn_value *value = value_new(SN_INT, 0);
    if (value == NULL)
        return out_of_memory();
    value->integer = number;
    return value;
}

sn_value *sn_float(double number) {
    sn_value *value = value_new(SN_FLOAT, 0);
    if (value == NULL)
        return out_of_memory();
    value->real = number;
    return value;
}

int64_t sn_as_int(const sn_value *value) {
    if (value == NULL)
        return 0;
    if (value->kind == SN_INT || value->kind == SN_BOOL || value->kind == SN_HOLE)
        return value->integer;
    return 0;
}

double sn_as_float(const sn_value *value) {
    if (value != NULL && value->kind == SN_FLOAT)
        return value->real;
    return (double)sn_as_int(value);
}

size_t sn_length(const sn_value *value) {
    if (value == NULL)
        return 0;
    bool has_length = value->kind >= SN_TEXT && value->kind <= SN_NODE;
    if (!has_length)
        return 0;
    return value->length;
}
