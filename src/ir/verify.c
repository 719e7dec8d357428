/* The verifier. It records each equation of a program again, so that all the checks of the builder
 * and of the primitives' rules apply, and throws the new program away. */
#include "ir/builder_internal.h"

static values verify_equation(sn_builder *builder, const sn_eqn *eqn, values in, void *unused);

/* The walk has NULL for a variable that nothing has defined yet. */
static void check_operands_are_set(sn_builder *builder, const sn_eqn *eqn, values in) {
    for (size_t i = 0; i < in.count; i++) {
        if (in.items[i] == NULL) {
            builder_take(builder, sn_fail(SN_FAULT_VALUE, "%s uses a variable before it is set",
                                          eqn->prim->name));
            return;
        }
    }
}

static void verify_subs(sn_builder *builder, const sn_eqn *eqn, values in) {
    for (size_t i = 0; i < sub_count(eqn) && can_build(builder); i++) {
        opened_program sub = open_sub(builder, eqn, i, in);
        walk_to_end(&sub, verify_equation, NULL);
    }
}

/* Returns the tree of an equation's own operands, as emit_checked takes it. */
static sn_value *operand_tree(sn_builder *builder, const sn_eqn *eqn, values in) {
    values own = values_slice(in, 0, eqn->own_count);
    if (eqn->prim->shape != NULL)
        return tree_of(builder, eqn->in_shape, own);

    /* Each constant goes in a hole, so that a container is not taken for more of the tree. */
    values wrapped = values_concat(builder->pool, own, (values){0});
    for (size_t i = 0; i < wrapped.count; i++) {
        if (wrapped.items[i]->kind != SN_TRACER)
            wrapped.items[i] = builder_take(builder, hole_new(0, retain(wrapped.items[i])));
    }
    return tree_of(builder, eqn->in_shape, wrapped);
}

static sn_value *result_type_tree(sn_builder *builder, const sn_eqn *eqn) {
    if (eqn->out_shape == NULL)
        return eqn_result_type(eqn, 0);
    values types = {.items = eqn->code->types + eqn->out, .count = eqn->out_count};
    return tree_of(builder, eqn->out_shape, types);
}

values builder_emit_again(sn_builder *builder, const sn_eqn *eqn, values in, sn_value *params) {
    sn_eqn like = *eqn;
    like.params = params;
    sn_value *operands = operand_tree(builder, eqn, in);
    sn_value *types = result_type_tree(builder, eqn);
    return emit_checked(builder, &like, operands, types);
}

static values verify_equation(sn_builder *builder, const sn_eqn *eqn, values in, void *unused) {
    (void)unused;
    check_operands_are_set(builder, eqn, in);
    verify_subs(builder, eqn, in);
    if (!can_build(builder))
        return (values){0};

    sn_value *params = builder_take(builder, closed_params(eqn, in.items));
    return builder_emit_again(builder, eqn, in, params);
}

sn_value *sn_ir_verify(sn_ir *ir) {
    sn_ir *again = rewrite(ir, verify_equation, NULL);
    if (failed(again))
        return again;
    release(again);
    return sn_none();
}
