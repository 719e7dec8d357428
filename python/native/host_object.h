/* Python's objects as host values, which the engine holds without looking inside. */
#ifndef SN_PYTHON_HOST_OBJECT_H
#define SN_PYTHON_HOST_OBJECT_H

#include "python_api.h"

/* Returns a host value that holds a new reference to `object`, or a failure. It needs the GIL. The
 * value may then be used and released without it. */
sn_value *host_object_new(PyObject *object);

/* Returns the Python object in a host value, borrowed. It is NULL for any other value, or NULL. */
PyObject *host_object_of(const sn_value *value);

/* Calls the Python function in a host value with the items of the tuple `args`, which it takes.
 * Returns the function's result, or a failure. It does not need the GIL. */
sn_value *call_python_function(sn_value *function, sn_value *args);

/* Calls such a function with one text, and drops its result, even if that is a failure. */
void tell_python(sn_value *function, const char *text);

/* Returns what a Python function gives for one argument, or a failure. It needs the GIL. */
sn_value *call_python_directly(sn_value *function, sn_value *argument);

#endif
