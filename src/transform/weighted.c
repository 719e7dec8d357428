/* weighted: a program that also gives the product of the factors that its run reached.
 *
 * A `factor` equation says how much a run should count, and by itself has no result. This transform
 * keeps a running product, which starts at 1 and is multiplied at each factor. Each sub-program
 * with a factor in it gives its own product as one more output, and the code around it multiplies
 * that in. */
#include "derive/host_rule.h"
#include "derive/types.h"
#include "transform/equation.h"

/* The state of the walk over one program or sub-program. */
typedef struct {
    sn_value *weight; /* The product so far. */
    /* The primitive that multiplies, which all the walks share. It belongs to a later layer, so it
     * is learnt from the first factor, and until then is NULL. */
    sn_prim **multiply;
} weighing;

static values weigh_equation(sn_builder *builder, const sn_eqn *eqn, values operands, void *state);

static sn_value *unit_weight(sn_builder *builder) { return builder_take(builder, sn_float(1)); }

static void multiply_by(sn_builder *builder, weighing *running, sn_value *weight) {
    running->weight = emit_one(builder, *running->multiply, VALUES(running->weight, weight), NULL);
}

/* Multiplies by each weight in a list, which has one for each step of a loop or row of a map. */
static void multiply_by_all(sn_builder *builder, weighing *running, sn_value *weights) {
    sn_builder *step = builder_child(builder);
    sn_value *so_far = add_input(step, TYPE_FLOAT);
    sn_value *weight = add_input(step, TYPE_FLOAT);
    sn_value *product = emit_one(step, *running->multiply, VALUES(so_far, weight), NULL);
    sn_ir *body = end_flat_program(step, VALUES(product));

    sn_value *params =
        builder_take(builder, sn_build("{s:v, s:i}", "body", body, "carries", (int64_t)1));
    running->weight = emit_one(builder, &scan_prim, VALUES(running->weight, weights), params);
}

/* Records a program, and returns its outputs and then its weight. */
static values weigh_program(const opened_program *program, sn_prim **multiply) {
    weighing running = {.weight = unit_weight(program->builder), .multiply = multiply};
    values outputs =
        walk(program->builder, program->code, program->inputs, weigh_equation, &running);
    return values_concat(program->builder->pool, outputs, VALUES(running.weight));
}

/* Returns the weight of an attempt's body, or 1 if the attempt failed and so gave none. */
static sn_value *weight_of_attempt(sn_builder *builder, sn_value *succeeded, sn_value *weight) {
    sn_value *one = unit_weight(builder);
    return values_get(emit_choice(builder, succeeded, VALUES(one), VALUES(weight)), 0);
}

static values weigh_control(sn_builder *builder, weighing *running, const sn_eqn *eqn,
                            values operands) {
    values subs = {0};
    for (size_t i = 0; i < sub_count(eqn); i++) {
        opened_program inner = open_sub(builder, eqn, i, operands);
        values outputs = weigh_program(&inner, running->multiply);
        values_push(builder->pool, &subs, end_flat_program(inner.builder, outputs));
    }
    values results =
        emit_reshaped_control(builder, eqn, without_extras(eqn, operands), subs, carry_count(eqn));

    /* The body's weight follows the body's results. That of a loop's condition comes last of all.
     */
    size_t weight_index = body_result_count(eqn);
    sn_value *weight = values_get(results, weight_index);
    if (is_attempt_eqn(eqn))
        weight = weight_of_attempt(builder, values_get(results, ATTEMPT_SUCCEEDED), weight);

    /* If no factor has been seen by now, each is counted already or is inside a host rule. */
    if (*running->multiply != NULL) {
        if (repeats_body(eqn))
            multiply_by_all(builder, running, weight);
        else
            multiply_by(builder, running, weight);
        if (has_loop_condition(eqn))
            multiply_by_all(builder, running, values_get(results, results.count - 1));
    }

    values of_body = values_slice(results, 0, weight_index);
    values of_condition = values_slice(results, weight_index + 1, eqn->out_count + 1);
    return values_concat(builder->pool, of_body, of_condition);
}

/* Multiplies by a factor. Its equation stays to check the weight, and is marked so that a
 * `weighted` further out does not count it again. */
static values weigh_factor(sn_builder *builder, weighing *running, const sn_eqn *eqn,
                           values operands) {
    sn_eqn marked = *eqn;
    marked.params = builder_take(builder, record_with(eqn->params, "counted", sn_bool(true)));
    values results = emit_copy(builder, &marked, operands);

    *running->multiply = eqn->prim->multiplies;
    multiply_by(builder, running, values_get(operands, 0));
    return results;
}

static values weigh_equation(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    weighing *running = state;
    if (eqn->prim->control != CONTROL_NONE && (eqn->effects & EFFECT_FACTOR) != 0)
        return weigh_control(builder, running, eqn, operands);
    if (eqn->prim->multiplies != NULL && !eqn_flag(eqn, "counted"))
        return weigh_factor(builder, running, eqn, operands);

    /* As in a derivative, a host call here runs row by row if it has no batch rule. */
    return copy_primal(builder, eqn, operands);
}

sn_ir *sn_weighted(sn_ir *ir) {
    opened_program program;
    sn_value *failure = open_program(&program, ir);
    if (failure != NULL)
        return failure;

    signature with_weight = signature_of(program.code);
    with_weight.out_shape = pair_shape(program.builder, program.code->out_shape, lone_leaf());
    sn_prim *multiply = NULL;
    values outputs = weigh_program(&program, &multiply);
    return builder_free(program.builder, builder_end(program.builder, with_weight, outputs));
}
