/* The one function on types that is no binding. */
#ifndef SN_PYTHON_TYPES_H
#define SN_PYTHON_TYPES_H

#include "python_api.h"

/* _core.type_tag. Each operator calls it for each operand, so it makes no value of its result. */
PyObject *python_type_tag(PyObject *module, PyObject *object);

#endif
