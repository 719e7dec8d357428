/* pullback and vjp: from feedback on a program's result to feedback on its inputs.
 *
 * Feedback travels against the flow of data. Each primitive has a `pull` rule, which says what the
 * feedback on its results means for its operands, and often needs those operands to say so. So the
 * new program first runs the old one, and then goes through its equations backward: see tape.h.
 *
 * pullback puts both passes in one program. vjp (the vector-Jacobian product, as it is called for
 * numbers) makes two programs of them, so that feedback can wait until the result is seen. */
#include "derive/emit.h"
#include "derive/types.h"
#include "transform/expand.h"
#include "transform/pullback/tape.h"
#include "transform/vjp.h"

/* ---- Which inputs get feedback ---- */

static void release_item(void *item) { release(item); }

/* Takes `shape`, and lists it under a name, unless the name has one. Returns false when memory runs
 * out. */
static bool add_named_shape(table *shapes, sn_value *name, sn_value *shape) {
    void **slot = NULL;
    if (!failed(shape))
        slot = table_slot(shapes, name);
    if (slot != NULL && *slot == NULL)
        *slot = retain(shape);
    release(shape);
    return slot != NULL;
}

/* Lists the shape of each param and argument by its name, with the holes numbered as the inputs
 * are. A param goes before an argument. Returns false when memory runs out. */
static bool index_input_shapes(table *shapes, const code *program, const sn_value *arg_names) {
    for (size_t i = program->arg_count; i < program->input_count; i++) {
        sn_value *name = program->inputs[i].name;
        if (name != NULL && !add_named_shape(shapes, name, hole_new(i, NULL)))
            return false;
    }
    for (size_t i = 0; i < arg_names->length; i++) {
        if (!add_named_shape(shapes, arg_names->items[i], retain(program->in_shape->items[i])))
            return false;
    }
    return true;
}

static sn_value *unknown_input(sn_ir *ir, const sn_value *arg_names, const sn_value *name) {
    sn_value *params = sn_ir_params(ir);
    if (failed(params))
        return params;
    sn_value *failure =
        sn_fail(SN_FAULT_KEY, "wrt names %s, but the params are %s and the arguments %s",
                SHOW(name), SHOW(sn_keys(params)), SHOW(arg_names));
    release(params);
    return failure;
}

/* Returns a record with the shape that `known` lists for each of the names, or a failure. */
static sn_value *look_up_shapes(const table *known, sn_ir *ir, const sn_value *arg_names,
                                values names) {
    table seen = {0};
    sn_value *keys = empty_list();
    sn_value *shapes = empty_list();
    for (size_t i = 0; i < names.count && !failed(shapes); i++) {
        sn_value *name = names.items[i];
        sn_value *shape = table_get(known, name);
        if (table_slot(&seen, name) == NULL)
            shape = out_of_memory();
        else if (seen.count <= i)
            shape = sn_fail(SN_FAULT_VALUE, "wrt names %s twice", SHOW(name));
        else if (shape == NULL)
            shape = unknown_input(ir, arg_names, name);
        else
            retain(shape);
        keys = list_append(keys, retain(name));
        shapes = list_append(shapes, shape);
    }
    table_free(&seen, NULL);
    return record_of(keys, shapes);
}

/* Returns a record with the shape of the input that each of the names stands for, or a failure. */
static sn_value *shapes_by_name(sn_ir *ir, values names) {
    sn_value *arg_names = sn_ir_names(ir);
    if (failed(arg_names))
        return arg_names;

    table known = {0};
    sn_value *shapes = out_of_memory();
    if (index_input_shapes(&known, code_of(ir), arg_names))
        shapes = look_up_shapes(&known, ir, arg_names, names);
    table_free(&known, release_item);
    release(arg_names);
    return shapes;
}

/* Returns the tree of the feedback that `wrt` asks for. Each leaf is a hole with the number of an
 * input. `wrt` is a name, a container of names, or nothing, which asks for all the arguments. */
static sn_value *requested_inputs(sn_builder *builder, sn_ir *ir, sn_value *wrt) {
    if (wrt == NULL || wrt->kind == SN_NONE)
        return code_of(ir)->in_shape;
    if (is_container(wrt))
        return builder_take(builder, shapes_by_name(ir, items_of(wrt)));
    return builder_take(builder, shapes_by_name(ir, VALUES(wrt)));
}

/* Analyses a program for feedback on the inputs whose numbers these holes have. */
static const activity *analyse_for_pull(sn_builder *builder, sn_ir *ir, values requested) {
    const code *program = code_of(ir);
    input_role *roles = pool_alloc(builder->pool, program->input_count, sizeof *roles);
    if (roles == NULL)
        return NULL;
    for (size_t i = 0; i < requested.count; i++) {
        size_t index = (size_t)sn_as_int(requested.items[i]);
        if (index >= program->arg_count)
            roles[index] = INPUT_PARAM;
        else if (program->inputs[index].fixed == NULL)
            roles[index] = INPUT_ARGUMENT;
    }
    activity_query query = {.purpose = FOR_PULLBACK, .roles = roles};
    return analyse_for_derivative(builder, ir, &query);
}

