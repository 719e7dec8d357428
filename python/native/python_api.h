/* The two interfaces that the extension joins. Python.h must come before any standard header. */
#ifndef SN_PYTHON_API_H
#define SN_PYTHON_API_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include <sennit.h>

/* Returns the failure for an allocation of the extension's own. */
static inline sn_value *no_memory_failure(void) {
    return sn_fail(SN_FAULT_MEMORY, "out of memory");
}

#endif
