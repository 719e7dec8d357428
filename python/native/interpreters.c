/* The functions of _core that walk a program through an interpreter written in Python. The stub
 * describes the records `callbacks` and `threading`. */
#include "binding.h"
#include "builders.h"
#include "handle.h"
#include "host_object.h"
#include "programs.h"

/* The Python functions that choose and handle equations, borrowed. */
typedef struct {
    sn_value *wants; /* NULL if every equation is wanted. */
    sn_value *handle;
    /* The builder that Python's active trace records into, or NULL. `handle` needs no new trace for
     * the equations that go there. */
    const sn_builder *active_builder;
} handler_functions;

/* Returns a bool that says whether Python wants to see an equation, or a failure. It is asked about
 * each one, so it goes by no hook. */
static sn_value *is_wanted(sn_value *wants, const sn_eqn *eqn) {
    if (wants == NULL)
        return sn_bool(true);
    sn_value *prim = reference_new(sn_eqn_prim(eqn));
    sn_value *verdict = call_python_directly(wants, prim);
    sn_release(prim);
    return verdict;
}

/* Returns what Python's `handle` gives for an equation, or none if that is not wanted. */
static sn_value *ask_python(const handler_functions *functions, sn_builder *builder,
                            sn_value *context, const sn_eqn *eqn, sn_value *operands) {
    sn_value *verdict = is_wanted(functions->wants, eqn);
    if (sn_failed(verdict))
        return verdict;
    if (!sn_as_int(verdict))
        return sn_none();

    sn_builder *to_activate = builder == functions->active_builder ? NULL : builder;
    sn_value *args = sn_build("(vov)", context, equation_with_owner(eqn), operands);
    sn_value *result = sn_host_call(functions->handle, to_activate, args, NULL);
    sn_release(args);
    return result;
}

/* An equation that Python has nothing to say about is kept. */
static sn_value *handle_equation(const sn_interpreter *interpreter, sn_builder *builder,
                                 sn_value *context, const sn_eqn *eqn, sn_value *operands) {
    sn_value *result = ask_python(interpreter->data, builder, context, eqn, operands);
    if (sn_kind_of(result) == SN_NONE)
        return sn_interpret_equation(interpreter, builder, context, eqn, operands, NULL);
    return result;
}

/* The result borrows from `callbacks`, and keeps some of them in `functions`. */
static sn_interpreter read_callbacks(sn_value *callbacks, handler_functions *functions) {
    sn_interpreter interpreter = {.handle = handle_equation, .data = functions};
    if (sn_kind_of(callbacks) == SN_NONE)
        return interpreter;

    functions->wants = sn_field(callbacks, "wants");
    functions->handle = sn_field(callbacks, "handle");
    interpreter.push = sn_field(callbacks, "push");
    interpreter.pop = sn_field(callbacks, "pop");
    interpreter.mismatch = sn_field(callbacks, "mismatch");
    interpreter.unbox = sn_field(callbacks, "unbox");
    return interpreter;
}

/* The result borrows from `threading`. */
static sn_threading read_threading(sn_value *threading) {
    if (sn_kind_of(threading) == SN_NONE)
        return (sn_threading){0};

    return (sn_threading){
        .initializer = null_if_none(sn_field(threading, "initializer")),
        .updater = null_if_none(sn_field(threading, "updater")),
        .stacked = null_if_none(sn_field(threading, "stacked")),
        .combiner = null_if_none(sn_field(threading, "combiner")),
    };
}

static sn_value *interpret(sn_value *builder_value, sn_value *callbacks, sn_value *context,
                           sn_ir *ir, sn_value *args) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();

    handler_functions functions = {.active_builder = builder};
    sn_interpreter interpreter = read_callbacks(callbacks, &functions);
    return sn_interpret(&interpreter, builder, context, ir, args);
}

static sn_value *interpret_equation(sn_value *builder_value, sn_value *callbacks, sn_value *context,
                                    sn_value *eqn, sn_value *operands, sn_value *threading) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();

    handler_functions functions = {.active_builder = builder};
    sn_interpreter interpreter = read_callbacks(callbacks, &functions);
    sn_threading options = read_threading(threading);
    return sn_interpret_equation(&interpreter, builder, context, reference_target(eqn), operands,
                                 &options);
}

static sn_value *reinterpret(sn_ir *ir, sn_value *callbacks, sn_value *example_context) {
    handler_functions functions = {0};
    sn_interpreter interpreter = read_callbacks(callbacks, &functions);
    return sn_reinterpret(ir, &interpreter, example_context);
}

const binding interpreter_bindings[] = {
    {BIND(interpret), .conversions = {[1] = CONVERT_EXACT /* callbacks */}},
    {BIND(interpret_equation), .conversions = {[1] = CONVERT_EXACT /* callbacks */}},
    {BIND(reinterpret), .conversions = {[1] = CONVERT_EXACT /* callbacks */}},
    {0},
};
