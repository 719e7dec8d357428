/* pushforward: a program that also says how its result changes when its arguments do.
 *
 * A change to a value is called its tangent. One walk copies the program, and keeps a tangent
 * beside each variable. After each active equation, the primitive's `push` rule emits the equations
 * that give the results' tangents from the operands'.
 *
 * Control flow has no rules. Each of its sub-programs is pushed forward in the same way, and so
 * takes and gives tangents beside its active values. */
#include "derive/builtin_rule.h"
#include "derive/host_rule.h"
#include "derive/rule.h"
#include "transform/equation.h"
#include "transform/expand.h"
#include "transform/fixpoint.h"
#include "transform/hoist.h"

/* Values, each with its tangent. The original values are called primals. */
typedef struct {
    values primals;
    values tangents;
} dual_values;

static dual_values push_code(sn_builder *builder, const activity *active, dual_values inputs);

/* ---- Control flow ---- */

/* Which operands and results of a control equation have tangents.
 *
 * A loop's carries must come first, so the new equation has its values in this order: the carries,
 * their tangents, the other values, and their tangents. */
typedef struct {
    const bool *operands; /* By own operand. */
    const bool *results;  /* By result. */
    size_t carries;
} tangent_layout;

/* Returns false when memory runs out. */
static bool find_layout(const derivation *rule, const activity *active, tangent_layout *layout) {
    const sn_eqn *eqn = rule->eqn;
    bool *operands = pool_alloc(rule->builder->pool, eqn->own_count, sizeof *operands);
    bool *results = pool_alloc(rule->builder->pool, eqn->out_count, sizeof *results);
    if (operands == NULL || results == NULL)
        return false;

    for (size_t i = 0; i < eqn->own_count; i++)
        operands[i] = operand_is_active(active, eqn, i);
    /* What an attempt says of itself has no tangent, and neither has what a loop's condition gives.
     */
    for (size_t i = status_count(eqn); i < body_result_count(eqn); i++)
        results[i] = result_is_active(active, eqn, i);
    *layout =
        (tangent_layout){.operands = operands, .results = results, .carries = carry_count(eqn)};
    return true;
}

/* Appends the primals from index `from` up to `to`, and then their tangents. */
static void append_section(sn_builder *builder, values *all, dual_values dual,
                           const bool *has_tangent, size_t from, size_t to) {
    for (size_t i = from; i < to; i++)
        values_push(builder->pool, all, values_get(dual.primals, i));
    for (size_t i = from; i < to; i++) {
        if (has_tangent[i])
            values_push(builder->pool, all, values_get(dual.tangents, i));
    }
}

/* Returns primals and tangents as one sequence, in the order that tangent_layout describes. */
static values interleave(sn_builder *builder, dual_values dual, const bool *has_tangent,
                         size_t carries) {
    values all = {0};
    append_section(builder, &all, dual, has_tangent, 0, carries);
    append_section(builder, &all, dual, has_tangent, carries, dual.primals.count);
    return all;
}

/* Returns a sub-program of the rule's equation that takes and gives tangents too. */
static sn_ir *push_sub(const derivation *rule, const activity *active, size_t sub,
                       const tangent_layout *layout) {
    sn_builder *builder = rule->builder;
    const sn_eqn *eqn = rule->eqn;
    opened_program inner = open_sub(builder, eqn, sub, rule->in);

    const bool *arg_has_tangent = layout->operands + key_count(eqn);
    dual_values args = {.primals = inner.args, .tangents = zeros_for(builder, inner.args)};
    for (size_t i = 0; i < inner.args.count; i++) {
        if (!arg_has_tangent[i])
            continue;
        sn_type *type = feedback_type_of(inner.args.items[i]);
        values_set(args.tangents, i, add_input(inner.builder, type));
    }
    order_inputs(inner.builder, interleave(builder, args, arg_has_tangent, layout->carries));

    /* The tangents of its extras are closed over, as the extras are. */
    values extra_tangents = sub_extras(eqn, sub, rule->given);
    dual_values inputs = {.primals = inner.inputs,
                          .tangents = values_concat(builder->pool, args.tangents, extra_tangents)};
    dual_values outputs = push_code(inner.builder, sub_activity(active, eqn, sub), inputs);
    if (is_loop_condition(eqn, sub))
        return end_flat_program(inner.builder, outputs.primals);

    const bool *output_has_tangent = layout->results + status_count(eqn);
    values all = interleave(builder, outputs, output_has_tangent, layout->carries);
    return end_flat_program(inner.builder, all);
}

/* Undoes append_section. It sets the rule's results from index `from` up to `to`, and their
 * tangents, from the start of `all`. It returns what is left of `all`. */
static values take_section(derivation *rule, values all, const bool *has_tangent, size_t from,
                           size_t to) {
    size_t next = 0;
    for (size_t i = from; i < to; i++)
        values_push(rule->builder->pool, &rule->out, values_get(all, next++));
    for (size_t i = from; i < to; i++) {
        if (!has_tangent[i])
            continue;
        sn_value *tangent = values_get(all, next++);
        sn_type *about = eqn_result_type(rule->eqn, i);
        values_set(rule->derived, i, emit_retyped(rule->builder, tangent, about));
    }
    return values_from(all, next);
}

