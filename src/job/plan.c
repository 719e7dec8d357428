/* The programs that a job runs. */
#include "job/plan.h"
#include "ir/builder.h"
#include "transform/vjp.h"

/* Splits `ir` into the two passes that carry feedback to its params. Returns NULL after filling
 * `passes`, which the caller then owns, or else a failure. */
static sn_value *split_for_feedback(sn_ir *ir, vjp_pair *passes) {
    sn_value *params = sn_ir_params(ir);
    if (failed(params))
        return params;
    if (sn_length(params) == 0) {
        release(params);
        return sn_fail(SN_FAULT_VALUE,
                       "feedback goes to a program's params, and this one has none");
    }

    sn_pullback_options options = {.wrt = sn_keys(params), .distinct = true};
    sn_value *failure = vjp_split(ir, &options, passes);
    release(params);
    return failure;
}

static sn_value *plan_for_feedback(job_plan *plan, sn_ir *ir) {
    vjp_pair passes = {0};
    sn_value *failure = split_for_feedback(ir, &passes);
    if (failure != NULL)
        return failure;

    plan->backward = retain(passes.backward);
    failure = hoist_shared(passes.forward, &plan->parts);
    vjp_pair_free(&passes);
    return failure;
}

sn_value *plan_init(job_plan *plan, sn_ir *ir, const sn_job_options *options) {
    if (options->feedback != NULL)
        return plan_for_feedback(plan, ir);

    bool uses_batch_rules = (options->run.flags & SN_RUN_ROW_BY_ROW) == 0;
    plan->in_chunks = uses_batch_rules && has_batch_barrier(code_of(ir));
    return hoist_shared(ir, &plan->parts);
}

void plan_free(job_plan *plan) {
    hoisted_program_free(&plan->parts);
    release(plan->backward);
    release(plan->for_rows);
}

/* ---- Chunks ---- */

/* Returns a sub-program of `parent`, which does what `ir` does but takes its arguments as one tuple
 * and gives its result as one value. It is borrowed from the builder's pool. */
static sn_ir *build_row_body(sn_builder *parent, sn_ir *ir) {
    const code *program = code_of(ir);
    sn_builder *body = builder_child(parent);

    values arg_types = {0};
    for (size_t i = 0; i < program->arg_count; i++)
        values_push(parent->pool, &arg_types, input_type(program, i));
    sn_value *types = tree_of(parent, program->in_shape, arg_types);
    sn_value *unpack_params = builder_take(parent, sn_build("{s:v}", "types", types));
    sn_value *packed_args = add_input(body, TYPE_ANY);
    values args = emit(body, &unpack_prim, VALUES(packed_args), unpack_params);

    values inputs = values_concat(parent->pool, args, items_of(program_defaults(ir)));
    values outputs = walk(body, program, inputs, copy_equation, NULL);
    sn_value *result = tree_of(parent, program->out_shape, outputs);
    return builder_end(body, (signature){0}, VALUES(result));
}

/* Returns a program from a list of rows' arguments to a tuple of one item: the list of their
 * results. It fails if `ir` is a failure. */
static sn_ir *map_over_chunk(sn_ir *ir) {
    if (failed(ir))
        return retain(ir);
    sn_builder *builder = sn_builder_new();
    if (builder == NULL)
        return out_of_memory();

    sn_ir *body = build_row_body(builder, ir);
    sn_value *params = builder_take(builder, sn_build("{s:v, s:b}", "body", body, "rows", true));
    sn_value *chunk = add_input(builder, type_list(TYPE_ANY));
    values results = emit(builder, &map_prim, VALUES(chunk), params);
    sn_ir *mapped = builder_end(builder, (signature){0}, results);
    return builder_free(builder, mapped);
}

void plan_set_shared_result(job_plan *plan, sn_value *shared_result) {
    plan->for_rows = hoisted_row_program(&plan->parts, shared_result);
    if (plan->in_chunks)
        replace_value(&plan->for_rows, map_over_chunk(plan->for_rows));
}

sn_value *plan_row_result(const job_plan *plan, sn_value *result, size_t index) {
    if (!plan->in_chunks || failed(result))
        return result;
    const sn_value *row_results = result->items[0];
    return row_results->items[index];
}
