/* moment (text) {format, has_offset}
 *
 * It gives the microseconds that a date, a time or a duration stands for, by which those compare.
 * As in Python, one with an offset does not compare with one without, so it must be as said. */
#include "model/text_formats.h"
#include "prim/model/model.h"

static sn_value *moment_type(const sn_eqn *eqn, sn_value *const *operands) {
    (void)eqn;
    sn_value *failure = wrong_type(operands, 0, TYPE_TEXT);
    if (failure != NULL)
        return failure;
    return TYPE_INT;
}

static sn_value *moment_eval(const sn_eqn *eqn, sn_value *const *operands) {
    const sn_value *text = operands[0];
    const sn_value *format = eqn_param(eqn, "format");
    moment read;
    if (!read_moment(format, text, &read))
        return sn_fail(SN_FAULT_VALUE, "%s is no %s", SHOW(text), sn_as_text(format));
    if (read.has_offset != eqn_flag(eqn, "has_offset"))
        return sn_fail(SN_FAULT_TYPE,
                       "%s cannot be compared here, since only one of the two has a time zone",
                       SHOW(text));
    return sn_int(read.microseconds);
}

sn_prim moment_prim = {.name = "moment",
                       .shape = one_operand,
                       .type = moment_type,
                       .eval = moment_eval,
                       .passes = passes_steering,
                       .pull = pull_as_note};