static void push_control(derivation *rule, const activity *active) {
    sn_builder *builder = rule->builder;
    const sn_eqn *eqn = rule->eqn;
    tangent_layout layout;
    if (!find_layout(rule, active, &layout))
        return;

    values subs = {0};
    for (size_t i = 0; i < sub_count(eqn); i++)
        values_push(builder->pool, &subs, push_sub(rule, active, i, &layout));

    dual_values own = {.primals = without_extras(eqn, rule->in), .tangents = rule->given};
    values operands = interleave(builder, own, layout.operands, layout.carries);
    size_t carries = layout.carries + active_carry_count(active, eqn);
    values results = emit_reshaped_control(builder, eqn, operands, subs, carries);

    size_t body_end = body_result_count(eqn);
    results = take_section(rule, results, layout.results, 0, layout.carries);
    results = take_section(rule, results, layout.results, layout.carries, body_end);
    take_section(rule, results, layout.results, body_end, eqn->out_count);
}

/* ---- Fixpoints. transform/fixpoint.h has the idea. ---- */

/* Returns a program from the tangents of a fixpoint's state to those after one more step. `at` has
 * the step's arguments, and it closes over those and over the tangents of all but the state. */
static sn_ir *push_step(sn_builder *builder, const activity *step, dual_values at) {
    sn_builder *inner = builder_child(builder);
    dual_values inputs = {.primals = at.primals, .tangents = copy_of_values(builder, at.tangents)};
    for (size_t i = 0; i < activity_code(step)->output_count; i++) {
        sn_type *type = feedback_type_of(values_get(at.primals, i));
        values_set(inputs.tangents, i, add_input(inner, type));
    }

    /* A list that the step gives need not be as long as the one that it took. */
    values tangents = push_code(inner, step, inputs).tangents;
    for (size_t i = 0; i < tangents.count; i++)
        tangents.items[i] = emit_fitted(inner, tangents.items[i], values_get(at.primals, i));
    return builder_take(builder, sn_dce(end_flat_program(inner, tangents), NULL));
}

/* Returns the tangents of a fixpoint's state. They start as zeros, and go round the step. */
static values settle_tangents(const derivation *rule, const activity *active) {
    const sn_eqn *eqn = rule->eqn;
    dual_values at;
    at.primals = step_arguments(rule->builder, eqn, rule->out, rule->in);
    at.tangents = step_arguments(rule->builder, eqn, rule->derived, rule->given);
    sn_ir *pushed = push_step(rule->builder, step_activity(active, eqn), at);
    if (failed(pushed))
        return (values){0};

    sn_builder *inner = builder_child(rule->builder);
    values zeros = zeros_for(inner, values_slice(at.primals, 0, state_count(eqn)));
    derivative_loop loop = open_derivative_loop(inner, zeros);

    /* What is the same in each round, such as the step's own model calls, runs before the first. */
    hoist_target target = {.shared = inner, .row = loop.body};
    values inputs = values_concat(inner->pool, loop.before, extras_of(inner, pushed));
    values after = hoist_walk(&target, code_of(pushed), inputs);

    int64_t rounds = adjoint_iterations(eqn);
    if (rounds < INT64_MAX)
        rounds++;
    values tangents = emit_derivative_loop(inner, eqn, &loop, after, rounds);
    values cause = values_from(at.tangents, state_count(eqn));
    return emit_unless_silent(rule->builder, cause, inner, tangents);
}

static void push_fixpoint(derivation *rule, const activity *active) {
    const sn_eqn *eqn = rule->eqn;
    if (has_active_operand(active, eqn))
        push_control(rule, active);
    else
        primal(rule);

    /* These replace any tangents that the state has gathered on its way through the body. */
    values tangents = zeros_for(rule->builder, result_types(eqn));
    if (has_active_state(active, eqn))
        tangents = settle_tangents(rule, active);
    for (size_t i = 0; i < state_count(eqn); i++)
        values_set(rule->derived, i, values_get(tangents, i));
}

/* ---- One equation ---- */

/* Emits a call of the host's rule: (operands, tangents) -> (results, tangents). */
static void push_host(derivation *rule) {
    sn_builder *builder = rule->builder;
    const sn_eqn *eqn = rule->eqn;
    sn_value *in_shape = in_shape_of(builder, eqn);
    sn_value *out_shape = out_shape_of(builder, eqn);
    values tangent_types = feedback_types_of(builder, result_types(eqn));

    host_rule_call call;
    call.argument_shape = pair_shape(builder, in_shape, in_shape);
    call.argument_leaves = values_concat(builder->pool, without_extras(eqn, rule->in),
                                         without_extras(eqn, rule->given));
    call.result_shape = pair_shape(builder, out_shape, out_shape);
    call.result_types = values_concat(builder->pool, result_types(eqn), tangent_types);

    values results = emit_host_rule(builder, eqn, rule->in, SN_RULE_PUSH, &call);
    rule->out = values_slice(results, 0, eqn->out_count);
    rule->derived = values_from(results, eqn->out_count);
}

