/* Hoisting the work that is the same for all rows.
 *
 * One walk records into two builders. An equation goes to the row's builder if any of its operands
 * belongs to that builder, and otherwise to the shared one. Where the row then uses a shared
 * result, its builder closes over it as over any outer value. That alone connects the two. */
#include "transform/hoist.h"
#include "derive/host_rule.h"
#include "transform/equation.h"

/* ---- Batch barriers ---- */

static bool is_or_holds_barrier(const sn_eqn *eqn) {
    const sn_prim *prim = eqn->prim;
    if (prim->rules[SN_RULE_BATCH] != NULL)
        return true;
    /* A `map` and a `once` have rows of their own, so a barrier inside is not one of this batch. */
    if (prim->control == CONTROL_NONE || prim == &map_prim || prim == &once_prim)
        return false;

    for (size_t i = 0; i < sub_count(eqn); i++) {
        if (has_batch_barrier(code_of(sub_of(eqn, i))))
            return true;
    }
    return false;
}

bool has_batch_barrier(const code *program) {
    for (size_t i = 0; i < program->eqn_count; i++) {
        if (is_or_holds_barrier(&program->eqns[i]))
            return true;
    }
    return false;
}

/* ---- The walk ---- */

static bool runs_for_each_row(const sn_builder *row, const sn_eqn *eqn, values operands) {
    if ((eqn->effects & EFFECT_ACTS) != 0)
        return true;
    for (size_t i = 0; i < operands.count; i++) {
        if (is_tracer_of(operands.items[i], row))
            return true;
    }
    return false;
}

/* Records an equation inside a `once`, which tells its batch rule how many rows it stands for. */
static values emit_once(const hoist_target *target, const sn_eqn *eqn, values operands) {
    sn_builder *inner = builder_child(target->shared);
    values outputs = emit_copy(inner, eqn, operands);
    sn_ir *body = end_flat_program(inner, outputs);
    sn_value *params = builder_take(target->shared, sn_build("{s:v}", "body", body));
    return emit(target->shared, &once_prim, VALUES(target->row_count), params);
}

static values hoist_equation(sn_builder *row, const sn_eqn *eqn, values operands, void *state) {
    hoist_target *target = state;
    /* A plain call is inlined, so that a part of its body can be hoisted. */
    if (eqn->prim->control == CONTROL_CALL && !has_host_rules(eqn->prim))
        return hoist_walk(target, code_of(sub_of(eqn, 0)), operands);
    if (runs_for_each_row(row, eqn, operands))
        return emit_copy(row, eqn, operands);

    builder_locate_at(target->shared, eqn);
    if (target->row_count != NULL && is_or_holds_barrier(eqn))
        return emit_once(target, eqn, operands);
    return emit_copy(target->shared, eqn, operands);
}

values hoist_walk(hoist_target *target, const code *program, values inputs) {
    return walk(target->row, program, inputs, hoist_equation, target);
}

/* ---- A program in two parts ---- */

/* Returns both parts, borrowed from the pool. They mean nothing if the build has failed. */
static hoisted_program build_parts(sn_builder *shared, sn_ir *ir) {
    const code *program = code_of(ir);
    hoist_target target = {.shared = shared, .row = builder_child(shared)};
    values args = inputs_like(target.row, program);
    values inputs = values_concat(shared->pool, args, extras_of(shared, ir));
    values outputs = hoist_walk(&target, program, inputs);
    sn_ir *closure = builder_end(target.row, signature_of(program), outputs);
    if (failed(closure))
        return (hoisted_program){0};

    /* The shared part gives what the row's program has closed over. */
    values captured = items_of(program_defaults(closure));
    hoisted_program parts = {.shared = end_flat_program(shared, captured)};

    /* Those are tracers, which a finished program must not hold. So none stands in for each. */
    sn_value *placeholders =
        tuple_of(shared, values_repeat(shared->pool, sn_none(), captured.count));
    parts.per_row = builder_take(shared, program_new(code_of(closure), placeholders));
    return parts;
}

sn_value *hoist_shared(sn_ir *ir, hoisted_program *parts) {
    sn_builder *builder = sn_builder_new();
    if (builder == NULL)
        return out_of_memory();

    hoisted_program built = build_parts(builder, ir);
    if (build_failure(builder) == NULL) {
        parts->shared = retain(built.shared);
        parts->per_row = retain(built.per_row);
    }
    return builder_free(builder, NULL);
}

sn_ir *hoisted_row_program(const hoisted_program *parts, sn_value *shared_result) {
    return program_new(code_of(parts->per_row), shared_result);
}

void hoisted_program_free(hoisted_program *parts) {
    release(parts->shared);
    release(parts->per_row);
    *parts = (hoisted_program){0};
}
