/* Conversion between Python's objects and the engine's values. All of it needs the GIL. */
#ifndef SN_PYTHON_CONVERT_H
#define SN_PYTHON_CONVERT_H

#include "python_api.h"

/* A plain object is None, a handle, or exactly a bool, int, float, str, tuple, list or dict. Each
 * has a value of its own kind. A conversion says what becomes of the other objects. */
typedef enum {
    /* The hook `simplify` may put something plain in an object's place: a node for a named tuple,
     * an int for a NumPy integer. What it leaves alone becomes a host value. */
    CONVERT_SIMPLIFIED,
    /* An object becomes a host value, so that it comes back as the very object that it is. */
    CONVERT_EXACT,
    /* As CONVERT_SIMPLIFIED, for the tuple of a run's arguments. An exception that is an item of an
     * argument, at any depth, becomes a failure: it is a row that failed in an earlier batch. */
    CONVERT_FAILED_ROWS,
    /* The whole object becomes one host value, even if it is plain. */
    CONVERT_OPAQUE,
} conversion;

/* Returns the value for an object, or a failure. It leaves no exception set. */
sn_value *value_from_python(PyObject *object, conversion how);

/* Returns a new reference to the object for a value, or NULL with an exception. A failure becomes
 * an exception object, which is returned and not raised. A value that Python has no type for comes
 * in a handle. */
PyObject *value_to_python(sn_value *value);

/* Returns the failure for an exception. Its cause holds the exception, which therefore comes out
 * as itself if the failure reaches Python again. */
sn_value *failure_from_exception(PyObject *exception);

/* Clears the exception that is set, and returns its failure. */
sn_value *failure_from_raised(void);

/* Returns a new reference to the exception for a failure, or NULL with another exception. */
PyObject *failure_to_exception(sn_value *failure);

/* Sets the exception for a failure. */
void raise_failure(sn_value *failure);

#endif
