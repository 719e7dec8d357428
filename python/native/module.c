/* The module, and its functions on values and types. */
#include "native.h"

static PyObject *finish(const binding *f, sn_value *result) {
    PyObject *object =
        f->manner & AS_HANDLE && !sn_failed(result) ? handle_new(result, true) : to_python(result);
    if (object && sn_failed(result)) {
        PyErr_SetObject((PyObject *)Py_TYPE(object), object);
        Py_CLEAR(object);
    }
    sn_release(result);
    return object;
}

static PyObject *dispatch(PyObject *self, PyObject *const *args, Py_ssize_t count) {
    const binding *f = PyLong_AsVoidPtr(self);
    if (count != f->arity)
        return PyErr_Format(PyExc_TypeError, "%s takes %d arguments", f->name, f->arity);
    sn_value *in[MOST_ARGUMENTS], *result = NULL;
    int done = 0;
    for (; !result && done < count; done++)
        if (sn_failed(in[done] = to_value(args[done], f->exact >> done & 1           ? EXACT
                                                      : f->manner & WITH_FAILED_ROWS ? FAILED_ROWS
                                                                                     : SIMPLIFIED)))
            result = sn_retain(in[done]);
    PyThreadState *thread = !result && f->manner & WITHOUT_GIL ? PyEval_SaveThread() : NULL;
    result = result ? result : f->run(in);
    if (thread)
        PyEval_RestoreThread(thread);
    while (done)
        sn_release(in[--done]);
    return finish(f, result);
}

/* ---- Values ---- */

static sn_value *equal(sn_value *const *in) { return sn_bool(sn_equal(in[0], in[1])); }
static sn_value *shown(sn_value *const *in) { return sn_repr(in[0]); }
static sn_value *identity(sn_value *const *in) { return sn_int(address_of(in[0])); }
static sn_value *number(sn_value *const *in) { return sn_int(sn_as_int(in[0])); }
static sn_value *is_traced(sn_value *const *in) { return sn_bool(sn_is_traced(in[0])); }
static sn_value *zero(sn_value *const *in) { return sn_zero(sn_type_of(in[0])); }
static sn_value *materialize(sn_value *const *in) { return sn_materialize(in[0]); }
static sn_value *flatten_as(sn_value *const *in) { return sn_flatten_as(in[0], in[1]); }
static sn_value *unflatten(sn_value *const *in) { return sn_unflatten(in[0], in[1]); }

static sn_value *part_of_flat(sn_value *tree, size_t index) {
    sn_value *pair = sn_flatten(tree);
    return sn_failed(pair) ? pair : after(pair, sn_retain(sn_item(pair, index)));
}

static sn_value *shape(sn_value *const *in) { return part_of_flat(in[0], 0); }
static sn_value *leaves(sn_value *const *in) { return part_of_flat(in[0], 1); }

/* (maker, keys, items) */
static sn_value *node(sn_value *const *in) {
    size_t count = sn_length(in[1]);
    sn_value **items =
        count == sn_length(in[2]) ? (sn_value **)PyMem_Calloc(count + 1, sizeof(void *)) : NULL;
    for (size_t i = 0; items && i < count; i++)
        items[i] = sn_item(in[2], i);
    sn_value *result = items ? sn_node(in[0], in[1], items)
                             : sn_fail(SN_FAULT_VALUE, "a node needs an item for each key");
    PyMem_Free((void *)items);
    return result;
}

/* (type, a flat list of numbers) */
static sn_value *array(sn_value *const *in) {
    sn_value *zeros = sn_array(in[0], NULL);
    size_t count = sn_length(zeros);
    sn_cell *cells = sn_failed(zeros) ? NULL : PyMem_Calloc(count + 1, sizeof *cells);
    sn_value *result = cells              ? NULL
                       : sn_failed(zeros) ? sn_retain(zeros)
                                          : sn_fail(SN_FAULT_MEMORY, "out of memory");
    bool real = cells && sn_type_tag_of(sn_item(sn_type_detail(in[0]), 0)) == SN_TYPE_FLOAT;
    for (size_t i = 0; !result && i < count; i++) {
        const sn_value *item = sn_item(in[1], i);
        if (!item || sn_kind_of(item) < SN_BOOL || sn_kind_of(item) > (real ? SN_FLOAT : SN_INT))
            result =
                sn_fail(SN_FAULT_TYPE, "an array holds bools, floats and ints of up to 64 bits");
        else
            cells[i] = real ? (sn_cell){.real = sn_as_float(item)} : (sn_cell){sn_as_int(item)};
    }
    result = result ? result : sn_array(in[0], cells);
    PyMem_Free(cells);
    return after(zeros, result);
}

