/* What all control primitives share: how an equation lines up with its sub-programs, and the checks
 * of that. The primitives themselves are in call.c, switch.c and loops.c. */
#include "ir/control.h"
#include "ir/arguments.h"
#include "ir/control_rules.h"
#include "value/repr.h"

/* ---- Lining up ---- */

size_t carry_count(const sn_eqn *eqn) {
    if (eqn->prim->control == CONTROL_SCAN)
        return (size_t)sn_as_int(eqn_param(eqn, "carries"));
    if (eqn->prim->control == CONTROL_WHILE || eqn->prim->control == CONTROL_FIXPOINT)
        return eqn->own_count;
    return 0;
}

size_t state_count(const sn_eqn *eqn) {
    if (eqn->prim->control != CONTROL_FIXPOINT)
        return 0;
    const sn_value *count = eqn_param(eqn, "state");
    if (count == NULL)
        return eqn->own_count;
    return (size_t)sn_as_int(count);
}

size_t operand_of_input(const sn_eqn *eqn, size_t sub, size_t index) {
    size_t arg_count = code_of(sub_of(eqn, sub))->arg_count;
    if (index < arg_count)
        return key_count(eqn) + index;
    return extras_start(eqn, sub) + (index - arg_count);
}

size_t result_of_output(const sn_eqn *eqn, size_t sub, size_t index) {
    bool is_condition = sub < body_index(eqn);
    if (!is_condition)
        return status_count(eqn) + index;
    if (index == 0)
        return SIZE_MAX;

    /* The condition's other outputs come after all those of the body. */
    const code *body = code_of(sub_of(eqn, WHILE_SUB_BODY));
    return body->output_count + (index - 1);
}

/* ---- For `shape` rules ---- */

sn_value *control_sub_in_shape(sn_value *sub, const char *role) {
    sn_value *failure = not_a_program(sub);
    if (failure != NULL)
        return failure_prefixed(failure, "%s: ", role);
    return retain(code_of(sub)->in_shape);
}

sn_value *control_body_shape(sn_value *params) {
    return control_sub_in_shape(sn_field(params, "body"), "body");
}

/* ---- For `type` rules ---- */

sn_value *control_check_sub_count(const sn_eqn *eqn, size_t count) {
    if (sub_count(eqn) == count)
        return NULL;
    return sn_fail(SN_FAULT_TYPE, "a program is out of place");
}

sn_value *control_check_operands(const sn_eqn *eqn, size_t sub, sn_value *const *in,
                                 size_t whole_count) {
    const code *program = code_of(sub_of(eqn, sub));
    if (key_count(eqn) + program->arg_count != eqn->own_count)
        return sn_fail(SN_FAULT_ASSERT, "a sub-program takes %s, which is not what it is given",
                       SHOW(program->in_shape));

    for (size_t i = 0; i < program->arg_count; i++) {
        sn_value *given = in[key_count(eqn) + i];
        if (i >= whole_count) {
            sn_type *rows_type = sn_type_of(given);
            given = type_row(rows_type);
            if (given == NULL)
                return sn_fail(SN_FAULT_TYPE, "expected a list or an array, got %s",
                               SHOW(rows_type));
        }

        sn_value *failure = check_input_fits(program, i, given);
        if (failure != NULL)
            return failure_in_arguments(failure, program);
    }
    return NULL;
}

sn_value *control_output_types(const code *program) {
    sn_value *types = empty_list();
    for (size_t i = 0; i < program->output_count; i++)
        types = list_append(types, atom_type(program, program->outputs[i]));
    return types;
}
