/* sennit._core: the engine's public interface, for Python. This file puts the module together.
 *
 * Most of its functions are bindings (binding.h), in a file for each part of the interface. They
 * rest on the conversion of values (convert.h), on handles for what Python has no type for
 * (handle.h), and on host values for what the engine has no kind for (host_object.h).
 *
 * To add a function, write it on values, give it a row in its file's table, and describe it in
 * python/sennit/_core.pyi. */
#include "binding.h"
#include "constants.h"
#include "ended_calls.h"
#include "handle.h"
#include "hooks.h"
#include "requests.h"
#include "types.h"

static const binding *const binding_tables[] = {
    value_bindings,   type_bindings,      primitive_bindings,   builder_bindings,
    program_bindings, transform_bindings, interpreter_bindings, runtime_bindings,
    session_bindings, job_bindings,       study_bindings,
};

/* The functions that work on Python's objects and not on values. */
static PyMethodDef object_functions[] = {
    {
        .ml_name = "set_hooks",
        .ml_meth = (PyCFunction)(void (*)(void))set_python_hooks,
        .ml_flags = METH_VARARGS | METH_KEYWORDS,
    },
    {.ml_name = "type_tag", .ml_meth = python_type_tag, .ml_flags = METH_O},
    {.ml_name = "next_request", .ml_meth = next_python_request, .ml_flags = METH_O},
    {.ml_name = "with_ended_calls", .ml_meth = with_ended_calls, .ml_flags = METH_VARARGS},
    {0},
};

static PyModuleDef module_definition = {
    .m_base = PyModuleDef_HEAD_INIT,
    .m_name = "sennit._core",
    .m_size = -1, /* Its state is in static variables, so a process can have only one. */
    .m_methods = object_functions,
};

/* Returns 0, or -1 with an exception. */
static int fill_module(PyObject *module) {
    if (add_header_constants(module) < 0)
        return -1;
    if (add_handle_classes(module) < 0)
        return -1;
    if (add_request_class(module) < 0)
        return -1;
    if (add_missing(module) < 0)
        return -1;

    for (size_t i = 0; i < sizeof binding_tables / sizeof binding_tables[0]; i++) {
        if (add_bindings(module, binding_tables[i]) < 0)
            return -1;
    }
    return 0;
}

PyMODINIT_FUNC PyInit__core(void) {
    PyObject *module = PyModule_Create(&module_definition);
    if (module == NULL)
        return NULL;
    if (fill_module(module) < 0) {
        Py_DECREF(module);
        return NULL;
    }
    return module;
}
