/* The signatures of the primitives that run sub-programs.
 *
 * A loop's body gives the next carries and then any more outputs, which are stacked: a list for
 * each, or for numbers an array if the loop has a `length`. So are the outputs of a while loop's
 * test after its verdict. */
#include "ir/draft.h"

sn_value *shape_of(sn_value *tree) {
    sn_value *pair = releasing(tree, sn_flatten(tree));
    return failed(pair) ? pair : releasing(pair, retain(pair->items[0]));
}

size_t carry_count(const sn_eqn *eqn) {
    if (eqn->prim->control == CONTROL_SCAN)
        return (size_t)sn_as_int(param_of(eqn, "carries"));
    return eqn->prim->control == CONTROL_WHILE ? eqn->own_count : 0;
}

size_t operand_of_input(const sn_eqn *eqn, size_t sub, size_t i) {
    size_t args = code_of(sub_of(eqn, sub))->arg_count;
    return i < args ? key_count(eqn) + i : extras_start(eqn, sub) + i - args;
}

size_t result_of_output(const sn_eqn *eqn, size_t sub, size_t i) {
    if (sub >= body_index(eqn))
        return verdict_count(eqn) + i;
    return i ? code_of(sub_of(eqn, 1))->output_count + i - 1 : SIZE_MAX;
}

/* ---- The shapes of the operands ---- */

static sn_value *arguments_of(sn_value *program, const char *name) {
    sn_value *failure = not_a_program(program);
    return failure ? failure_prefixed(failure, "%s: ", name) : retain(code_of(program)->in_shape);
}

static sn_value *body_shape(sn_value *params) {
    return arguments_of(sn_field(params, "body"), "body");
}

static sn_value *once_shape(sn_value *params) {
    return shape_of(sn_build("(bo)", true, body_shape(params)));
}

static sn_value *switch_shape(sn_value *params) {
    sn_value *branches = sn_field(params, "branches");
    if (!sn_item(branches, 0))
        return sn_fail(SN_FAULT_ASSERT, "there must be at least one branch");
    return shape_of(sn_build("(bo)", true, arguments_of(branches->items[0], "a branch")));
}

static sn_value *while_shape(sn_value *params) {
    sn_value *shape = arguments_of(sn_field(params, "body_ir"), "body_ir");
    return shape->kind == SN_TUPLE && shape->length == 1 ? releasing(shape, retain(shape->items[0]))
                                                         : shape;
}

/* ---- The types of the results ---- */

/* Whether two shapes differ at most in the order of records' keys. */
/* If memory runs out, it sets `*failure`. */
static bool shapes_differ(const sn_value *a, sn_value *b, sn_value **failure) {
    sn_value *leaves = shape_leaves(a, b, NULL);
    bool same = !failed(leaves);
    for (size_t i = 0; same && i < leaves->length; i++)
        same = leaves->items[i]->kind == SN_HOLE;
    *failure = leaves == out_of_memory() ? leaves : NULL;
    return release(leaves), !same && !*failure;
}

static sn_value *wrong_subs(const sn_eqn *eqn, size_t count) {
    return sub_count(eqn) == count ? NULL : sn_fail(SN_FAULT_TYPE, "a program is out of place");
}

/* NULL if the operands suit the inputs of `sub`. Those from `rows` on give a row at a time. */
static sn_value *wrong_operands(const sn_eqn *eqn, size_t sub, sn_value *const *in, size_t rows) {
    const code *c = code_of(sub_of(eqn, sub));
    if (c->arg_count + key_count(eqn) != eqn->own_count)
        return sn_fail(SN_FAULT_ASSERT, "a sub-program takes %s, which is not what it is given",
                       SHOW(c->in_shape));
    for (size_t i = 0; i < c->arg_count; i++) {
        sn_value *operand = in[key_count(eqn) + i];
        sn_value *value = i < rows ? operand : type_row(sn_type_of(operand));
        if (!value)
            return sn_fail(SN_FAULT_TYPE, "expected a list or an array, got %s",
                           SHOW(sn_type_of(operand)));
        sn_value *failure = check_input_fits(c, i, value);
        if (failure)
            return failure_in_arguments(failure, c);
    }
    return NULL;
}

