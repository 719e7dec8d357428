/* Converts Python's objects to values. */
#include "convert.h"
#include "handle.h"
#include "hooks.h"
#include "host_object.h"

/* The items of a container up to this size are gathered on the stack, which saves an allocation for
 * the operands of nearly every equation. */
enum { SMALL_CONTAINER = 8 };

/* `depth` counts the containers, and the calls of `simplify`, that lie around the object. */
static sn_value *convert_object(PyObject *object, conversion how, int depth);

/* ---- Scalars ----
 *
 * A text with half a surrogate pair and an int past 64 bits have no value of their kind. Each stays
 * a host value, which no text or int admits, so that the error can name the input. */

static sn_value *convert_str(PyObject *text) {
    Py_ssize_t size = 0;
    const char *utf8 = PyUnicode_AsUTF8AndSize(text, &size);
    if (utf8 == NULL) {
        PyErr_Clear();
        return host_object_new(text);
    }
    return sn_text(utf8, (size_t)size);
}

/* Takes the text or the float that an object is, and returns it with the object's attachment. */
static sn_value *with_attachment_of(PyObject *object, sn_value *plain) {
    PyObject *attribute = PyObject_GetAttrString(object, "attachment");
    if (attribute == NULL) {
        sn_release(plain);
        return failure_from_raised();
    }
    sn_value *attachment = convert_str(attribute);
    Py_DECREF(attribute);

    sn_value *carrier = sn_attach(plain, attachment);
    sn_release(plain);
    sn_release(attachment);
    return carrier;
}

static sn_value *convert_int(PyObject *integer) {
    int overflow = 0;
    long long number = PyLong_AsLongLongAndOverflow(integer, &overflow);
    if (overflow != 0)
        return host_object_new(integer);
    return sn_int(number);
}

/* ---- Containers ---- */

/* What container to make of some items. */
typedef struct {
    sn_kind kind;   /* SN_TUPLE, SN_LIST or SN_RECORD. */
    sn_value *keys; /* Only for a record. */
} container_form;

static sn_value *make_container(container_form form, sn_value *const *items, size_t count) {
    if (form.kind == SN_RECORD)
        return sn_record(form.keys, items);
    if (form.kind == SN_LIST)
        return sn_list(items, count);
    return sn_tuple(items, count);
}

/* Makes a container with a failure at each place where `objects` has an exception. `items` has none
 * at those places, and the failures are left there for the caller to release. It takes two steps,
 * because only sn_with_items accepts failures as items. */
static sn_value *make_with_failed_rows(container_form form, PyObject *objects, sn_value **items,
                                       size_t count) {
    sn_value *with_gaps = make_container(form, items, count);
    for (size_t i = 0; i < count; i++) {
        PyObject *object = PyTuple_GetItem(objects, (Py_ssize_t)i);
        if (PyExceptionInstance_Check(object))
            items[i] = failure_from_exception(object);
    }
    sn_value *container = sn_with_items(with_gaps, items);
    sn_release(with_gaps);
    return container;
}

/* Converts the objects of a tuple, and makes a container of them. It must be a tuple, since a hook
 * that runs on the way could change a list or a dict. */
static sn_value *convert_items(PyObject *objects, container_form form, conversion how, int depth) {
    size_t count = (size_t)PyTuple_Size(objects);
    if (count == 0)
        return make_container(form, NULL, 0);
    sn_value *small[SMALL_CONTAINER];
    sn_value **items = small;
    if (count > SMALL_CONTAINER) {
        items = (sn_value **)PyMem_Malloc(count * sizeof(sn_value *));
        if (items == NULL)
            return no_memory_failure();
    }

    bool holds_rows = how == CONVERT_FAILED_ROWS && depth > 0;
    bool has_failed_rows = false;
    sn_value *result = NULL;
    size_t converted = 0;
    for (; converted < count; converted++) {
        PyObject *object = PyTuple_GetItem(objects, (Py_ssize_t)converted);
        if (holds_rows && PyExceptionInstance_Check(object)) {
            has_failed_rows = true;
            items[converted] = sn_none();
            continue;
        }
        sn_value *item = convert_object(object, how, depth + 1);
        if (sn_failed(item)) {
            result = item;
            goto done;
        }
        items[converted] = item;
    }

    if (has_failed_rows)
        result = make_with_failed_rows(form, objects, items, count);
    else
        result = make_container(form, items, count);

done:
    for (size_t i = 0; i < converted; i++)
        sn_release(items[i]);
    if (items != small)
        PyMem_Free((void *)items);
    return result;
}

static sn_value *convert_list(PyObject *list, conversion how, int depth) {
    PyObject *objects = PyList_AsTuple(list);
    if (objects == NULL)
        return failure_from_raised();

    sn_value *result = convert_items(objects, (container_form){.kind = SN_LIST}, how, depth);
    Py_DECREF(objects);
    return result;
}

/* ---- Dicts ----
 *
 * A dict's keys are mostly the very strs that an earlier one had, as with messages, params and
 * rows. So the keys of small dicts are remembered, and their records share one tuple of them. */

enum { KNOWN_KEYS_COUNT = 61 };

/* It owns both tuples, so no other object can have the address of one of its strs. */
typedef struct {
    PyObject *strs; /* NULL while the slot is unused. */
    sn_value *keys;
} known_keys;

/* Each tuple of keys has one slot, and takes that from whatever had it. */
static known_keys known_keys_table[KNOWN_KEYS_COUNT];

