/* reinterpret: building a new program by handing each equation of an old one to the host.
 *
 * The host's handler records whatever it likes in the equation's place. It also gets a context, and
 * gives the one that the next handler gets. A context is a tree whose leaves may be tracers, so it
 * can hold what only a run will know, such as how many model calls were made.
 *
 * In straight code the context simply goes from handler to handler. But a tracer cannot leave the
 * sub-program that computed it. So where control flow is entered, the leaves of the context become
 * more inputs and outputs of its sub-programs. branches.c and loop.c do that. Only there and at the
 * end is a context looked into, so until then a host may keep it in a form of its own. */
#include "derive/host_rule.h"
#include "derive/types.h"
#include "transform/equation.h"
#include "transform/reinterpret/context.h"
#include "transform/reinterpret/interpret.h"

/* ---- Calling the host's handler ---- */

/* The places in the tuple that a handler returns. */
enum { HANDLED_CONTEXT, HANDLED_RESULTS, HANDLED_COUNT };

/* Returns NULL if a handler gave a context and fitting results, or else a failure. */
static sn_value *check_handled(const sn_eqn *eqn, const sn_value *handled) {
    const sn_value *results = NULL;
    if (item_count(handled) == HANDLED_COUNT)
        results = handled->items[HANDLED_RESULTS];
    if (results == NULL || !is_container(results) || results->length != eqn->out_count) {
        const sn_value *wrong = results != NULL ? results : handled;
        return sn_fail(SN_FAULT_VALUE,
                       "the handler of %s must give a context and %u results, not %s",
                       eqn->prim->name, eqn->out_count, SHOW(wrong));
    }

    for (size_t i = 0; i < results->length; i++) {
        sn_type *wanted = eqn_result_type(eqn, i);
        sn_type *given = sn_type_of(results->items[i]);
        if (!type_fits(wanted, given))
            return sn_fail(SN_FAULT_TYPE, "the handler of %s must give %s, not %s", eqn->prim->name,
                           SHOW(wanted), SHOW(given));
    }
    return NULL;
}

/* `data` is an interpreter_state, whose context this replaces. */
static values call_handler(sn_builder *builder, const sn_eqn *eqn, values operands, void *data) {
    interpreter_state *state = data;
    const sn_interpreter *interpreter = state->interpreter;
    sn_value *list = builder_take(builder, sn_list(operands.items, operands.count));
    if (failed(list))
        return (values){0};

    sn_value *handled = interpreter->handle(interpreter, builder, state->context, eqn, list);
    handled = builder_take(builder, handled);
    sn_value *failure = check_handled(eqn, handled);
    if (failure != NULL) {
        builder_take(builder, failure);
        return (values){0};
    }
    state->context = sn_item(handled, HANDLED_CONTEXT);
    return items_of(sn_item(handled, HANDLED_RESULTS));
}

/* Makes the context a tree that the engine can look into, if a handler has left it in a box. */
static void unbox_context(sn_builder *builder, interpreter_state *state) {
    sn_value *unbox = state->interpreter->unbox;
    if (unbox != NULL && sn_kind_of(state->context) == SN_HOST)
        state->context = trace_host_function(builder, unbox, VALUES(state->context));
}

/* Passes each equation of a program to the handler, and returns the program's outputs. */
static values handle_all(sn_builder *builder, interpreter_state *state, const code *program,
                         values inputs) {
    values outputs = walk(builder, program, inputs, call_handler, state);
    unbox_context(builder, state);
    return outputs;
}

interpreted_sub interpret_sub(const sn_interpreter *interpreter, const opened_program *sub,
                              sn_value *context) {
    interpreter_state state = {.interpreter = interpreter, .context = context};
    values outputs = handle_all(sub->builder, &state, sub->code, sub->inputs);
    return (interpreted_sub){.builder = sub->builder, .outputs = outputs, .context = state.context};
}

/* ---- What a handler does by default ---- */

/* A handler may have put in operands of other types. A built-in primitive then works out the types
 * of its results again. */
static values record_plain_equation(sn_builder *builder, const sn_eqn *eqn, values operands) {
    if (is_host(eqn->prim))
        return emit_copy(builder, eqn, operands);
    for (size_t i = 0; i < operands.count; i++) {
        if (!type_fits(atom_type(eqn->code, eqn->in[i]), sn_type_of(operands.items[i])))
            return emit_as(builder, eqn, operands, NULL);
    }
    return emit_copy(builder, eqn, operands);
}

/* Each row starts from the context before the map. If the rows change it, each of its leaves
 * becomes a list by row. */
static values enter_map(const entered_control *map) {
    sn_builder *builder = map->builder;
    const sn_eqn *eqn = map->eqn;
    interpreter_state *state = map->state;
    opened_program opened_body = open_sub(builder, eqn, 0, map->operands);
    interpreted_sub row = interpret_sub(state->interpreter, &opened_body, state->context);

    bool changes_context = !sn_equal(row.context, state->context);
    sn_value *shape = NULL;
    values outputs = row.outputs;
    if (changes_context)
        outputs = values_concat(builder->pool, outputs, leaves_of(builder, row.context, &shape));

    sn_ir *body = end_flat_program(row.builder, outputs);
    values all = emit_control(builder, eqn, without_extras(eqn, map->operands), VALUES(body), 0);
    if (changes_context)
        state->context = tree_of(builder, shape, values_from(all, eqn->out_count));
    return values_slice(all, 0, eqn->out_count);
}

