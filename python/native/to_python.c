/* Converts values to Python's objects. Each function gives a new reference, or NULL with an
 * exception. */
#include "convert.h"
#include "handle.h"
#include "hooks.h"
#include "host_object.h"

/* The items of a batch's column may have been made row by row, and then lie scattered in memory.
 * Converting a container therefore prefetches the item that is PREFETCH_DISTANCE places ahead: its
 * start, and the place where a text's bytes begin, which may be in the next cache line. */
enum { PREFETCH_DISTANCE = 12, PREFETCH_TEXT_OFFSET = 48 };

static void prefetch_item(const sn_value *item) {
    __builtin_prefetch(item);
    __builtin_prefetch((const char *)item + PREFETCH_TEXT_OFFSET);
}

/* Most items are plain texts, which take the shortest way. */
static PyObject *item_to_python(sn_value *item) {
    size_t size = 0;
    const char *utf8 = sn_as_plain_text(item, &size);
    if (utf8 == NULL)
        return value_to_python(item);
    return PyUnicode_DecodeUTF8(utf8, (Py_ssize_t)size, NULL);
}

/* PyList_SetItem or PyTuple_SetItem. Each takes the item. */
typedef int (*item_setter)(PyObject *sequence, Py_ssize_t index, PyObject *item);

/* Takes a new list or tuple of the container's length, or NULL, and fills it with the items. */
static PyObject *fill_sequence(PyObject *sequence, item_setter set_item, sn_value *container) {
    if (sequence == NULL)
        return NULL;

    size_t count = sn_length(container);
    sn_value *const *items = sn_items(container);
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            prefetch_item(items[i + PREFETCH_DISTANCE]);
        PyObject *item = item_to_python(items[i]);
        if (item == NULL) {
            Py_DECREF(sequence);
            return NULL;
        }
        set_item(sequence, (Py_ssize_t)i, item);
    }
    return sequence;
}

static PyObject *items_to_list(sn_value *container) {
    PyObject *list = PyList_New((Py_ssize_t)sn_length(container));
    return fill_sequence(list, PyList_SetItem, container);
}

static PyObject *items_to_tuple(sn_value *container) {
    PyObject *tuple = PyTuple_New((Py_ssize_t)sn_length(container));
    return fill_sequence(tuple, PyTuple_SetItem, container);
}

/* Returns 0, or -1 with an exception. */
static int add_dict_entry(PyObject *dict, sn_value *key, sn_value *item) {
    PyObject *key_object = value_to_python(key);
    if (key_object == NULL)
        return -1;
    PyObject *item_object = value_to_python(item);
    if (item_object == NULL) {
        Py_DECREF(key_object);
        return -1;
    }

    int status = PyDict_SetItem(dict, key_object, item_object);
    Py_DECREF(key_object);
    Py_DECREF(item_object);
    return status;
}

static PyObject *record_to_dict(sn_value *record) {
    PyObject *dict = PyDict_New();
    if (dict == NULL)
        return NULL;

    sn_value *keys = sn_keys(record);
    size_t count = sn_length(record);
    for (size_t i = 0; i < count; i++) {
        if (add_dict_entry(dict, sn_item(keys, i), sn_item(record, i)) < 0) {
            Py_DECREF(dict);
            return NULL;
        }
    }
    return dict;
}

/* A node that Python made has a NodeClass, which builds the instance. Any other becomes a dict. */
static PyObject *node_to_instance(sn_value *node) {
    PyObject *node_class = host_object_of(sn_node_class(node));
    if (node_class == NULL)
        return record_to_dict(node);

    PyObject *children = items_to_list(node);
    if (children == NULL)
        return NULL;
    PyObject *instance = PyObject_CallMethod(node_class, "build", "(O)", children);
    Py_DECREF(children);
    return instance;
}

static PyObject *host_to_object(sn_value *host) {
    PyObject *object = host_object_of(host);
    if (object == NULL)
        return python_handle_new(host);
    return Py_NewRef(object);
}

static PyObject *text_to_str(const sn_value *text) {
    PyObject *str = PyUnicode_DecodeUTF8(sn_as_text(text), (Py_ssize_t)sn_length(text), NULL);
    const sn_value *attachment = sn_attachment(text);
    if (attachment == NULL)
        return str;
    /* "N" takes each argument, and passes on the exception of one that is NULL. */
    PyObject *attached = NULL;
    if (str != NULL)
        attached = text_to_str(attachment);
    return PyObject_CallFunction(python_hooks.attached_text, "NN", str, attached);
}

static PyObject *digits_to_int(const sn_value *digits) {
    PyObject *integer = PyLong_FromString(sn_as_text(digits), NULL, 10);
    if (integer != NULL || !PyErr_ExceptionMatches(PyExc_ValueError))
        return integer;
    /* Python refuses to read an int of thousands of digits, so that stays a str. */
    PyErr_Clear();
    return text_to_str(digits);
}

PyObject *value_to_python(sn_value *value) {
    switch (sn_kind_of(value)) {
    case SN_TEXT:
        if (sn_is_long_integer(value))
            return digits_to_int(value);
        return text_to_str(value);
    case SN_NONE:
        return Py_NewRef(Py_None);
    case SN_BOOL:
        return PyBool_FromLong(sn_as_int(value));
    case SN_INT:
        return PyLong_FromLongLong(sn_as_int(value));
    case SN_FLOAT:
        if (sn_attachment(value) != NULL)
            return PyObject_CallFunction(python_hooks.attached_float, "s",
                                         sn_as_text(sn_attachment(value)));
        return PyFloat_FromDouble(sn_as_float(value));
    case SN_LIST:
        return items_to_list(value);
    case SN_TUPLE:
        return items_to_tuple(value);
    case SN_RECORD:
        return record_to_dict(value);
    case SN_NODE:
        return node_to_instance(value);
    case SN_HOST:
        return host_to_object(value);
    case SN_FAILURE:
        return failure_to_exception(value);
    default:
        return python_handle_new(value);
    }
}
