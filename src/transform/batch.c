/* batch: from a program for one row to a program for a list of rows.
 *
 * What depends on no row is hoisted, and runs once. The rest becomes the body of a `map`. No
 * primitive is rewritten for lists. Where one has a batch rule, the executor holds each row at that
 * barrier and calls the rule once for them all, so loops and switches need nothing special. */
#include "derive/host_rule.h"
#include "derive/primitives.h"
#include "transform/equation.h"
#include "transform/hoist.h"

typedef struct {
    sn_builder *builder; /* For the new program. */
    sn_builder *row;     /* For the body of its map. */
    const code *program; /* The old program. */
    values inputs;       /* A value for each input of the old program. */
    values lists;        /* The new program's inputs that have a row for each step of the map. */
} batching;

/* ---- Checking for batch rules ---- */

/* Whether the host primitives in this equation's sub-programs must have batch rules. Inside a
 * switch or a map, one without a rule runs row by row. */
static bool subs_need_batch_rules(const sn_eqn *eqn) {
    const sn_prim *prim = eqn->prim;
    if (prim->control == CONTROL_NONE || prim == &switch_prim || prim == &map_prim)
        return false;
    return prim->rules[SN_RULE_BATCH] == NULL;
}

/* Fails the build at the first host call that needs a batch rule and has none. */
static void require_batch_rules(sn_builder *builder, const code *program) {
    for (size_t i = 0; i < program->eqn_count && build_failure(builder) == NULL; i++) {
        const sn_eqn *eqn = &program->eqns[i];
        if (subs_need_batch_rules(eqn)) {
            for (size_t sub = 0; sub < sub_count(eqn); sub++)
                require_batch_rules(builder, code_of(sub_of(eqn, sub)));
        }
        if (lacks_batch_rule(eqn)) {
            builder_locate_at(builder, eqn);
            require_host_rule(builder, eqn, SN_RULE_BATCH);
        }
    }
}

/* ---- Inputs ---- */

/* Returns a bool for each leaf of the arguments, from the prefix tree `axes`. */
static values read_axes(sn_builder *builder, const code *program, sn_value *axes) {
    if (axes == NULL)
        axes = sn_bool(true);
    sn_value *leaves = shape_leaves(program->in_shape, axes, is_flag);
    values flags = items_of(builder_take(builder, failure_prefixed(leaves, "in_axes")));
    for (size_t i = 0; i < flags.count; i++) {
        if (!is_flag(flags.items[i]))
            builder_take(builder, sn_fail(SN_FAULT_TYPE, "in_axes must hold bools, not %s",
                                          SHOW(flags.items[i])));
    }
    return flags;
}

static sn_type *type_of_rows(sn_type *row) {
    /* Feedback on a list, unlike a list of feedback, may be one note that stands for all rows. */
    if (type_is(row, SN_TYPE_FEEDBACK))
        return type_feedback(type_list(type_inner(row)));
    return type_list(row);
}

/* Adds an input for one leaf of the arguments, and returns the value that a row sees for it. */
static sn_value *add_batch_input(batching *batch, size_t index, bool by_row) {
    sn_value *fixed = batch->program->inputs[index].fixed;
    if (fixed != NULL)
        return add_static(batch->builder, fixed);

    sn_type *type = input_type(batch->program, index);
    if (!by_row)
        return add_input(batch->builder, type);

    sn_value *list = add_input(batch->builder, type_of_rows(type));
    values_push(batch->builder->pool, &batch->lists, list);
    return add_input(batch->row, type);
}

static void add_batch_inputs(batching *batch, sn_ir *ir, sn_value *axes) {
    sn_builder *builder = batch->builder;
    values by_row = read_axes(builder, batch->program, axes);
    values args = {0};
    for (size_t i = 0; i < by_row.count; i++) {
        sn_value *arg = add_batch_input(batch, i, sn_as_int(by_row.items[i]) != 0);
        values_push(builder->pool, &args, arg);
    }
    batch->inputs = values_concat(builder->pool, args, extras_of(builder, ir));
}

/* ---- The map ---- */

/* Ends the row's builder with these outputs, and returns a list for each of them. */
static values emit_map_of_rows(const batching *batch, values row_outputs) {
    sn_builder *builder = batch->builder;
    sn_builder_locate(builder, NULL, 0, NULL);
    sn_ir *body = end_flat_program(batch->row, row_outputs);
    sn_value *params = builder_take(builder, sn_build("{s:v, s:b}", "body", body, "rows", true));
    return emit(builder, &map_prim, batch->lists, params);
}

/* From the outputs of one row to lists of them. Those that were hoisted are repeated. */
static values emit_output_lists(const batching *batch, values outputs) {
    sn_builder *builder = batch->builder;
    bool *by_row = pool_alloc(builder->pool, outputs.count, sizeof *by_row);
    if (by_row == NULL)
        return (values){0};
    values row_outputs = {0};
    for (size_t i = 0; i < outputs.count; i++) {
        by_row[i] = is_tracer_of(outputs.items[i], batch->row);
        if (by_row[i])
            values_push(builder->pool, &row_outputs, outputs.items[i]);
    }

    values mapped = emit_map_of_rows(batch, row_outputs);
    sn_value *any_list = values_get(batch->lists, 0);
    values lists = {0};
    size_t next_mapped = 0;
    for (size_t i = 0; i < outputs.count; i++) {
        sn_value *list;
        if (by_row[i])
            list = values_get(mapped, next_mapped++);
        else
            list = emit_one(builder, &fill_rows_prim, VALUES(outputs.items[i], any_list), NULL);
        values_push(builder->pool, &lists, list);
    }
    return lists;
}

static sn_ir *build_batch(const batching *batch) {
    sn_builder *builder = batch->builder;
    require_batch_rules(builder, batch->program);

    /* Counting the rows also refuses a ragged batch, before any hoisted work is done. */
    hoist_target target = {.shared = builder, .row = batch->row};
    if (batch->lists.count > 1 || has_batch_barrier(batch->program))
        target.row_count = emit_one(builder, &count_rows_prim, batch->lists, NULL);

    values outputs = hoist_walk(&target, batch->program, batch->inputs);
    values lists = emit_output_lists(batch, outputs);
    return builder_end(builder, signature_of(batch->program), lists);
}

sn_ir *sn_batch(sn_ir *ir, sn_value *axes) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    sn_builder *builder = sn_builder_new();
    if (builder == NULL)
        return out_of_memory();

    batching batch = {.builder = builder, .row = builder_child(builder), .program = code_of(ir)};
    add_batch_inputs(&batch, ir, axes);
    if (batch.lists.count == 0)
        return builder_free(builder, ir); /* Nothing comes by row, so the program stays as it is. */
    return builder_free(builder, build_batch(&batch));
}
