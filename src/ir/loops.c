/* The control primitives that repeat their body: while_loop, fixpoint, scan and map. ir/control.h
 * says what carries and stacked outputs are. */
#include "ir/control_rules.h"
#include "ir/list_tree.h"
#include "value/repr.h"

/* ---- What all loops share ---- */

/* Returns NULL if the param of this name is absent or is a count, or else a failure. */
static sn_value *check_count_param(const sn_eqn *eqn, const char *name) {
    const sn_value *count = eqn_param(eqn, name);
    if (count == NULL || (count->kind == SN_INT && count->integer >= 0))
        return NULL;
    return sn_fail(SN_FAULT_VALUE, "%s must be an int of at least 0, not %s", name, SHOW(count));
}

/* Returns the type of an array of `length` rows. It fails if that would have too many cells. */
static sn_type *array_of_rows(sn_type *row, const sn_value *length) {
    sn_value *detail = sn_build("[vv]", type_cell(row), length);
    for (size_t axis = 0; axis < type_rank(row); axis++)
        detail = list_append(detail, sn_int((int64_t)type_dim(row, axis)));
    detail = list_to_tuple(detail);

    sn_type *type = sn_type_new(SN_TYPE_ARRAY, detail);
    release(detail);
    return type;
}

/* Returns the type of an output once it is stacked over the steps. */
static sn_type *stacked_type(const sn_eqn *eqn, sn_type *row) {
    if (eqn->prim->control != CONTROL_SCAN)
        return type_list(row);
    const sn_value *length = eqn_param(eqn, "length");
    if (length == NULL || !type_is_number(type_cell(row)) || type_rank(row) == MAX_RANK)
        return type_list(row);
    return array_of_rows(row, length);
}

/* Returns the failure for a carry that the body takes with one type and gives with another. */
static sn_value *carry_changes_type(const code *body, size_t carry) {
    sn_type *before = input_type(body, carry);
    sn_type *after = atom_type(body, body->outputs[carry]);
    sn_value *failure =
        sn_fail(SN_FAULT_ASSERT, " goes in as %s and comes out as %s", SHOW(before), SHOW(after));
    failure = failure_at_hole(failure, body->out_shape, carry);
    return failure_prefixed(failure, "the state");
}

/* Checks a loop's body against the operands. Returns a list with the type of the result that each
 * of its outputs becomes, or a failure. */
static sn_value *body_result_types(const sn_eqn *eqn, sn_value *const *in) {
    const code *body = code_of(sub_of(eqn, body_index(eqn)));
    size_t carries = carry_count(eqn);
    if (carries > body->arg_count || carries > body->output_count)
        return sn_fail(SN_FAULT_ASSERT,
                       "the body takes %s and gives %s, but must give back what it carries",
                       SHOW(body->in_shape), SHOW(body->out_shape));
    sn_value *failure = control_check_operands(eqn, body_index(eqn), in, carries);
    if (failure != NULL)
        return failure;

    sn_value *types = empty_list();
    for (size_t i = 0; i < carries; i++) {
        sn_type *type = type_unify(input_type(body, i), atom_type(body, body->outputs[i]));
        if (type == NULL) {
            release(types);
            return carry_changes_type(body, i);
        }
        types = list_append(types, type);
    }
    for (size_t i = carries; i < body->output_count; i++)
        types = list_append(types, stacked_type(eqn, atom_type(body, body->outputs[i])));
    return types;
}

/* ---- while_loop ---- */

/* A body of one argument takes the whole state, and then the operands are that tree itself. */
static sn_value *while_shape(sn_value *params) {
    sn_value *arguments = control_sub_in_shape(sn_field(params, "body_ir"), "body_ir");
    if (arguments->kind != SN_TUPLE || arguments->length != 1)
        return arguments;

    sn_value *state = retain(arguments->items[0]);
    release(arguments);
    return state;
}

static sn_value *check_while_params(const sn_eqn *eqn) {
    sn_value *failure = control_check_sub_count(eqn, WHILE_SUB_COUNT);
    if (failure != NULL)
        return failure;
    if (sub_of(eqn, WHILE_SUB_CONDITION) != eqn_param(eqn, "cond_ir") ||
        sub_of(eqn, WHILE_SUB_BODY) != eqn_param(eqn, "body_ir"))
        return sn_fail(SN_FAULT_TYPE, "it takes the program cond_ir, and then body_ir");
    return check_count_param(eqn, "max_iters");
}

static sn_value *condition_gives_no_bool(const sn_value *given) {
    return sn_fail(SN_FAULT_TYPE, "the condition must give one bool, not %s", SHOW(given));
}

