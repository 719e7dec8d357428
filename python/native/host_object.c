/* The host class of Python's objects. The engine may call its methods on a thread that has released
 * the GIL, so each takes the GIL for itself. Most then leave the work to a hook. */
#include "host_object.h"
#include "builders.h"
#include "convert.h"
#include "hooks.h"

/* Takes what a hook returned, which is NULL if it raised, and gives it as a value or a failure. */
static sn_value *convert_hook_result(PyObject *result) {
    if (result == NULL)
        return failure_from_raised();

    sn_value *value = value_from_python(result, CONVERT_SIMPLIFIED);
    Py_DECREF(result);
    return value;
}

static void release_object(void *object) {
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF(object);
    PyGILState_Release(gil);
}

/* Objects of two classes are never equal, and neither are those whose comparison raises. */
static bool objects_equal(void *left, void *right) {
    PyGILState_STATE gil = PyGILState_Ensure();
    int verdict = 0;
    if (Py_TYPE(left) == Py_TYPE(right))
        verdict = PyObject_RichCompareBool(left, right, Py_EQ);
    if (verdict < 0)
        PyErr_Clear();
    PyGILState_Release(gil);
    return verdict > 0;
}

/* This method cannot fail, so an object whose rule raises has the type that admits anything. */
static sn_type *type_of_object(void *object) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunctionObjArgs(python_hooks.type_of, object, NULL);
    sn_type *type = convert_hook_result(result);
    PyGILState_Release(gil);

    if (sn_kind_of(type) == SN_TYPE)
        return type;
    sn_release(type);
    return sn_type_new(SN_TYPE_ANY, NULL);
}

static sn_value *format_object(void *object, const char *path, char letter, const char *spec) {
    const char conversion_text[] = {letter, '\0'};

    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunction(python_hooks.format_field, "Osss", object, path,
                                             conversion_text, spec);
    sn_value *text = convert_hook_result(result);
    PyGILState_Release(gil);
    return text;
}

static sn_value *join_objects(sn_value *feedback) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = NULL;
    PyObject *items = value_to_python(feedback);
    if (items != NULL) {
        result = PyObject_CallFunctionObjArgs(python_hooks.join_feedback, items, NULL);
        Py_DECREF(items);
    }
    sn_value *joined = convert_hook_result(result);
    PyGILState_Release(gil);
    return joined;
}

static sn_value *zero_of_description(void *aval) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = PyObject_CallFunctionObjArgs(python_hooks.make_zero, aval, NULL);
    sn_value *zero = convert_hook_result(result);
    PyGILState_Release(gil);
    return zero;
}

/* Calls the hook `call`. Returns a new reference to its result, or NULL with an exception. */
static PyObject *run_call_hook(PyObject *function, sn_value *builder, sn_value *args,
                               sn_value *params) {
    PyObject *args_object = NULL;
    PyObject *params_object = NULL;
    PyObject *result = NULL;

    PyObject *builder_object = value_to_python(builder);
    if (builder_object == NULL)
        goto done;
    args_object = value_to_python(args);
    if (args_object == NULL)
        goto done;
    params_object = value_to_python(params);
    if (params_object == NULL)
        goto done;
    result = PyObject_CallFunctionObjArgs(python_hooks.call, function, builder_object, args_object,
                                          params_object, NULL);

done:
    Py_XDECREF(builder_object);
    Py_XDECREF(args_object);
    Py_XDECREF(params_object);
    return result;
}

/* `builder` is a builder's value if the function is being traced, and else none. */
static sn_value *call_with_builder(PyObject *function, sn_value *builder, sn_value *args,
                                   sn_value *params) {
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *result = run_call_hook(function, builder, args, params);
    sn_value *value = convert_hook_result(result);
    PyGILState_Release(gil);
    return value;
}

static sn_value *call_object(void *function, sn_builder *builder, sn_value *args,
                             sn_value *params) {
    if (builder == NULL)
        return call_with_builder(function, sn_none(), args, params);

    sn_value *lent = lend_builder(builder);
    if (sn_failed(lent))
        return lent;
    sn_value *result = call_with_builder(function, lent, args, params);
    end_builder_loan(lent);
    return result;
}

static const sn_host_class python_object_class = {
    .name = "Python object",
    .release = release_object,
    .equal = objects_equal,
    .type = type_of_object,
    .format = format_object,
    .join = join_objects,
    .zero = zero_of_description,
    .call = call_object,
};

sn_value *host_object_new(PyObject *object) {
    return sn_host(&python_object_class, Py_NewRef(object));
}

PyObject *host_object_of(const sn_value *value) { return sn_as_host(value, &python_object_class); }

sn_value *call_python_function(sn_value *function, sn_value *args) {
    sn_value *result = sn_host_call(function, NULL, args, NULL);
    sn_release(args);
    return result;
}

sn_value *call_python_directly(sn_value *function, sn_value *argument) {
    if (sn_failed(argument))
        return sn_retain(argument);
    PyObject *object = value_to_python(argument);
    if (object == NULL)
        return failure_from_raised();

    PyObject *result = PyObject_CallFunctionObjArgs(host_object_of(function), object, NULL);
    Py_DECREF(object);
    return convert_hook_result(result);
}

void tell_python(sn_value *function, const char *text) {
    sn_value *ignored = call_python_function(function, sn_build("(s)", text));
    sn_release(ignored);
}
