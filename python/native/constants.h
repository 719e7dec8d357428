/* The constants of _core. */
#ifndef SN_PYTHON_CONSTANTS_H
#define SN_PYTHON_CONSTANTS_H

#include "python_api.h"

/* Adds the header's constants and VERSION to the module. Returns 0, or -1 with an exception. */
int add_header_constants(PyObject *module);

#endif
