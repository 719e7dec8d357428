/* The functions of _core that walk a program through an interpreter written in Python. The stub
 * describes the records `callbacks` and `threading`. */
#include "binding.h"
#include "builders.h"
#include "handle.h"
#include "programs.h"

/* Asks Python's `handle` about an equation. If that gives None, the equation is kept. */
static sn_value *handle_equation(const sn_interpreter *interpreter, sn_builder *builder,
                                 sn_value *context, const sn_eqn *eqn, sn_value *operands) {
    sn_value *handle = interpreter->data;
    sn_value *args = sn_build("(vov)", context, equation_with_owner(eqn), operands);
    sn_value *result = sn_host_call(handle, builder, args, NULL);
    sn_release(args);

    if (sn_kind_of(result) == SN_NONE)
        return sn_interpret_equation(interpreter, builder, context, eqn, operands, NULL);
    return result;
}

/* The result borrows from `callbacks`. */
static sn_interpreter read_callbacks(sn_value *callbacks) {
    sn_interpreter interpreter = {.handle = handle_equation};
    if (sn_kind_of(callbacks) == SN_NONE)
        return interpreter;

    interpreter.data = sn_field(callbacks, "handle");
    interpreter.push = sn_field(callbacks, "push");
    interpreter.pop = sn_field(callbacks, "pop");
    interpreter.mismatch = sn_field(callbacks, "mismatch");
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

    sn_interpreter interpreter = read_callbacks(callbacks);
    return sn_interpret(&interpreter, builder, context, ir, args);
}

static sn_value *interpret_equation(sn_value *builder_value, sn_value *callbacks, sn_value *context,
                                    sn_value *eqn, sn_value *operands, sn_value *threading) {
    sn_builder *builder = builder_in_value(builder_value);
    if (builder == NULL)
        return ended_trace_failure();

    sn_interpreter interpreter = read_callbacks(callbacks);
    sn_threading options = read_threading(threading);
    return sn_interpret_equation(&interpreter, builder, context, reference_target(eqn), operands,
                                 &options);
}

static sn_value *reinterpret(sn_ir *ir, sn_value *callbacks, sn_value *example_context) {
    sn_interpreter interpreter = read_callbacks(callbacks);
    return sn_reinterpret(ir, &interpreter, example_context);
}

const binding interpreter_bindings[] = {
    {BIND(interpret), .conversions = {[1] = CONVERT_EXACT /* callbacks */}},
    {BIND(interpret_equation), .conversions = {[1] = CONVERT_EXACT /* callbacks */}},
    {BIND(reinterpret), .conversions = {[1] = CONVERT_EXACT /* callbacks */}},
    {0},
};
