/* Primitives, tracing, programs and transforms. */
#include "native.h"
#include <stdlib.h>
#include <string.h>

/* ---- Builders ---- */

/* Python may keep a box after its builder has gone. */
typedef struct {
    sn_builder *builder;
    bool owned;
} box;

static void release_box(void *object) {
    box *b = object;
    if (b->owned && b->builder)
        sn_release(sn_builder_finish(b->builder, sn_none()));
    free(b);
}

static const sn_host_class box_class = {"builder", release_box};

static sn_value *box_new(sn_builder *builder, bool owned) {
    box *b = builder ? malloc(sizeof *b) : NULL;
    if (!b)
        return sn_fail(SN_FAULT_MEMORY, "out of memory");
    *b = (box){builder, owned};
    return sn_host(&box_class, b);
}

sn_value *with_builder(sn_builder *builder, sn_value *(*use)(sn_value *box, void *data),
                       void *data) {
    sn_value *value = box_new(builder, false);
    if (sn_failed(value))
        return value;
    sn_value *result = use(value, data);
    ((box *)sn_as_host(value, &box_class))->builder = NULL;
    return after(value, result);
}

static sn_builder *builder_in(const sn_value *value) {
    const box *b = sn_as_host(value, &box_class);
    return b ? b->builder : NULL;
}

static sn_value *ended(void) { return sn_fail(SN_FAULT_TYPE, "this trace has ended"); }

static PyObject *own_folder; /* of this package */

static sn_value *set_folder(sn_value *const *in) {
    own_folder = to_python(in[0]);
    return own_folder ? sn_none() : pending_failure();
}

/* The file of a code object, borrowed; NULL for this package's own. */
static sn_value *file_of(PyObject *code) {
    static PyObject *name, *last;
    static sn_value *known;
    name = name ? name : PyUnicode_InternFromString("co_filename");
    PyObject *file = name ? PyObject_GetAttr(code, name) : NULL;
    bool own =
        !file || (file != last && PyUnicode_Tailmatch(file, own_folder, 0, PY_SSIZE_T_MAX, -1));
    if (!file)
        PyErr_Clear();
    if (!own && file != last) {
        Py_XDECREF(last);
        last = Py_NewRef(file);
        known = after(known, to_value(file, EXACT));
    }
    Py_XDECREF(file);
    return own ? NULL : known;
}

/* Going by f_back would make an object of each frame on the way. */
static PyObject *frame_at(long depth) {
    static PyObject *getframe;
    getframe = getframe ? getframe : Py_XNewRef(PySys_GetObject("_getframe"));
    PyObject *frame = getframe ? PyObject_CallFunction(getframe, "l", depth) : NULL;
    if (!frame)
        PyErr_Clear();
    return frame;
}

/* Gives what follows the user's line: that of the innermost frame outside this package, after the
 * first `skipped`. Those are the package's own, or an interpreter's that passes a call on. */
static sn_builder *located(const sn_value *value, sn_value *tags, long skipped) {
    static PyObject *back;
    sn_builder *builder = builder_in(value);
    back = back ? back : PyUnicode_InternFromString("f_back");
    PyObject *frame = builder && back ? frame_at(skipped) : NULL;
    sn_value *file = NULL;
    while (frame && frame != Py_None && !file) {
        PyObject *code = (PyObject *)PyFrame_GetCode((PyFrameObject *)frame), *outer = NULL;
        if ((file = file_of(code)))
            sn_builder_locate(builder, file, PyFrame_GetLineNumber((PyFrameObject *)frame), tags);
        else if (!(outer = PyObject_GetAttr(frame, back)))
            PyErr_Clear();
        Py_DECREF(code);
        Py_DECREF(frame);
        frame = outer;
    }
    Py_XDECREF(frame);
    if (builder && !file)
        sn_builder_locate(builder, NULL, 0, tags);
    return builder;
}

static sn_value *builder_new(sn_value *const *in) {
    (void)in;
    return box_new(sn_builder_new(), true);
}

static sn_value *add_input(sn_value *const *in) {
    return builder_in(in[0])
               ? sn_builder_input(builder_in(in[0]), optional_text(in[1]), in[2], in[3])
               : ended();
}

static sn_value *add_param(sn_value *const *in) {
    sn_builder *b = located(in[0], NULL, 1);
    return b ? sn_builder_param(b, sn_as_text(in[1]), in[2]) : ended();
}

/* A traced value's repr has this invisible mark, which shows if it was pasted into a text. */
static bool holds_a_repr(const sn_value *tree) {
    for (size_t i = 0; sn_item(tree, i); i++)
        if (holds_a_repr(sn_item(tree, i)))
            return true;
    return sn_kind_of(tree) == SN_TEXT && strstr(sn_as_text(tree), "Tracer\u2063(");
}