/* Returns NULL if the condition takes the carries and gives a bool first, or else a failure. */
static sn_value *check_condition(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = control_check_operands(eqn, WHILE_SUB_CONDITION, in, ALL_OPERANDS_WHOLE);
    if (failure != NULL)
        return failure;

    const code *condition = code_of(sub_of(eqn, WHILE_SUB_CONDITION));
    if (condition->output_count == 0)
        return condition_gives_no_bool(condition->out_shape);
    sn_type *first_type = atom_type(condition, condition->outputs[0]);
    if (!type_fits(TYPE_BOOL, first_type))
        return condition_gives_no_bool(first_type);
    return NULL;
}

static sn_value *while_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = check_while_params(eqn);
    if (failure != NULL)
        return failure;
    failure = check_condition(eqn, in);
    if (failure != NULL)
        return failure;

    const code *condition = code_of(sub_of(eqn, WHILE_SUB_CONDITION));
    const code *body = code_of(sub_of(eqn, WHILE_SUB_BODY));
    sn_value *types = body_result_types(eqn, in);
    if (condition->output_count == 1)
        return list_to_tree(types, body->out_shape);

    /* The body's tree has no place for the condition's other outputs, so the results are flat. */
    for (size_t i = 1; i < condition->output_count; i++)
        types = list_append(types, type_list(atom_type(condition, condition->outputs[i])));
    return list_to_tuple(types);
}

sn_prim while_prim = {
    .name = "while_loop",
    .control = CONTROL_WHILE,
    .shape = while_shape,
    .type = while_type,
};

/* ---- fixpoint ---- */

static sn_value *check_fixpoint_params(const sn_eqn *eqn) {
    sn_value *failure = control_check_sub_count(eqn, 1);
    if (failure != NULL)
        return failure;
    const sn_value *max_iters = eqn_param(eqn, "max_iters");
    if (max_iters == NULL)
        max_iters = sn_none();
    if (max_iters->kind != SN_INT || max_iters->integer < 1)
        return sn_fail(SN_FAULT_VALUE, "max_iters must be an int of at least 1, not %s",
                       SHOW(max_iters));
    failure = check_count_param(eqn, "adj_iters");
    if (failure != NULL)
        return failure;
    failure = check_count_param(eqn, "state");
    if (failure != NULL)
        return failure;
    if (state_count(eqn) > carry_count(eqn))
        return sn_fail(SN_FAULT_VALUE, "state must be at most %zu, the number of its carries",
                       carry_count(eqn));
    return NULL;
}

/* Returns NULL if the body gives a bool after its carries, or else a failure. */
static sn_value *check_verdict(const code *body, size_t carries) {
    if (body->output_count <= carries)
        return sn_fail(SN_FAULT_TYPE, "the body must give its state and then a bool, not %s",
                       SHOW(body->out_shape));
    sn_type *verdict = atom_type(body, body->outputs[carries]);
    if (!type_fits(TYPE_BOOL, verdict))
        return sn_fail(SN_FAULT_TYPE, "the test must give one bool, not %s", SHOW(verdict));
    return NULL;
}

static sn_value *fixpoint_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = check_fixpoint_params(eqn);
    if (failure != NULL)
        return failure;
    const code *body = code_of(sub_of(eqn, 0));
    failure = check_verdict(body, carry_count(eqn));
    if (failure != NULL)
        return failure;
    return list_to_tree(body_result_types(eqn, in), body->out_shape);
}

sn_prim fixpoint_prim = {
    .name = "fixpoint",
    .control = CONTROL_FIXPOINT,
    .shape = control_body_shape,
    .type = fixpoint_type,
};

/* ---- scan and map. A map is typed as a scan that has no carries. ---- */

static sn_value *check_scan_params(const sn_eqn *eqn) {
    sn_value *failure = control_check_sub_count(eqn, 1);
    if (failure != NULL)
        return failure;
    failure = check_count_param(eqn, "length");
    if (failure != NULL)
        return failure;
    failure = check_count_param(eqn, "carries");
    if (failure != NULL)
        return failure;

    bool has_lists = eqn->own_count > carry_count(eqn);
    if (!has_lists && eqn_param(eqn, "length") == NULL)
        return sn_fail(SN_FAULT_VALUE, "there is no list to go through, and no length");
    return NULL;
}

static sn_value *scan_or_map_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = check_scan_params(eqn);
    if (failure != NULL)
        return failure;
    const code *body = code_of(sub_of(eqn, 0));
    return list_to_tree(body_result_types(eqn, in), body->out_shape);
}

sn_prim scan_prim = {
    .name = "scan",
    .control = CONTROL_SCAN,
    .shape = control_body_shape,
    .type = scan_or_map_type,
};

sn_prim map_prim = {
    .name = "map",
    .control = CONTROL_MAP,
    .shape = control_body_shape,
    .type = scan_or_map_type,
};
