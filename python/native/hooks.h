/* The Python functions that the extension calls about objects that are not plain.
 * python/sennit/_program/hooks.py defines and documents them. */
#ifndef SN_PYTHON_HOOKS_H
#define SN_PYTHON_HOOKS_H

#include "python_api.h"

typedef struct {
    PyObject *simplify;
    PyObject *type_of;
    PyObject *format_field;
    PyObject *join_feedback;
    PyObject *make_zero;
    PyObject *call;
    PyObject *describe;
    PyObject *exception;
    PyObject *attached_text;  /* The class for a text that has an attachment. */
    PyObject *attached_float; /* The class for a float that has its digits attached. */
} hook_functions;

/* The package sets them while it is imported, before it converts any object that is not plain. */
extern hook_functions python_hooks;

/* _core.set_hooks, which takes each hook as a keyword argument. */
PyObject *set_python_hooks(PyObject *module, PyObject *args, PyObject *keywords);

#endif