static sn_value *output_types(const code *c) {
    sn_value *types = empty_list();
    for (size_t i = 0; i < c->output_count; i++)
        types = list_append(types, atom_type(c, c->outputs[i]));
    return types;
}

/* Takes a list of types. A NULL `shape` stands for a flat tuple. */
static sn_value *shaped(sn_value *shape, sn_value *types) {
    if (failed(types))
        return types;
    return releasing(types, shape ? shape_fill(shape, types->items)
                                  : sn_tuple(types->items, types->length));
}

static sn_value *call_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_subs(eqn, 1);
    if (failure || (failure = wrong_operands(eqn, 0, in, SIZE_MAX)))
        return failure;
    const code *c = code_of(sub_of(eqn, 0));
    sn_value *types = shaped(c->out_shape, output_types(c));
    return verdict_count(eqn) ? sn_build("(vvo)", TYPE_BOOL, TYPE_TEXT, types) : types;
}

static sn_value *disagreement(const sn_eqn *eqn, size_t branch) {
    const sn_value *keys = sn_keys(param_of(eqn, "branches"));
    sn_value *first = sn_ir_outputs(sub_of(eqn, 0)), *other = sn_ir_outputs(sub_of(eqn, branch));
    sn_value *numbers = sn_build("(ii)", (int64_t)0, (int64_t)branch);
    sn_value *failure =
        sn_fail(SN_FAULT_ASSERT, "branch %s gives %s, but branch %s gives %s",
                SHOW(sn_item(keys ? keys : numbers, 0)), SHOW(first),
                SHOW(keys ? keys->items[branch] : sn_item(numbers, 1)), SHOW(other));
    return releasing(first, releasing(other, releasing(numbers, failure)));
}

static sn_value *switch_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *branches = param_of(eqn, "branches"), *failure = wrong_subs(eqn, branches->length);
    for (size_t i = 0; !failure && i < branches->length; i++)
        failure = not_a_program(branches->items[i]);
    sn_type *key = type_cell(type_primal(sn_type_of(in[0])));
    if (!failure && !is_keyed(branches) && key != TYPE_INT && key != TYPE_BOOL && key != TYPE_ANY)
        failure = sn_fail(SN_FAULT_TYPE, "a bool or an int chooses the branch, not %s", SHOW(key));
    if (failure)
        return failure;
    const code *first = code_of(sub_of(eqn, 0));
    sn_value *types = output_types(first);
    for (size_t i = 0; i < branches->length && !failed(types); i++) {
        const code *c = code_of(sub_of(eqn, i));
        if (shapes_differ(first->in_shape, c->in_shape, &failure))
            failure = sn_fail(SN_FAULT_ASSERT, "one branch takes %s, but another takes %s",
                              SHOW(first->in_shape), SHOW(c->in_shape));
        else if (!failure && !(failure = wrong_operands(eqn, i, in, SIZE_MAX)) &&
                 shapes_differ(first->out_shape, c->out_shape, &failure))
            failure = disagreement(eqn, i);
        for (size_t j = 0; !failure && j < c->output_count; j++)
            if (!(types->items[j] = type_unify(types->items[j], atom_type(c, c->outputs[j]))))
                failure = disagreement(eqn, i);
        if (failure)
            return releasing(types, failure);
    }
    return shaped(first->out_shape, types);
}

static sn_type *stacked_type(const sn_eqn *eqn, sn_type *row) {
    const sn_value *length = eqn->prim->control == CONTROL_SCAN ? param_of(eqn, "length") : NULL;
    if (!length || !type_is_number(type_cell(row)) || type_rank(row) == MAX_RANK)
        return type_list(row);
    sn_value *detail = sn_build("[vv]", type_cell(row), length);
    for (size_t i = 0; i < type_rank(row); i++)
        detail = list_append(detail, retain(row->aux->items[i + 1]));
    detail = shaped(NULL, detail);
    return releasing(detail, sn_type_new(SN_TYPE_ARRAY, detail));
}