/* ---- Both passes ---- */

/* The two passes of a whole program, recorded but not yet ended. */
typedef struct {
    values outputs;           /* Of the forward pass. */
    values output_feedback;   /* The inputs of the backward pass: feedback on each of those. */
    values input_feedback;    /* What the backward pass gives. */
    sn_value *feedback_shape; /* The shape of that. */
} recorded_passes;

/* Records the forward pass in the builder of `forward`, and the backward pass in `backward`, which
 * is the same builder or a child of it. `options` may be NULL. */
static recorded_passes record_passes(sn_ir *ir, const opened_program *forward, sn_builder *backward,
                                     const sn_pullback_options *options) {
    static const sn_pullback_options no_options = {0};
    if (options == NULL)
        options = &no_options;

    recorded_passes passes = {0};
    sn_value *requested_tree = requested_inputs(backward, ir, options->wrt);
    values requested = leaves_of(backward, requested_tree, &passes.feedback_shape);
    pull_tape tape = {.active = analyse_for_pull(backward, ir, requested), .options = options};
    if (tape.active == NULL)
        return passes;

    passes.outputs = pull_forward(forward->builder, &tape, forward->inputs);
    for (size_t i = 0; i < passes.outputs.count; i++) {
        sn_value *feedback = add_input(backward, feedback_type_of(passes.outputs.items[i]));
        values_push(backward->pool, &passes.output_feedback, feedback);
    }
    values on_all_inputs = pull_backward(backward, &tape, passes.output_feedback);

    /* What follows comes from no line of the user's. */
    sn_builder_locate(backward, NULL, 0, NULL);
    for (size_t i = 0; i < requested.count; i++) {
        size_t index = (size_t)sn_as_int(requested.items[i]);
        sn_value *feedback = emit_presented(backward, values_get(on_all_inputs, index),
                                            values_get(forward->inputs, index));
        values_push(backward->pool, &passes.input_feedback, feedback);
    }
    return passes;
}

sn_ir *sn_pullback(sn_ir *ir, const sn_pullback_options *options) {
    opened_program program;
    sn_value *failure = open_program(&program, ir);
    if (failure != NULL)
        return failure;
    sn_builder *builder = program.builder;

    recorded_passes passes = record_passes(ir, &program, builder, options);
    signature both;
    both.names = builder_take(builder, sn_build("(ss)", "args", "feedback"));
    both.in_shape = pair_shape(builder, program.code->in_shape, program.code->out_shape);
    both.out_shape = pair_shape(builder, program.code->out_shape, passes.feedback_shape);
    values outputs = values_concat(builder->pool, passes.outputs, passes.input_feedback);
    return builder_free(builder, builder_end(builder, both, outputs));
}

/* ---- The passes as two programs ---- */

/* Returns both programs, borrowed from the pool. They mean nothing if the build has failed. */
static vjp_pair build_vjp(sn_ir *ir, const opened_program *program,
                          const sn_pullback_options *options) {
    sn_builder *forward = program->builder;
    sn_builder *backward = builder_child(forward);
    recorded_passes passes = record_passes(ir, program, backward, options);

    /* The residuals are the forward values that the backward pass has closed over. */
    values residual_inputs = {0};
    values residuals = captures_to_inputs(backward, forward, &residual_inputs);
    order_inputs(backward, values_concat(forward->pool, residual_inputs, passes.output_feedback));
    sn_value *residual_shape = builder_take(forward, flat_shape(residuals.count));

    vjp_pair pair;
    signature backward_signature = {.out_shape = passes.feedback_shape};
    backward_signature.names = builder_take(forward, sn_build("(ss)", "residuals", "feedback"));
    backward_signature.in_shape = pair_shape(forward, residual_shape, program->code->out_shape);
    pair.backward = builder_end(backward, backward_signature, passes.input_feedback);

    signature forward_signature = signature_of(program->code);
    forward_signature.out_shape = pair_shape(forward, program->code->out_shape, residual_shape);
    values outputs = values_concat(forward->pool, passes.outputs, residuals);
    pair.forward = builder_end(forward, forward_signature, outputs);
    return pair;
}

sn_value *vjp_split(sn_ir *ir, const sn_pullback_options *options, vjp_pair *passes) {
    opened_program program;
    sn_value *failure = open_program(&program, ir);
    if (failure != NULL)
        return failure;

    vjp_pair built = build_vjp(ir, &program, options);
    if (build_failure(program.builder) == NULL) {
        passes->forward = retain(built.forward);
        passes->backward = retain(built.backward);
    }
    return builder_free(program.builder, NULL);
}

void vjp_pair_free(vjp_pair *passes) {
    release(passes->forward);
    release(passes->backward);
    *passes = (vjp_pair){0};
}

sn_value *sn_vjp(sn_ir *ir, const sn_pullback_options *options) {
    vjp_pair passes = {0};
    sn_value *failure = vjp_split(ir, options, &passes);
    if (failure != NULL)
        return failure;
    return sn_build("(oo)", passes.forward, passes.backward);
}
