/* The control primitive that runs one of several branches. All branches take the same tree and give
 * the same tree, and the type of each result is one that fits what any branch gives. */
#include "ir/control_rules.h"
#include "ir/list_tree.h"
#include "value/repr.h"

/* The operands are the key, for which any leaf stands here, and then the branches' arguments. */
static sn_value *switch_shape(sn_value *params) {
    sn_ir *first_branch = sn_item(sn_field(params, "branches"), 0);
    if (first_branch == NULL)
        return sn_fail(SN_FAULT_ASSERT, "there must be at least one branch");
    return shape_of(sn_build("(bo)", true, control_sub_in_shape(first_branch, "a branch")));
}

/* The checks below return NULL, or else a failure. */

/* Checks that the items of `branches`, and nothing else, are the equation's sub-programs. */
static sn_value *check_branches_are_subs(const sn_eqn *eqn, const sn_value *branches) {
    sn_value *failure = control_check_sub_count(eqn, item_count(branches));
    for (size_t i = 0; failure == NULL && i < item_count(branches); i++)
        failure = not_a_program(branches->items[i]);
    return failure;
}

static sn_value *check_key(const sn_value *branches, sn_value *key) {
    if (sn_keys(branches) != NULL)
        return NULL;
    sn_type *type = type_cell(type_primal(sn_type_of(key)));
    if (type == TYPE_INT || type == TYPE_BOOL || type == TYPE_ANY)
        return NULL;
    return sn_fail(SN_FAULT_TYPE, "a bool or an int chooses the branch, not %s", SHOW(type));
}

/* Sets `*same` to whether two shapes differ at most in the order of their records' keys. It fails
 * only for memory. */
static sn_value *compare_shapes(const sn_value *first, sn_value *second, bool *same) {
    sn_value *leaves = shape_leaves(first, second, NULL);
    if (leaves == out_of_memory())
        return leaves;

    *same = !failed(leaves);
    for (size_t i = 0; i < item_count(leaves); i++) {
        if (leaves->items[i]->kind != SN_HOLE)
            *same = false;
    }
    release(leaves);
    return NULL;
}

/* Returns what a message calls a branch: its key, or else its index. */
static sn_value *branch_label(const sn_eqn *eqn, size_t branch) {
    sn_value *key = sn_item(sn_keys(eqn_param(eqn, "branches")), branch);
    if (key != NULL)
        return retain(key);
    return sn_int((int64_t)branch);
}

/* Returns the failure for a branch whose outputs do not go with those of the first. */
static sn_value *outputs_disagree(const sn_eqn *eqn, size_t branch) {
    sn_value *first_label = branch_label(eqn, 0);
    sn_value *first_outputs = sn_ir_outputs(sub_of(eqn, 0));
    sn_value *label = branch_label(eqn, branch);
    sn_value *outputs = sn_ir_outputs(sub_of(eqn, branch));
    sn_value *failure = sn_fail(SN_FAULT_ASSERT, "branch %s gives %s, but branch %s gives %s",
                                SHOW(first_label), SHOW(first_outputs), SHOW(label), SHOW(outputs));
    release(first_label);
    release(first_outputs);
    release(label);
    release(outputs);
    return failure;
}

/* Checks that a branch takes the same tree as the first, and that the operands suit it. */
static sn_value *check_branch_inputs(const sn_eqn *eqn, size_t branch, sn_value *const *in) {
    sn_value *first_shape = code_of(sub_of(eqn, 0))->in_shape;
    sn_value *shape = code_of(sub_of(eqn, branch))->in_shape;
    bool same = false;
    sn_value *failure = compare_shapes(first_shape, shape, &same);
    if (failure != NULL)
        return failure;
    if (!same)
        return sn_fail(SN_FAULT_ASSERT, "one branch takes %s, but another takes %s",
                       SHOW(first_shape), SHOW(shape));
    return control_check_operands(eqn, branch, in, ALL_OPERANDS_WHOLE);
}

/* Checks that a branch gives the same tree as the first, and widens each of `types` to fit its
 * output. */
static sn_value *unify_branch_outputs(const sn_eqn *eqn, size_t branch, sn_type **types) {
    const code *first = code_of(sub_of(eqn, 0));
    const code *program = code_of(sub_of(eqn, branch));
    bool same = false;
    sn_value *failure = compare_shapes(first->out_shape, program->out_shape, &same);
    if (failure != NULL)
        return failure;
    if (!same)
        return outputs_disagree(eqn, branch);

    for (size_t i = 0; i < program->output_count; i++) {
        sn_type *unified = type_unify(types[i], atom_type(program, program->outputs[i]));
        if (unified == NULL)
            return outputs_disagree(eqn, branch);
        types[i] = unified;
    }
    return NULL;
}

static sn_value *switch_type(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *branches = eqn_param(eqn, "branches");
    sn_value *failure = check_branches_are_subs(eqn, branches);
    if (failure != NULL)
        return failure;
    failure = check_key(branches, in[0]);
    if (failure != NULL)
        return failure;

    const code *first = code_of(sub_of(eqn, 0));
    sn_value *types = control_output_types(first);
    if (failed(types))
        return types;
    for (size_t i = 0; i < sub_count(eqn); i++) {
        failure = check_branch_inputs(eqn, i, in);
        if (failure == NULL)
            failure = unify_branch_outputs(eqn, i, types->items);
        if (failure != NULL) {
            release(types);
            return failure;
        }
    }
    return list_to_tree(types, first->out_shape);
}

sn_prim switch_prim = {
    .name = "switch",
    .control = CONTROL_SWITCH,
    .shape = switch_shape,
    .type = switch_type,
};
