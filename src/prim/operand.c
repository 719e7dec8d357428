/* The messages about operands of the wrong type. */
#include "prim/operand.h"

const sn_value *shown_operand(const sn_value *operand) {
    if (operand->kind == SN_TRACER)
        return carried_type(operand);
    return operand;
}

const char *advice_for_type(const sn_type *type) {
    if (type_is(type, SN_TYPE_OPTIONAL))
        return "; give it a default with or_default";
    return "";
}

sn_value *wrong_type(sn_value *const *in, size_t position, sn_type *type) {
    sn_value *operand = in[position];
    sn_type *given = sn_type_of(operand);
    if (type_fits(type, given))
        return NULL;
    return sn_fail(SN_FAULT_TYPE, "operand %zu should be %s, but is %s%s", position + 1, SHOW(type),
                   SHOW(shown_operand(operand)), advice_for_type(given));
}