/* (builder, tags, prim, tree, params) */
static sn_value *record(sn_value *const *in) {
    sn_builder *b = located(in[0], in[1], 2);
    if (holds_a_repr(in[3]) || holds_a_repr(in[4]))
        return sn_fail(SN_FAULT_TYPE,
                       "this text holds a traced value's repr, not its value; for an f-string "
                       "write sennit.format(\"... {!r}\", value)");
    return b ? sn_bind(b, pointer_in(in[2]), in[3], in[4]) : ended();
}

static sn_value *inline_program(sn_value *const *in) {
    sn_builder *b = located(in[0], in[1], 2);
    return b ? sn_builder_inline(b, in[2], in[3]) : ended();
}

static sn_value *finish(sn_value *const *in) {
    box *b = sn_as_host(in[0], &box_class);
    sn_builder *builder = b && b->owned ? b->builder : NULL;
    if (!builder)
        return ended();
    b->builder = NULL;
    return sn_builder_finish(builder, in[1]);
}

/* ---- Primitives ---- */

static sn_value *prim_find(sn_value *const *in) {
    return sn_int(address_of(sn_prim_find(sn_as_text(in[0]))));
}
static sn_value *prim_name(sn_value *const *in) {
    return sn_string(sn_prim_name(pointer_in(in[0])));
}
static sn_value *set_rule(sn_value *const *in) {
    return sn_prim_set_rule(pointer_in(in[0]), (sn_rule)sn_as_int(in[1]), in[2]);
}
static sn_value *program_of(sn_value *const *in) {
    return sn_ir_of(pointer_in(in[0]), in[1], in[2]);
}

static sn_value *prim_new(sn_value *const *in) {
    sn_prim *prim = sn_prim_new(sn_as_text(in[0]));
    return prim ? sn_int(address_of(prim)) : sn_fail(SN_FAULT_MEMORY, "out of memory");
}

static sn_value *set_flag(sn_value *const *in) {
    sn_prim_set_flag(pointer_in(in[0]), (sn_prim_flag)sn_as_int(in[1]));
    return sn_none();
}

/* A tuple of the result, or an empty one if it needs a run. */
static sn_value *compute(sn_value *const *in) {
    sn_value *result = sn_compute(pointer_in(in[0]), in[1], in[2]);
    return result ? sn_build("(o)", result) : sn_build("()");
}

/* ---- Programs and equations ---- */

sn_value *equation_value(const sn_eqn *eqn) {
    return sn_build("(io)", address_of(eqn), sn_eqn_owner(eqn));
}