/* (a Python bytes, media type) */
static sn_value *bytes(sn_value *const *in) {
    char *data;
    Py_ssize_t size;
    if (PyBytes_AsStringAndSize(sn_as_host(in[0], &python_class), &data, &size))
        return pending_failure();
    return sn_bytes(data, (size_t)size, sn_as_text(in[1]));
}

static sn_value *bytes_parts(sn_value *const *in) {
    PyObject *data = PyBytes_FromStringAndSize(sn_as_text(in[0]), (Py_ssize_t)sn_length(in[0]));
    return data ? sn_build("(os)", sn_host(&python_class, data), sn_media_type(in[0]))
                : pending_failure();
}

/* ---- Types ---- */

static sn_value *type_new(sn_value *const *in) {
    return sn_type_new((sn_type_tag)sn_as_int(in[0]), in[1]);
}
static sn_value *type_of(sn_value *const *in) { return sn_type_of(in[0]); }
static sn_value *unify(sn_value *const *in) { return sn_type_unify(in[0], in[1]); }

/* These two look through feedback, at the type that it is about. */
static sn_type *primal(sn_value *value) {
    sn_type *type = sn_type_of(value);
    return sn_type_tag_of(type) == SN_TYPE_FEEDBACK ? sn_type_detail(type) : type;
}

static sn_value *tag(sn_value *const *in) { return sn_int(sn_type_tag_of(primal(in[0]))); }
static sn_value *detail(sn_value *const *in) {
    return sn_build("v", sn_type_detail(primal(in[0])));
}

const binding value_functions[] = {

    {"equal", 2, equal},
    {"shown", 1, shown},
    {"identity", 1, identity},
    {"number", 1, number},
    {"is_traced", 1, is_traced},
    {"zero", 1, zero},
    {"materialize", 1, materialize},
    {"shape", 1, shape, AS_HANDLE},
    {"leaves", 1, leaves},
    {"flatten_as", 2, flatten_as},
    {"unflatten", 2, unflatten},
    {"node", 3, node, AS_HANDLE, 3},
    {"array", 2, array},
    {"bytes", 2, bytes, CONVERTED, 1},
    {"bytes_parts", 1, bytes_parts},
    {"type_new", 2, type_new, CONVERTED, 2},
    {"type_of", 1, type_of},
    {"unify", 2, unify},
    {"tag", 1, tag},
    {"detail", 1, detail},
    {0}};

/* ---- The module ---- */

static PyObject *opaque(PyObject *module, PyObject *object) {
    (void)module;
    return finish(&(binding){.manner = AS_HANDLE}, sn_host(&python_class, Py_NewRef(object)));
}

static int add_functions(PyObject *module, const binding *f) {
    for (; f->name; f++) {
        PyMethodDef *method = PyMem_Calloc(1, sizeof *method); /* for the life of the process */
        PyObject *self = method ? PyLong_FromVoidPtr((void *)f) : PyErr_NoMemory();
        if (!self)
            return -1;
        *method = (PyMethodDef){f->name, (PyCFunction)(void (*)(void))dispatch, METH_FASTCALL};
        PyObject *callable = PyCFunction_NewEx(method, self, NULL);
        int outcome = PyModule_AddObjectRef(module, f->name, callable);
        Py_XDECREF(callable);
        Py_DECREF(self);
        if (outcome)
            return -1;
    }
    return 0;
}

PyMODINIT_FUNC PyInit__core(void) {
    static PyMethodDef methods[] = {
        {"set_hooks", set_hooks, METH_O}, {"opaque", opaque, METH_O}, {0}};
    static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "sennit._core", NULL, -1, methods};
    PyObject *module = PyModule_Create(&definition);
    if (module &&
        (conversion_start(module) || add_functions(module, value_functions) ||
         add_functions(module, program_functions) || add_functions(module, run_functions) ||
         PyModule_AddStringConstant(module, "VERSION", SN_VERSION)))
        Py_CLEAR(module);
    return module;
}
