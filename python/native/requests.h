/* The class _core.Request, and the function that takes requests from a session. */
#ifndef SN_PYTHON_REQUESTS_H
#define SN_PYTHON_REQUESTS_H

#include "python_api.h"

/* Adds the class Request to the module. Returns 0, or -1 with an exception. */
int add_request_class(PyObject *module);

/* _core.next_request. It is no binding, because it gives a Request and not a value. */
PyObject *next_python_request(PyObject *module, PyObject *session);

#endif
