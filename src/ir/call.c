/* The control primitives that run one body one time: call, once and attempt. */
#include "ir/control_rules.h"
#include "ir/list_tree.h"

/* The operands are the row count, for which any leaf stands here, and then the body's arguments. */
static sn_value *once_shape(sn_value *params) {
    return shape_of(sn_build("(bo)", true, control_body_shape(params)));
}

static sn_value *call_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = control_check_sub_count(eqn, 1);
    if (failure != NULL)
        return failure;
    failure = control_check_operands(eqn, 0, in, ALL_OPERANDS_WHOLE);
    if (failure != NULL)
        return failure;

    const code *body = code_of(sub_of(eqn, 0));
    return list_to_tree(control_output_types(body), body->out_shape);
}

static sn_type *attempt_error_type(const sn_eqn *eqn) {
    if (!eqn_flag(eqn, "facts"))
        return TYPE_TEXT;
    sn_value *fields =
        sn_build("{s:v, s:v, s:v, s:v, s:v}", "message", TYPE_TEXT, "cause", TYPE_ANY, "fault",
                 TYPE_INT, "reason", TYPE_INT, "is_from_host", TYPE_BOOL);
    if (failed(fields))
        return fields;
    sn_type *type = sn_type_of(fields);
    release(fields);
    return type;
}

static sn_value *attempt_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_type *error_type = attempt_error_type(eqn);
    return sn_build("(voo)", TYPE_BOOL, error_type, call_type(eqn, in));
}

sn_prim call_prim = {
    .name = "call",
    .control = CONTROL_CALL,
    .shape = control_body_shape,
    .type = call_type,
};

sn_prim once_prim = {
    .name = "once",
    .control = CONTROL_ONCE,
    .shape = once_shape,
    .type = call_type,
};

sn_prim attempt_prim = {
    .name = "attempt",
    .control = CONTROL_ATTEMPT,
    .shape = control_body_shape,
    .type = attempt_type,
};