#define OF_PROGRAM(name)                                                                           \
    static sn_value *name(sn_value *const *in) { return sn_##name(in[0]); }
OF_PROGRAM(ir_names)
OF_PROGRAM(ir_inputs)
OF_PROGRAM(ir_outputs)
OF_PROGRAM(ir_params)
OF_PROGRAM(ir_flat)
OF_PROGRAM(ir_print)
OF_PROGRAM(ir_dot)
OF_PROGRAM(ir_verify)
OF_PROGRAM(pushforward)
OF_PROGRAM(weighted)

#define OF_EQUATION(name)                                                                          \
    static sn_value *name(sn_value *const *in) { return sn_##name(pointer_in(in[0])); }
OF_EQUATION(eqn_inputs)
OF_EQUATION(eqn_operands)
OF_EQUATION(eqn_outputs)
OF_EQUATION(eqn_params)
OF_EQUATION(eqn_tags)
OF_EQUATION(eqn_source)

static sn_value *eqn_prim(sn_value *const *in) {
    return sn_int(address_of(sn_eqn_prim(pointer_in(in[0]))));
}
static sn_value *eqn_arguments(sn_value *const *in) {
    return sn_eqn_arguments(pointer_in(in[0]), in[1]);
}
static sn_value *ir_size(sn_value *const *in) { return sn_int((int64_t)sn_ir_size(in[0])); }
static sn_value *ir_eqn(sn_value *const *in) {
    return equation_value(sn_ir_eqn(in[0], (size_t)sn_as_int(in[1])));
}
static sn_value *with_params(sn_value *const *in) { return sn_ir_with_params(in[0], in[1]); }
static sn_value *parse(sn_value *const *in) {
    return sn_ir_parse(sn_as_text(in[0]), sn_length(in[0]), NULL);
}
static sn_value *save(sn_value *const *in) { return sn_ir_save(in[0], sn_as_text(in[1])); }
static sn_value *load(sn_value *const *in) { return sn_ir_load(sn_as_text(in[0])); }

/* ---- Transforms ---- */

static sn_value *batch(sn_value *const *in) { return sn_batch(in[0], in[1]); }
static sn_value *dce(sn_value *const *in) { return sn_dce(in[0], optional(in[1])); }
static sn_value *cost(sn_value *const *in) { return sn_cost(in[0], optional(in[1])); }
static sn_value *replace_model(sn_value *const *in) {
    return sn_replace_model(in[0], optional_text(in[1]), sn_as_text(in[2]));
}

/* (program, wrt, teacher, distinct, in halves) */
static sn_value *pullback(sn_value *const *in) {
    sn_pullback_options options = {optional(in[1]), optional(in[2]), sn_as_int(in[3])};
    return sn_as_int(in[4]) ? sn_vjp(in[0], &options) : sn_pullback(in[0], &options);
}

static bool ask_if_chosen(void *data, const sn_eqn *eqn) {
    sn_value **function = data, *args = equation_value(eqn);
    sn_value *answer = after(args, sn_host_call(*function, NULL, args, NULL));
    bool chosen = sn_as_int(answer);
    *function = sn_failed(answer) ? after(*function, answer) : after(answer, *function);
    return chosen;
}

static sn_value *sched(sn_value *const *in) {
    sn_value *function = sn_retain(in[1]),
             *ir = sn_sched(in[0], optional(function) ? ask_if_chosen : NULL, (void *)&function);
    return sn_failed(function) ? after(ir, function) : after(function, ir);
}

static sn_value *handle(const sn_interpreter *self, sn_builder *b, sn_value *context,
                        const sn_eqn *eqn, sn_value *operands) {
    sn_value *args = sn_build("(vov)", context, equation_value(eqn), operands);
    sn_value *result = after(args, sn_host_call(self->data, b, args, NULL));
    return sn_kind_of(result) == SN_NONE /* it has no handler */
               ? sn_interpret_equation(self, b, context, eqn, operands, NULL)
               : result;
}

/* From a tuple of functions: handle, push, pop and mismatch. */
static sn_interpreter interpreter_of(const sn_value *functions) {
    return (sn_interpreter){handle, sn_item(functions, 0), sn_item(functions, 1),
                            sn_item(functions, 2), sn_item(functions, 3)};
}

/* (builder, functions, context, program, args) */
static sn_value *interpret(sn_value *const *in) {
    sn_interpreter interpreter = interpreter_of(in[1]);
    return builder_in(in[0]) ? sn_interpret(&interpreter, builder_in(in[0]), in[2], in[3], in[4])
                             : ended();
}

/* (builder, functions, context, equation, operands, initializer, updater, stacked, combiner) */
static sn_value *interpret_equation(sn_value *const *in) {
    sn_interpreter interpreter = interpreter_of(in[1]);
    sn_threading threading = {optional(in[5]), optional(in[6]), optional(in[7]), optional(in[8])};
    return builder_in(in[0]) ? sn_interpret_equation(&interpreter, builder_in(in[0]), in[2],
                                                     pointer_in(in[3]), in[4], &threading)
                             : ended();
}

static sn_value *reinterpret(sn_value *const *in) {
    sn_interpreter interpreter = interpreter_of(in[1]);
    return sn_reinterpret(in[0], &interpreter, in[2]);
}

const binding program_functions[] = {PLAIN(set_folder, 1),
                                     PLAIN(builder_new, 0),
                                     PLAIN(add_input, 4),
                                     PLAIN(add_param, 3),
                                     {"bind", 5, record, CONVERTED, 2 | 16},
                                     {"inline", 4, inline_program, CONVERTED, 2},
                                     PLAIN(finish, 2),
                                     PLAIN(prim_find, 1),
                                     PLAIN(prim_new, 1),
                                     PLAIN(prim_name, 1),
                                     PLAIN(set_flag, 2),
                                     {"set_rule", 3, set_rule, CONVERTED, 4},
                                     {"program_of", 3, program_of, CONVERTED, 4},
                                     {"compute", 3, compute, CONVERTED, 4},
                                     PLAIN(ir_names, 1),
                                     PLAIN(ir_inputs, 1),
                                     PLAIN(ir_outputs, 1),
                                     PLAIN(ir_params, 1),
                                     PLAIN(ir_flat, 1),
                                     PLAIN(ir_print, 1),
                                     PLAIN(ir_dot, 1),
                                     PLAIN(ir_verify, 1),
                                     PLAIN(ir_size, 1),
                                     PLAIN(ir_eqn, 2),
                                     PLAIN(with_params, 2),
                                     PLAIN(parse, 1),
                                     PLAIN(save, 2),
                                     PLAIN(load, 1),
                                     PLAIN(eqn_prim, 1),
                                     PLAIN(eqn_inputs, 1),
                                     PLAIN(eqn_operands, 1),
                                     PLAIN(eqn_outputs, 1),
                                     PLAIN(eqn_params, 1),
                                     PLAIN(eqn_tags, 1),
                                     PLAIN(eqn_source, 1),
                                     PLAIN(eqn_arguments, 2),
                                     PLAIN(batch, 2),
                                     PLAIN(pushforward, 1),
                                     PLAIN(pullback, 5),
                                     PLAIN(dce, 2),
                                     PLAIN(weighted, 1),
                                     PLAIN(sched, 2),
                                     PLAIN(cost, 2),
                                     PLAIN(replace_model, 3),
                                     PLAIN(interpret, 5),
                                     PLAIN(interpret_equation, 9),
                                     PLAIN(reinterpret, 3),
                                     {0}};
