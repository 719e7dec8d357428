/* Converts exceptions to failures, and failures to exceptions. _state/errors.py chooses the faults
 * and the classes. */
#include "convert.h"
#include "hooks.h"
#include "host_object.h"

sn_value *failure_from_exception(PyObject *exception) {
    /* These stand if the exception cannot be described, as when its __str__ raises. */
    int fault = SN_FAULT_HOST;
    const char *message = "an exception";

    PyObject *description = PyObject_CallFunctionObjArgs(python_hooks.describe, exception, NULL);
    if (description == NULL || !PyArg_ParseTuple(description, "is", &fault, &message))
        PyErr_Clear();

    sn_value *cause = host_object_new(exception);
    sn_value *failure = sn_fail_with((sn_fault)fault, message, cause);
    sn_release(cause);
    Py_XDECREF(description);
    return failure;
}

sn_value *failure_from_raised(void) {
    PyObject *type = NULL;
    PyObject *exception = NULL;
    PyObject *traceback = NULL;
    PyErr_Fetch(&type, &exception, &traceback);
    PyErr_NormalizeException(&type, &exception, &traceback);
    if (traceback != NULL)
        PyException_SetTraceback(exception, traceback);

    sn_value *failure = failure_from_exception(exception);
    Py_XDECREF(type);
    Py_XDECREF(exception);
    Py_XDECREF(traceback);
    return failure;
}

PyObject *failure_to_exception(sn_value *failure) {
    sn_value *cause_value = sn_failure_cause(failure);
    PyObject *cause = Py_XNewRef(host_object_of(cause_value));
    if (cause == NULL) /* The primitive `raise` names its class by a text. Any other gives "". */
        cause = PyUnicode_FromString(sn_as_text(cause_value));
    if (cause == NULL)
        return NULL;

    int fault = (int)sn_failure_fault(failure);
    const char *message = sn_failure_message(failure);
    const char *source = sn_as_text(sn_failure_source(failure));
    int reason = (int)sn_failure_reason(failure);
    return PyObject_CallFunction(python_hooks.exception, "isNsi", fault, message, cause, source,
                                 reason);
}

void raise_failure(sn_value *failure) {
    PyObject *exception = failure_to_exception(failure);
    if (exception == NULL)
        return;
    PyErr_SetObject((PyObject *)Py_TYPE(exception), exception);
    Py_DECREF(exception);
}
