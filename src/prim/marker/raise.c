/* raise (message, cause, fault, reason): fails its row, and has no result. The operands are the
 * facts that an attempt gives, so a failure that has been caught can be raised again. The cause may
 * be none, and the last two are an sn_fault and an sn_reason. */
#include "prim/prim.h"

enum { MESSAGE, CAUSE, FAULT, REASON, OPERAND_COUNT };

static sn_value *raise_shape(sn_value *params) {
    (void)params;
    return flat_shape(OPERAND_COUNT);
}

static sn_value *raise_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, MESSAGE, TYPE_TEXT);
    if (failure == NULL)
        failure = wrong_type(in, FAULT, TYPE_INT);
    if (failure == NULL)
        failure = wrong_type(in, REASON, TYPE_INT);
    if (failure != NULL)
        return failure;
    return empty_tuple();
}

static sn_value *raise_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, MESSAGE, TYPE_TEXT);
    if (failure != NULL)
        return failure;
    int64_t fault = sn_as_int(in[FAULT]);
    int64_t reason = sn_as_int(in[REASON]);
    if (fault < SN_FAULT_TYPE || fault > SN_FAULT_HOST)
        return sn_fail(SN_FAULT_VALUE, "raise: %lld is not the fault of a row", (long long)fault);
    if (reason < SN_REASON_OTHER || reason > SN_REASON_BAD_FIELD)
        return sn_fail(SN_FAULT_VALUE, "raise: %lld is not a reason", (long long)reason);

    failure_info info = {.reason = (sn_reason)reason};
    if (in[CAUSE]->kind == SN_TEXT || in[CAUSE]->kind == SN_HOST)
        info.cause = in[CAUSE];
    return failure_new((sn_fault)fault, &info, "%s", sn_as_text(in[MESSAGE]));
}

sn_prim raise_prim = {
    .name = "raise",
    .flags = SN_PRIM_KEPT,
    .shape = raise_shape,
    .type = raise_type,
    .eval = raise_eval,
    .eval_column = eval_each_row,
    .passes = passes_nothing,
};
