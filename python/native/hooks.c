/* Keeps the hooks that the package installs. */
#include "hooks.h"

hook_functions python_hooks;

/* Keeps the keyword argument of that name in `*hook`. Returns false, with an exception, if there is
 * none. */
static bool keep_hook(PyObject **hook, PyObject *keywords, const char *name) {
    PyObject *function = NULL;
    if (keywords != NULL)
        function = PyDict_GetItemString(keywords, name);
    if (function == NULL) {
        PyErr_Format(PyExc_TypeError, "set_hooks needs %s", name);
        return false;
    }

    Py_XDECREF(*hook);
    *hook = Py_NewRef(function);
    return true;
}

PyObject *set_python_hooks(PyObject *module, PyObject *args, PyObject *keywords) {
    (void)module;
    (void)args;
    const struct {
        const char *name;
        PyObject **hook;
    } hooks[] = {
        {.name = "simplify", .hook = &python_hooks.simplify},
        {.name = "type_of", .hook = &python_hooks.type_of},
        {.name = "format_field", .hook = &python_hooks.format_field},
        {.name = "join_feedback", .hook = &python_hooks.join_feedback},
        {.name = "make_zero", .hook = &python_hooks.make_zero},
        {.name = "call", .hook = &python_hooks.call},
        {.name = "describe", .hook = &python_hooks.describe},
        {.name = "exception", .hook = &python_hooks.exception},
        {.name = "attached_text", .hook = &python_hooks.attached_text},
        {.name = "attached_float", .hook = &python_hooks.attached_float},
    };

    for (size_t i = 0; i < sizeof hooks / sizeof hooks[0]; i++) {
        if (!keep_hook(hooks[i].hook, keywords, hooks[i].name))
            return NULL;
    }
    return Py_NewRef(Py_None);
}
