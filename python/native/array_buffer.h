/* Python's buffer protocol for arrays, through which memoryview and NumPy read their cells. */
#ifndef SN_PYTHON_ARRAY_BUFFER_H
#define SN_PYTHON_ARRAY_BUFFER_H

#include "python_api.h"

/* Fills a read-only view of `array`, which `owner` keeps alive. `flags` are those of the protocol.
 * Returns 0, or -1 with a BufferError if the value is no array or the view is to be writable. */
int open_array_buffer(PyObject *owner, sn_value *array, Py_buffer *view, int flags);

/* Frees what open_array_buffer allocated for the view. */
void close_array_buffer(Py_buffer *view);

#endif