/* A list: the types of the carries, and of the body's stacked outputs. */
static sn_value *loop_types(const sn_eqn *eqn, sn_value *const *in) {
    const code *c = code_of(sub_of(eqn, body_index(eqn)));
    size_t carries = carry_count(eqn);
    if (carries > c->arg_count || carries > c->output_count)
        return sn_fail(SN_FAULT_ASSERT,
                       "the body takes %s and gives %s, but must give back what it carries",
                       SHOW(c->in_shape), SHOW(c->out_shape));
    sn_value *failure = wrong_operands(eqn, body_index(eqn), in, carries), *types = empty_list();
    for (size_t i = 0; !failure && i < c->output_count; i++) {
        sn_type *type = atom_type(c, c->outputs[i]);
        sn_type *result =
            i < carries ? type_unify(input_type(c, i), type) : stacked_type(eqn, type);
        if (result)
            types = list_append(types, result);
        else
            failure = failure_prefixed(
                failure_at_hole(sn_fail(SN_FAULT_ASSERT, " goes in as %s and comes out as %s",
                                        SHOW(input_type(c, i)), SHOW(type)),
                                c->out_shape, i),
                "the state");
    }
    return failure ? releasing(types, failure) : types;
}

static sn_value *wrong_bound(const sn_eqn *eqn, const char *name) {
    const sn_value *bound = param_of(eqn, name);
    if (!bound || (bound->kind == SN_INT && bound->integer >= 0))
        return NULL;
    return sn_fail(SN_FAULT_VALUE, "%s must be an int of at least 0, not %s", name, SHOW(bound));
}

static sn_value *while_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_subs(eqn, 2);
    if (!failure &&
        (sub_of(eqn, 0) != param_of(eqn, "cond_ir") || sub_of(eqn, 1) != param_of(eqn, "body_ir")))
        failure = sn_fail(SN_FAULT_TYPE, "it takes the program cond_ir, and then body_ir");
    if (failure || (failure = wrong_bound(eqn, "max_iters")) ||
        (failure = wrong_operands(eqn, 0, in, SIZE_MAX)))
        return failure;
    const code *test = code_of(sub_of(eqn, 0)), *body = code_of(sub_of(eqn, 1));
    if (!test->output_count || !type_fits(TYPE_BOOL, atom_type(test, test->outputs[0])))
        return sn_fail(
            SN_FAULT_TYPE, "the condition must give one bool, not %s",
            SHOW(test->output_count ? atom_type(test, test->outputs[0]) : test->out_shape));
    sn_value *types = loop_types(eqn, in);
    for (size_t i = 1; i < test->output_count; i++)
        types = list_append(types, type_list(atom_type(test, test->outputs[i])));
    return shaped(test->output_count > 1 ? NULL : body->out_shape, types);
}

static sn_value *rows_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_subs(eqn, 1);
    if (failure || (failure = wrong_bound(eqn, "length")) ||
        (failure = wrong_bound(eqn, "carries")))
        return failure;
    if (carry_count(eqn) >= eqn->own_count && !param_of(eqn, "length"))
        return sn_fail(SN_FAULT_VALUE, "there is no list to go through, and no length");
    return shaped(code_of(sub_of(eqn, 0))->out_shape, loop_types(eqn, in));
}

sn_prim call_prim = {"call", .control = CONTROL_CALL, .shape = body_shape, .type = call_type};
sn_prim once_prim = {"once", .control = CONTROL_ONCE, .shape = once_shape, .type = call_type};
sn_prim attempt_prim = {"attempt", .control = CONTROL_ATTEMPT, .shape = body_shape,
                        .type = call_type};
sn_prim switch_prim = {"switch", .control = CONTROL_SWITCH, .shape = switch_shape,
                       .type = switch_type};
sn_prim while_prim = {"while_loop", .control = CONTROL_WHILE, .shape = while_shape,
                      .type = while_type};
sn_prim scan_prim = {"scan", .control = CONTROL_SCAN, .shape = body_shape, .type = rows_type};
sn_prim map_prim = {"map", .control = CONTROL_MAP, .shape = body_shape, .type = rows_type};
