/* dce, or dead code elimination: leaving out the work that no output needs.
 *
 * A zero stands for each result of an equation that is left out. So a loop or a switch that stays
 * keeps its signature, and only its sub-programs shrink. */
#include "derive/types.h"
#include "transform/activity.h"
#include "transform/equation.h"

static values prune_equation(sn_builder *builder, const sn_eqn *eqn, values operands, void *state);

static sn_ir *prune_sub(sn_builder *builder, const activity *active, const sn_eqn *eqn, size_t sub,
                        values operands) {
    opened_program inner = open_sub(builder, eqn, sub, operands);
    values outputs = walk(inner.builder, inner.code, inner.inputs, prune_equation,
                          sub_activity(active, eqn, sub));
    return builder_end(inner.builder, signature_of(inner.code), outputs);
}

static values prune_control(sn_builder *builder, const activity *active, const sn_eqn *eqn,
                            values operands) {
    values subs = {0};
    for (size_t i = 0; i < sub_count(eqn); i++)
        values_push(builder->pool, &subs, prune_sub(builder, active, eqn, i, operands));

    values results =
        emit_control(builder, eqn, without_extras(eqn, operands), subs, carry_count(eqn));
    for (size_t i = 0; i < results.count; i++) {
        if (!is_active(active, (atom)(eqn->out + i)))
            results.items[i] = zero_for(results.items[i]);
    }
    return results;
}

/* `state` is the activity of the equation's program. */
static values prune_equation(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    const activity *active = state;
    if (!equation_is_active(active, eqn))
        return zeros_for(builder, result_types(eqn));
    if (is_entered(active, eqn))
        return prune_control(builder, active, eqn, operands);
    return emit_copy(builder, eqn, operands);
}

/* Returns a flag for each output from the prefix tree `used`, or NULL when memory runs out. */
static const bool *read_used_outputs(sn_builder *builder, const code *program, sn_value *used) {
    if (used == NULL)
        used = sn_bool(true);
    sn_value *leaves = shape_leaves(program->out_shape, used, is_flag);
    values flags = items_of(builder_take(builder, failure_prefixed(leaves, "out_used")));

    bool *is_used = pool_alloc(builder->pool, program->output_count, sizeof *is_used);
    if (is_used == NULL)
        return NULL;
    for (size_t i = 0; i < flags.count; i++) {
        if (is_container(flags.items[i]))
            builder_take(builder, sn_fail(SN_FAULT_VALUE, "out_used has %s for one output",
                                          SHOW(flags.items[i])));
        is_used[i] = sn_as_int(flags.items[i]) != 0;
    }
    return is_used;
}

/* Records what the used outputs need, and returns all the outputs. */
static values prune_program(const opened_program *program, sn_value *used) {
    const bool *is_used = read_used_outputs(program->builder, program->code, used);
    if (is_used == NULL)
        return (values){0};
    activity_query query = {.purpose = FOR_DCE, .used_outputs = is_used};
    activity *active = analyse_activity(program->builder, program->code, &query);
    if (active == NULL)
        return (values){0};

    values outputs = walk(program->builder, program->code, program->inputs, prune_equation, active);
    for (size_t i = 0; i < outputs.count; i++) {
        if (!is_used[i] && is_zero(outputs.items[i]))
            outputs.items[i] = sn_none();
    }
    return outputs;
}

sn_ir *sn_dce(sn_ir *ir, sn_value *used) {
    opened_program program;
    sn_value *failure = open_program(&program, ir);
    if (failure != NULL)
        return failure;

    values outputs = prune_program(&program, used);
    sn_ir *pruned = builder_end(program.builder, signature_of(program.code), outputs);
    return builder_free(program.builder, pruned);
}