static void apply_push_rule(derivation *rule, const activity *active) {
    const sn_eqn *eqn = rule->eqn;
    builtin_rules builtin = builtin_rules_of(eqn->prim);
    if (is_fixpoint_eqn(eqn))
        push_fixpoint(rule, active);
    else if (is_entered(active, eqn))
        push_control(rule, active);
    else if (is_host(eqn->prim))
        push_host(rule);
    else if (builtin.push != NULL)
        builtin.push(rule);
    else
        primal(rule);
}

/* The state of the walk over one program or sub-program. */
typedef struct {
    const activity *active;
    values tangents; /* By variable. NULL stands for a zero. */
} push_state;

/* Returns the tangent of an atom of the old program, whose value in the new one is `value`. */
static sn_value *tangent_of(const push_state *push, atom old, sn_value *value) {
    if (atom_is_constant(old))
        return zero_for(value); /* A constant does not change. */
    sn_value *tangent = values_get(push->tangents, (size_t)old);
    if (tangent == NULL)
        return zero_for(value);
    return tangent;
}

static values push_equation(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    static const sn_pullback_options no_options = {0};
    const push_state *push = state;
    if (!equation_is_active(push->active, eqn))
        return copy_primal(builder, eqn, operands);

    derivation rule = {.builder = builder, .eqn = eqn, .in = operands, .options = &no_options};
    rule.derived = zeros_for(builder, result_types(eqn));
    rule.given = values_repeat(builder->pool, NULL, operands.count);
    for (size_t i = 0; i < operands.count; i++)
        values_set(rule.given, i, tangent_of(push, eqn->in[i], operands.items[i]));
    if (build_failure(builder) != NULL)
        return (values){0};

    apply_push_rule(&rule, push->active);
    for (size_t i = 0; i < rule.derived.count; i++)
        values_set(push->tangents, eqn->out + i, rule.derived.items[i]);
    return rule.out;
}

/* ---- Programs ---- */

/* Records the code of `active` on these inputs, extras included, and returns its outputs. */
static dual_values push_code(sn_builder *builder, const activity *active, dual_values inputs) {
    const code *program = activity_code(active);
    push_state push = {.active = active,
                       .tangents = values_repeat(builder->pool, NULL, program->var_count)};
    for (size_t i = 0; i < program->input_count; i++)
        values_set(push.tangents, program->inputs[i].var, values_get(inputs.tangents, i));

    values outputs = walk(builder, program, inputs.primals, push_equation, &push);
    values tangents = values_repeat(builder->pool, NULL, outputs.count);
    for (size_t i = 0; i < outputs.count; i++)
        values_set(tangents, i, tangent_of(&push, program->outputs[i], outputs.items[i]));
    return (dual_values){.primals = outputs, .tangents = tangents};
}

/* Analyses a program for changes to all its arguments but the static ones. */
static const activity *analyse_for_push(sn_builder *builder, sn_ir *ir) {
    const code *program = code_of(ir);
    input_role *roles = pool_alloc(builder->pool, program->input_count, sizeof *roles);
    if (roles == NULL)
        return NULL;
    for (size_t i = 0; i < program->arg_count; i++) {
        if (program->inputs[i].fixed == NULL)
            roles[i] = INPUT_ARGUMENT;
    }
    activity_query query = {.purpose = FOR_PUSHFORWARD, .roles = roles};
    return analyse_for_derivative(builder, ir, &query);
}

/* Adds an input for each argument's tangent. Returns the outputs, and then their tangents. */
static values push_program(const opened_program *program, sn_ir *ir) {
    sn_builder *builder = program->builder;
    dual_values inputs = {.primals = program->inputs,
                          .tangents = zeros_for(builder, program->inputs)};
    for (size_t i = 0; i < program->args.count; i++) {
        sn_type *type = feedback_type_of(program->args.items[i]);
        values_set(inputs.tangents, i, add_input(builder, type));
    }

    const activity *active = analyse_for_push(builder, ir);
    if (active == NULL)
        return (values){0};
    dual_values outputs = push_code(builder, active, inputs);
    for (size_t i = 0; i < outputs.tangents.count; i++) {
        sn_value *output = values_get(outputs.primals, i);
        outputs.tangents.items[i] = emit_presented(builder, outputs.tangents.items[i], output);
    }
    return values_concat(builder->pool, outputs.primals, outputs.tangents);
}

sn_ir *sn_pushforward(sn_ir *ir) {
    opened_program program;
    sn_value *failure = open_program(&program, ir);
    if (failure != NULL)
        return failure;
    sn_builder *builder = program.builder;

    values outputs = push_program(&program, ir);
    signature pushed;
    pushed.names = builder_take(builder, sn_build("(ss)", "args", "tangents"));
    pushed.in_shape = pair_shape(builder, program.code->in_shape, program.code->in_shape);
    pushed.out_shape = pair_shape(builder, program.code->out_shape, program.code->out_shape);
    return builder_free(builder, builder_end(builder, pushed, outputs));
}
