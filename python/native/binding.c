/* Calls a bound function for Python: converts its arguments, and returns or raises its result. */
#include "binding.h"
#include "handle.h"
#include "host_object.h"

/* ---- Calling ---- */

static sn_value *call_function(const binding *bound, sn_value *const *args) {
    void (*function)(void) = bound->function;
    switch (bound->arity) {
    case 0:
        return ((function_of_0)function)();
    case 1:
        return ((function_of_1)function)(args[0]);
    case 2:
        return ((function_of_2)function)(args[0], args[1]);
    case 3:
        return ((function_of_3)function)(args[0], args[1], args[2]);
    case 4:
        return ((function_of_4)function)(args[0], args[1], args[2], args[3]);
    case 5:
        return ((function_of_5)function)(args[0], args[1], args[2], args[3], args[4]);
    default:
        return ((function_of_6)function)(args[0], args[1], args[2], args[3], args[4], args[5]);
    }
}

static sn_value *call_without_gil(const binding *bound, sn_value *const *args) {
    PyThreadState *thread = PyEval_SaveThread();
    sn_value *result = call_function(bound, args);
    PyEval_RestoreThread(thread);
    return result;
}

/* Returns the value that an argument already is, borrowed, or NULL if it must be converted. The
 * caller keeps it alive. */
static sn_value *ready_value(PyObject *object, conversion how) {
    if (how == CONVERT_OPAQUE)
        return NULL;
    if (object == Py_None)
        return sn_none();
    return value_if_own_handle(object);
}

/* Converts the arguments and calls the function. If an argument cannot be converted, its failure is
 * the result. */
static sn_value *call_with_objects(const binding *bound, PyObject *const *objects) {
    sn_value *args[MAX_ARITY] = {NULL};
    sn_value *converted[MAX_ARITY];
    int converted_count = 0;
    sn_value *result = NULL;

    for (int i = 0; i < bound->arity; i++) {
        args[i] = ready_value(objects[i], bound->conversions[i]);
        if (args[i] != NULL)
            continue;
        args[i] = value_from_python(objects[i], bound->conversions[i]);
        if (sn_failed(args[i])) {
            result = args[i];
            goto done;
        }
        converted[converted_count] = args[i];
        converted_count++;
    }

    if (bound->releases_gil)
        result = call_without_gil(bound, args);
    else
        result = call_function(bound, args);

done:
    for (int i = 0; i < converted_count; i++)
        sn_release(converted[i]);
    return result;
}

/* Returns the Python object for a function's result, or NULL with an exception. */
static PyObject *return_or_raise(const binding *bound, sn_value *result) {
    if (sn_failed(result)) {
        raise_failure(result);
        return NULL;
    }
    if (bound->gives_handle)
        return plain_handle_new(result);
    return value_to_python(result);
}

/* What Python calls for every bound function. `capsule` holds the binding. */
static PyObject *call_binding(PyObject *capsule, PyObject *const *objects, Py_ssize_t count) {
    const binding *bound = PyCapsule_GetPointer(capsule, NULL);
    if (count != bound->arity)
        return PyErr_Format(PyExc_TypeError, "%s takes %d arguments", bound->name, bound->arity);

    sn_value *result = call_with_objects(bound, objects);
    PyObject *object = return_or_raise(bound, result);
    sn_release(result);
    return object;
}

/* ---- Adding functions to the module ---- */

/* Returns a new Python function for the binding, or NULL with an exception. */
static PyObject *python_function_new(const binding *bound) {
    PyObject *capsule = PyCapsule_New((void *)bound, NULL, NULL);
    if (capsule == NULL)
        return NULL;

    /* The function points to its definition, and both last as long as the process. */
    PyMethodDef *definition = PyMem_Malloc(sizeof *definition);
    if (definition == NULL) {
        Py_DECREF(capsule);
        return PyErr_NoMemory();
    }
    *definition = (PyMethodDef){
        .ml_name = bound->name,
        .ml_meth = (PyCFunction)(void (*)(void))call_binding,
        .ml_flags = METH_FASTCALL,
    };

    PyObject *function = PyCFunction_NewEx(definition, capsule, NULL);
    Py_DECREF(capsule);
    if (function == NULL)
        PyMem_Free(definition);
    return function;
}

int add_bindings(PyObject *module, const binding *table) {
    for (const binding *bound = table; bound->name != NULL; bound++) {
        PyObject *function = python_function_new(bound);
        if (function == NULL)
            return -1;

        int status = PyModule_AddObjectRef(module, bound->name, function);
        Py_DECREF(function);
        if (status < 0)
            return -1;
    }
    return 0;
}

/* ---- MISSING ---- */

/* A host value that holds the object MISSING. It is never freed. */
static sn_value *missing_value;

int add_missing(PyObject *module) {
    PyObject *missing = PyObject_CallNoArgs((PyObject *)&PyBaseObject_Type);
    if (missing == NULL)
        return -1;

    missing_value = host_object_new(missing);
    int status = PyModule_AddObjectRef(module, "MISSING", missing);
    Py_DECREF(missing);
    if (sn_failed(missing_value)) {
        PyErr_NoMemory();
        return -1;
    }
    return status;
}

sn_value *value_or_missing(sn_value *value) {
    if (value == NULL)
        return sn_retain(missing_value);
    return value;
}