/* Returns the slot for a tuple of keys, or NULL unless they are a few strs. */
static known_keys *slot_for_keys(PyObject *objects, Py_ssize_t count) {
    if (count > SMALL_CONTAINER)
        return NULL;
    size_t hash = 0;
    for (Py_ssize_t i = 0; i < count; i++) {
        PyObject *key = PyTuple_GetItem(objects, i);
        if (!PyUnicode_CheckExact(key))
            return NULL;
        hash = 31 * hash + (size_t)hash_of_address(key);
    }
    return &known_keys_table[hash % KNOWN_KEYS_COUNT];
}

static bool knows_keys(const known_keys *slot, PyObject *objects, Py_ssize_t count) {
    if (slot->strs == NULL || PyTuple_Size(slot->strs) != count)
        return false;
    for (Py_ssize_t i = 0; i < count; i++) {
        if (PyTuple_GetItem(slot->strs, i) != PyTuple_GetItem(objects, i))
            return false;
    }
    return true;
}

/* The keys are never simplified, so that the dict comes back with the same ones. */
static sn_value *convert_keys(PyObject *objects, int depth) {
    Py_ssize_t count = PyTuple_Size(objects);
    known_keys *slot = slot_for_keys(objects, count);
    if (slot != NULL && knows_keys(slot, objects, count))
        return sn_retain(slot->keys);

    container_form tuple = {.kind = SN_TUPLE};
    sn_value *keys = convert_items(objects, tuple, CONVERT_EXACT, depth);
    if (slot == NULL || sn_failed(keys))
        return keys;
    Py_XDECREF(slot->strs);
    sn_release(slot->keys);
    *slot = (known_keys){.strs = Py_NewRef(objects), .keys = sn_retain(keys)};
    return keys;
}

/* Fills two new tuples, each of the dict's size, with its keys and its items. */
static void copy_entries(PyObject *dict, PyObject *keys, PyObject *items) {
    Py_ssize_t position = 0;
    PyObject *key = NULL;
    PyObject *item = NULL;
    for (Py_ssize_t i = 0; PyDict_Next(dict, &position, &key, &item); i++) {
        PyTuple_SetItem(keys, i, Py_NewRef(key));
        PyTuple_SetItem(items, i, Py_NewRef(item));
    }
}

static sn_value *convert_entries(PyObject *keys, PyObject *items, conversion how, int depth) {
    sn_value *record_keys = convert_keys(keys, depth);
    if (sn_failed(record_keys))
        return record_keys;

    container_form record = {.kind = SN_RECORD, .keys = record_keys};
    sn_value *result = convert_items(items, record, how, depth);
    sn_release(record_keys);
    return result;
}

static sn_value *convert_dict(PyObject *dict, conversion how, int depth) {
    Py_ssize_t count = PyDict_Size(dict);
    if (count == 0)
        return sn_record(sn_tuple(NULL, 0), NULL);
    PyObject *keys = PyTuple_New(count);
    if (keys == NULL)
        return failure_from_raised();
    PyObject *items = PyTuple_New(count);
    if (items == NULL) {
        Py_DECREF(keys);
        return failure_from_raised();
    }

    copy_entries(dict, keys, items);
    sn_value *result = convert_entries(keys, items, how, depth);
    Py_DECREF(keys);
    Py_DECREF(items);
    return result;
}

/* ---- Any object ---- */

/* Converts what the hook `simplify` puts in the place of an object that is not plain. */
static sn_value *convert_simplified(PyObject *object, conversion how, int depth) {
    PyObject *simpler = PyObject_CallFunctionObjArgs(python_hooks.simplify, object, NULL);
    if (simpler == NULL)
        return failure_from_raised();

    bool is_opaque = simpler == object;
    sn_value *result = convert_object(simpler, is_opaque ? CONVERT_EXACT : how, depth + 1);
    Py_DECREF(simpler);
    return result;
}

static sn_value *convert_object(PyObject *object, conversion how, int depth) {
    if (PyUnicode_CheckExact(object))
        return convert_str(object);
    if (object == Py_None)
        return sn_none();
    if (PyBool_Check(object))
        return sn_bool(object == Py_True);
    if (PyLong_CheckExact(object))
        return convert_int(object);
    if (PyFloat_CheckExact(object))
        return sn_float(PyFloat_AsDouble(object));

    if (depth > SN_MAX_DEPTH)
        return sn_fail(SN_FAULT_VALUE, "values may be nested at most %d deep", SN_MAX_DEPTH);
    if (PyTuple_CheckExact(object))
        return convert_items(object, (container_form){.kind = SN_TUPLE}, how, depth);
    if (PyList_CheckExact(object))
        return convert_list(object, how, depth);
    if (PyDict_CheckExact(object))
        return convert_dict(object, how, depth);

    if (is_python_handle(object))
        return sn_retain(handle_value(object));
    if ((PyObject *)Py_TYPE(object) == python_hooks.attached_text)
        return with_attachment_of(object, convert_str(object));
    if ((PyObject *)Py_TYPE(object) == python_hooks.attached_float)
        return with_attachment_of(object, sn_float(PyFloat_AsDouble(object)));
    if (how == CONVERT_EXACT)
        return host_object_new(object);
    return convert_simplified(object, how, depth);
}

sn_value *value_from_python(PyObject *object, conversion how) {
    if (how == CONVERT_OPAQUE)
        return host_object_new(object);
    return convert_object(object, how, 0);
}
