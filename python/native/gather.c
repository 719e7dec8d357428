/* Makes Python's lists of the first piece of a batch, and lengthens them with each later one. */
#include "gather.h"
#include "convert.h"
#include "host_object.h"

/* Returns a tuple with a host value for each of the lists in a Python tuple. */
static sn_value *hold_lists(PyObject *lists) {
    size_t count = (size_t)PyTuple_Size(lists);
    sn_value **hosts = (sn_value **)PyMem_Malloc(count * sizeof(sn_value *));
    if (hosts == NULL)
        return no_memory_failure();

    for (size_t i = 0; i < count; i++)
        hosts[i] = host_object_new(PyTuple_GetItem(lists, (Py_ssize_t)i));
    sn_value *held = sn_tuple(hosts, count);
    for (size_t i = 0; i < count; i++)
        sn_release(hosts[i]);
    PyMem_Free((void *)hosts);
    return held;
}

/* Adds the items of each of the lists in a Python tuple to the one that `gathered` holds for it. */
static sn_value *extend_lists(sn_value *gathered, PyObject *lists) {
    for (size_t i = 0; i < sn_length(gathered); i++) {
        PyObject *list = host_object_of(sn_item(gathered, i));
        PyObject *more = PyTuple_GetItem(lists, (Py_ssize_t)i);
        if (PyList_SetSlice(list, PY_SSIZE_T_MAX, PY_SSIZE_T_MAX, more) < 0)
            return failure_from_raised();
    }
    return sn_retain(gathered);
}

static sn_value *gather_with_gil(sn_value *gathered, sn_value *lists) {
    PyObject *converted = value_to_python(lists);
    if (converted == NULL)
        return failure_from_raised();

    sn_value *result;
    if (gathered == NULL)
        result = hold_lists(converted);
    else
        result = extend_lists(gathered, converted);
    Py_DECREF(converted);
    return result;
}

sn_value *gather_python_lists(sn_value *gathered, sn_value *lists) {
    PyGILState_STATE gil = PyGILState_Ensure();
    sn_value *result = gather_with_gil(gathered, lists);
    PyGILState_Release(gil);
    return result;
}
