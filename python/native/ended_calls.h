/* Brings Python the calls that a runtime's hook is to be told of.
 *
 * The engine tells of a call in the midst of its work, and without the GIL. So the calls are only
 * gathered then, and the user's hook runs once the engine has returned. */
#ifndef SN_PYTHON_ENDED_CALLS_H
#define SN_PYTHON_ENDED_CALLS_H

#include "python_api.h"

/* The sn_call_handler of each runtime that has a hook. Outside with_ended_calls it does nothing. */
void gather_ended_call(sn_value *call, sn_value *failure, const sn_run *run, void *data);

/* _core.with_ended_calls. It is no binding, because it calls a Python function. */
PyObject *with_ended_calls(PyObject *module, PyObject *args);

#endif