static values interpret_by_default(sn_builder *builder, interpreter_state *state, const sn_eqn *eqn,
                                   values operands, const sn_threading *threading) {
    /* A custom function's rules know nothing of a context, so it is not entered. */
    if (has_host_rules(eqn->prim))
        return emit_copy(builder, eqn, operands);
    if (eqn->prim->control == CONTROL_NONE)
        return record_plain_equation(builder, eqn, operands);

    unbox_context(builder, state);
    if (build_failure(builder) != NULL)
        return (values){0};
    entered_control entered = {
        .builder = builder,
        .state = state,
        .eqn = eqn,
        .operands = operands,
        .threading = threading,
    };
    switch (eqn->prim->control) {
    case CONTROL_CALL:
        return handle_all(builder, state, code_of(sub_of(eqn, 0)), operands);
    case CONTROL_MAP:
        return enter_map(&entered);
    case CONTROL_WHILE:
    case CONTROL_FIXPOINT:
    case CONTROL_SCAN:
        return enter_loop(&entered);
    default:
        return enter_branches(&entered);
    }
}

/* ---- The public functions ---- */

sn_value *sn_interpret_equation(const sn_interpreter *interpreter, sn_builder *builder,
                                sn_value *context, const sn_eqn *eqn, sn_value *operands,
                                const sn_threading *threading) {
    static const sn_threading no_threading = {0};
    if (threading == NULL)
        threading = &no_threading;
    if (failed(context))
        return retain(context);
    if (failed(operands))
        return retain(operands);
    if (!is_container(operands) || operands->length != eqn->in_count)
        return sn_fail(SN_FAULT_VALUE, "%s takes %u operands, not %s", eqn->prim->name,
                       eqn->in_count, SHOW(operands));

    /* The builder is the caller's, so a failure must leave its pool and go to the caller. */
    size_t mark = pool_mark(builder->pool);
    interpreter_state state = {.interpreter = interpreter, .context = context};
    builder_locate_at(builder, eqn);
    values results = interpret_by_default(builder, &state, eqn, items_of(operands), threading);
    sn_value *result_tuple = tuple_of(builder, results);
    sn_value *handled = tuple_of(builder, VALUES(state.context, result_tuple));
    return pool_rewind(builder->pool, mark, handled);
}

sn_value *sn_interpret(const sn_interpreter *interpreter, sn_builder *builder, sn_value *context,
                       sn_ir *ir, sn_value *args) {
    if (failed(context))
        return retain(context);
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    const code *program = code_of(ir);

    size_t mark = pool_mark(builder->pool);
    values leaves = traced_arguments(builder, program, args);
    values inputs = values_concat(builder->pool, leaves, extras_of(builder, ir));
    interpreter_state state = {.interpreter = interpreter, .context = context};
    values outputs = handle_all(builder, &state, program, inputs);
    sn_value *result = tree_of(builder, program->out_shape, outputs);
    sn_value *result_and_context = tuple_of(builder, VALUES(result, state.context));
    return pool_rewind(builder->pool, mark, result_and_context);
}

/* Adds an input for each leaf of `example`, and returns the context that they form. */
static sn_value *add_context_inputs(sn_builder *builder, sn_value *example) {
    sn_value *shape;
    values leaves = leaves_of(builder, example, &shape);
    values inputs = {0};
    for (size_t i = 0; i < leaves.count; i++)
        values_push(builder->pool, &inputs, add_input(builder, sn_type_of(leaves.items[i])));
    return tree_of(builder, shape, inputs);
}

/* Returns the signature (context, args...) -> (result, context), but for its `out_shape`. */
static signature signature_with_context(sn_builder *builder, sn_ir *ir, sn_value *context) {
    sn_value *context_name = builder_take(builder, sn_string("context"));
    values old_names = items_of(builder_take(builder, sn_ir_names(ir)));
    values names = values_concat(builder->pool, VALUES(context_name), old_names);
    values args = values_concat(builder->pool, VALUES(context), items_of(code_of(ir)->in_shape));

    signature extended = {.names = tuple_of(builder, names)};
    leaves_of(builder, tuple_of(builder, args), &extended.in_shape);
    return extended;
}

sn_ir *sn_reinterpret(sn_ir *ir, const sn_interpreter *interpreter, sn_value *example) {
    sn_value *failure = not_a_program(ir);
    if (failure != NULL)
        return failure;
    sn_builder *builder = sn_builder_new();
    if (builder == NULL)
        return out_of_memory();
    const code *program = code_of(ir);

    sn_value *context = add_context_inputs(builder, example);
    signature extended = signature_with_context(builder, ir, context);
    values args = inputs_like(builder, program);
    values inputs = values_concat(builder->pool, args, extras_of(builder, ir));

    interpreter_state state = {.interpreter = interpreter, .context = context};
    values results = handle_all(builder, &state, program, inputs);

    sn_value *context_shape;
    values context_leaves = leaves_of(builder, state.context, &context_shape);
    extended.out_shape = pair_shape(builder, program->out_shape, context_shape);
    values outputs = values_concat(builder->pool, results, context_leaves);
    return builder_free(builder, builder_end(builder, extended, outputs));
}
