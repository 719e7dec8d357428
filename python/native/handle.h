/* Handles: Python objects that each hold one value which Python has no type for.
 *
 * The package subclasses _core.Handle for the kinds that its users see, such as IR and Tracer.
 * Primitives, equations, runs and requests are not values, so a reference stands for each: a host
 * value that points to the thing and does not keep it alive. Python sees it as a _core.Reference.
 */
#ifndef SN_PYTHON_HANDLE_H
#define SN_PYTHON_HANDLE_H

#include "python_api.h"

/* Adds the classes Handle and Reference to the module. Returns 0, or -1 with an exception. */
int add_handle_classes(PyObject *module);

/* From now on, values of that kind come to Python as instances of `subclass`, a subclass of Handle.
 * Returns NULL, or a failure if either is not what it should be. */
sn_value *choose_handle_class(int64_t kind, PyObject *subclass);

/* Each returns a new handle that retains `value`, or NULL with an exception. The first gives an
 * instance of the class for the value's kind, and the second one of Handle itself. */
PyObject *python_handle_new(sn_value *value);
PyObject *plain_handle_new(sn_value *value);

/* Returns whether the object is an instance of Handle or of a subclass. */
bool is_python_handle(PyObject *object);

/* Returns the value in a handle, borrowed. */
sn_value *handle_value(PyObject *handle);

/* Does the same for an instance of Handle itself or of Reference. Any other object gives NULL. */
sn_value *value_if_own_handle(PyObject *object);

/* Returns a reference to `target`, or a failure. It does not need the GIL. */
sn_value *reference_new(const void *target);

/* Returns what a reference points to, or NULL for any other value. */
void *reference_target(const sn_value *reference);

/* Returns a hash, never negative, of where something lies in memory. */
Py_hash_t hash_of_address(const void *address);

#endif
