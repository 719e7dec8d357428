/* From Python objects to values and back. All that is not plain goes through sennit._hooks. */
#include "native.h"

typedef struct {
    PyObject_HEAD sn_value *value;
} handle;

static PyTypeObject *handle_type;
static PyObject *hooks, *classes[SN_HOLE + 1];

/* ---- Handles ---- */

PyObject *handle_new(sn_value *value, bool plain) {
    PyObject *special = plain ? NULL : classes[sn_kind_of(value)];
    PyObject *object = PyType_GenericAlloc(special ? (PyTypeObject *)special : handle_type, 0);
    if (object)
        ((handle *)object)->value = sn_retain(value);
    return object;
}

static void handle_free(PyObject *object) {
    PyTypeObject *type = Py_TYPE(object);
    sn_release(((handle *)object)->value);
    ((freefunc)PyType_GetSlot(type, Py_tp_free))(object);
    Py_DECREF(type);
}

/* The view's own memory holds its shape, its strides and, for bools, a byte for each. */
static int array_view(PyObject *object, Py_buffer *view, int flags) {
    sn_value *array = ((handle *)object)->value;
    view->obj = NULL;
    if (!array || sn_kind_of(array) != SN_ARRAY || flags & PyBUF_WRITABLE)
        return PyErr_SetString(PyExc_BufferError, "only a concrete array has a buffer, to read"),
               -1;
    sn_value *detail = sn_type_detail(sn_type_of(array));
    sn_type_tag cell = sn_type_tag_of(sn_item(detail, 0));
    size_t rank = sn_length(detail) - 1, count = sn_length(array),
           size = cell == SN_TYPE_BOOL ? 1 : sizeof(sn_cell);
    Py_ssize_t *shape = PyMem_Malloc(2 * rank * sizeof *shape + (size == 1 ? count : 0) + 1);
    if (!shape)
        return PyErr_NoMemory(), -1;
    bool *bools = (bool *)(shape + 2 * rank);
    for (size_t i = 0; size == 1 && i < count; i++)
        bools[i] = sn_cells(array)[i].integer;
    for (size_t axis = rank, stride = size; axis--; stride *= (size_t)shape[axis]) {
        shape[axis] = sn_as_int(sn_item(detail, axis + 1));
        shape[rank + axis] = (Py_ssize_t)stride;
    }
    *view = (Py_buffer){size == 1 ? (void *)bools : (void *)sn_cells(array),
                        Py_NewRef(object),
                        (Py_ssize_t)(count * size),
                        (Py_ssize_t)size,
                        1,
                        (int)rank,
                        size == 1             ? "?"
                        : cell == SN_TYPE_INT ? "q"
                                              : "d",
                        shape,
                        shape + rank,
                        NULL,
                        shape};
    return 0;
}

static void end_view(PyObject *object, Py_buffer *view) {
    (void)object;
    PyMem_Free(view->internal);
}

static PyObject *refuse_new(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)args, (void)keywords;
    return PyErr_Format(PyExc_TypeError, "%R cannot be made directly", type);
}

int conversion_start(PyObject *module) {
    PyType_Slot slots[] = {{Py_tp_dealloc, handle_free},
                           {Py_tp_new, refuse_new},
                           {Py_bf_getbuffer, array_view},
                           {Py_bf_releasebuffer, end_view},
                           {0}};
    PyType_Spec spec = {"sennit._core.Handle", sizeof(handle), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE, slots};
    handle_type = (PyTypeObject *)PyType_FromSpec(&spec);
    return handle_type ? PyModule_AddObjectRef(module, "Handle", (PyObject *)handle_type) : -1;
}

PyObject *set_hooks(PyObject *module, PyObject *given) {
    (void)module;
    PyObject *by_kind = PyObject_GetAttrString(given, "CLASSES"), *kind, *special;
    for (Py_ssize_t i = 0; by_kind && PyDict_Next(by_kind, &i, &kind, &special);)
        classes[PyLong_AsLong(kind)] = Py_NewRef(special);
    hooks = Py_NewRef(given);
    Py_XDECREF(by_kind);
    return by_kind ? Py_NewRef(Py_None) : NULL;
}

/* ---- Python objects as host values ---- */

sn_value *failure_of(PyObject *exception) {
    PyObject *parts = PyObject_CallMethod(hooks, "describe", "(O)", exception);
    const char *message = "an exception";
    int fault = SN_FAULT_HOST;
    if (!parts || !PyArg_ParseTuple(parts, "is", &fault, &message))
        PyErr_Clear();
    sn_value *cause = sn_host(&python_class, Py_NewRef(exception)),
             *failure = sn_fail_with(fault, message, cause);
    Py_XDECREF(parts);
    return after(cause, failure);
}

sn_value *pending_failure(void) {
    PyObject *type, *error, *traceback;
    PyErr_Fetch(&type, &error, &traceback);
    PyErr_NormalizeException(&type, &error, &traceback);
    if (traceback)
        PyException_SetTraceback(error, traceback);
    sn_value *failure = failure_of(error);
    Py_DECREF(error);
    Py_XDECREF(type);
    Py_XDECREF(traceback);
    return failure;
}

/* Takes `result`, which may be NULL for an exception. */
static sn_value *result_value(PyObject *result) {
    sn_value *value = result ? to_value(result, SIMPLIFIED) : pending_failure();
    Py_XDECREF(result);
    return value;
}

/* Calls a hook with `object` and the items of `more`, which it takes. */
static sn_value *call_hook(const char *name, PyObject *object, sn_value *more) {
    if (sn_failed(more))
        return more;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *rest = to_python(more);
    sn_value *result =
        result_value(rest ? PyObject_CallMethod(hooks, name, "(OO)", object, rest) : NULL);
    Py_XDECREF(rest);
    PyGILState_Release(gil);
    return after(more, result);
}

static void host_release(void *object) {
    PyGILState_STATE gil = PyGILState_Ensure();
    Py_DECREF(object);
    PyGILState_Release(gil);
}

static bool host_equal(void *a, void *b) {
    PyGILState_STATE gil = PyGILState_Ensure();
    int equal = Py_TYPE(a) == Py_TYPE(b) ? PyObject_RichCompareBool(a, b, Py_EQ) : 0;
    if (equal < 0)
        PyErr_Clear();
    PyGILState_Release(gil);
    return equal > 0;
}

static sn_type *host_type(void *object) {
    sn_type *type = call_hook("type_of", object, sn_none());
    return sn_kind_of(type) == SN_TYPE ? type : after(type, sn_type_new(SN_TYPE_ANY, NULL));
}

static sn_value *host_format(void *object, const char *path, char letter, const char *spec) {
    return call_hook("format_field", object, sn_build("(sss)", path, (char[]){letter, '\0'}, spec));
}

static sn_value *host_join(sn_value *feedback) {
    return call_hook("join", Py_None, sn_retain(feedback));
}
static sn_value *host_zero(void *description) { return call_hook("zero", description, sn_none()); }

typedef struct {
    PyObject *function;
    sn_value *args, *params;
} invocation;

static sn_value *invoke(sn_value *builder, void *data) {
    const invocation *i = data;
    return call_hook("call", i->function, sn_build("(vvv)", builder, i->args, i->params));
}

static sn_value *host_call(void *object, sn_builder *builder, sn_value *args, sn_value *params) {
    invocation i = {object, args, params};
    return builder ? with_builder(builder, invoke, &i) : invoke(NULL, &i);
}

const sn_host_class python_class = {"Python object", host_release, host_equal, host_type,
                                    host_format,     host_join,    host_zero,  host_call};

/* ---- To values ---- */

static sn_value *converted(PyObject *object, conversion how, int depth);

/* `source` is a tuple that no one else holds, so no hook can change it. It is taken. */
static sn_value *converted_items(PyObject *source, sn_kind kind, sn_value *keys, conversion how,
                                 int depth) {
    size_t count = source ? (size_t)PyTuple_Size(source) : 0, done = 0;
    sn_value *few[8], **items = count > 8 ? (sn_value **)PyMem_Malloc(count * sizeof(void *)) : few;
    sn_value *result = !source  ? pending_failure()
                       : !items ? sn_fail(SN_FAULT_MEMORY, "out of memory")
                                : NULL;
    bool failed_rows = false;
    for (; !result && done < count; done++) {
        PyObject *item = PyTuple_GetItem(source, (Py_ssize_t)done);
        bool failed = how == FAILED_ROWS && depth && PyExceptionInstance_Check(item);
        failed_rows |= failed;
        if (sn_failed(items[done] = failed ? sn_none() : converted(item, how, depth + 1)))
            result = sn_retain(items[done]);
    }
    if (!result)
        result = keys              ? sn_record(keys, items)
                 : kind == SN_LIST ? sn_list(items, count)
                                   : sn_tuple(items, count);
    for (size_t i = 0; failed_rows && i < done; i++)
        if (PyExceptionInstance_Check(PyTuple_GetItem(source, (Py_ssize_t)i)))
            items[i] = failure_of(PyTuple_GetItem(source, (Py_ssize_t)i));
    result = failed_rows ? after(result, sn_with_items(result, items)) : result;
    while (done)
        sn_release(items[--done]);
    if (items != few)
        PyMem_Free((void *)items);
    Py_XDECREF(source);
    return result;
}

static sn_value *converted_dict(PyObject *dict, conversion how, int depth) {
    PyObject *keys = PyTuple_New(PyDict_Size(dict)), *items = PyTuple_New(PyDict_Size(dict)), *key,
             *item;
    for (Py_ssize_t place = 0, i = 0; keys && items && PyDict_Next(dict, &place, &key, &item);
         i++) {
        PyTuple_SetItem(keys, i, Py_NewRef(key));
        PyTuple_SetItem(items, i, Py_NewRef(item));
    }
    sn_value *names = converted_items(keys, SN_TUPLE, NULL, EXACT, depth);
    if (!sn_failed(names))
        return after(names, converted_items(items, SN_RECORD, names, how, depth));
    Py_XDECREF(items);
    return names;
}

/* An int past 64 bits and a text with half a surrogate pair stay host objects, which no int or
 * text admits: the error then names the input. */
static sn_value *converted(PyObject *object, conversion how, int depth) {
    if (PyUnicode_CheckExact(object)) {
        Py_ssize_t size;
        const char *utf8 = PyUnicode_AsUTF8AndSize(object, &size);
        if (utf8)
            return sn_text(utf8, (size_t)size);
        PyErr_Clear();
        return sn_host(&python_class, Py_NewRef(object));
    }
    if (object == Py_None || PyBool_Check(object))
        return object == Py_None ? sn_none() : sn_bool(object == Py_True);
    if (PyLong_CheckExact(object)) {
        int overflow;
        long long number = PyLong_AsLongLongAndOverflow(object, &overflow);
        return overflow ? sn_host(&python_class, Py_NewRef(object)) : sn_int(number);
    }
    if (PyFloat_CheckExact(object))
        return sn_float(PyFloat_AsDouble(object));
    if (depth > SN_MAX_DEPTH)
        return sn_fail(SN_FAULT_VALUE, "values may be nested at most %d deep", SN_MAX_DEPTH);
    if (PyTuple_CheckExact(object) || PyList_CheckExact(object))
        return converted_items(PySequence_Tuple(object),
                               PyList_CheckExact(object) ? SN_LIST : SN_TUPLE, NULL, how, depth);
    if (PyDict_CheckExact(object))
        return converted_dict(object, how, depth);
    if (PyObject_TypeCheck(object, handle_type))
        return sn_retain(((handle *)object)->value);
    if (how == EXACT)
        return sn_host(&python_class, Py_NewRef(object));
    PyObject *plain = PyObject_CallMethod(hooks, "simplify", "(O)", object);
    sn_value *value =
        !plain ? pending_failure() : converted(plain, plain == object ? EXACT : how, depth + 1);
    Py_XDECREF(plain);
    return value;
}

sn_value *to_value(PyObject *object, conversion how) { return converted(object, how, 0); }

/* ---- To Python ---- */

static PyObject *python_items(sn_value *container, bool list) {
    Py_ssize_t count = (Py_ssize_t)sn_length(container);
    PyObject *items = list ? PyList_New(count) : PyTuple_New(count);
    for (Py_ssize_t i = 0; items && i < count; i++) {
        const char *ahead = (const char *)sn_item(container, (size_t)i + 12);
        if (ahead) /* a batch's column lies scattered */
            __builtin_prefetch(ahead), __builtin_prefetch(ahead + 48);
        PyObject *item = to_python(sn_item(container, (size_t)i));
        if (!item || (list ? PyList_SetItem : PyTuple_SetItem)(items, i, item))
            Py_CLEAR(items);
    }
    return items;
}

static PyObject *python_dict(sn_value *record) {
    PyObject *dict = PyDict_New();
    for (size_t i = 0; dict && i < sn_length(record); i++) {
        PyObject *key = to_python(sn_item(sn_keys(record), i)),
                 *item = key ? to_python(sn_item(record, i)) : NULL;
        if (!item || PyDict_SetItem(dict, key, item))
            Py_CLEAR(dict);
        Py_XDECREF(key);
        Py_XDECREF(item);
    }
    return dict;
}

static PyObject *python_error(sn_value *failure) {
    PyObject *cause = sn_as_host(sn_failure_cause(failure), &python_class);
    return PyObject_CallMethod(hooks, "exception", "(isOs)", (int)sn_failure_fault(failure),
                               sn_failure_message(failure), cause ? cause : Py_None,
                               sn_as_text(sn_failure_source(failure)));
}

PyObject *to_python(sn_value *value) {
    switch (sn_kind_of(value)) {
    case SN_TEXT:
        return PyUnicode_DecodeUTF8(sn_as_text(value), (Py_ssize_t)sn_length(value), NULL);
    case SN_NONE:
        return Py_NewRef(Py_None);
    case SN_BOOL:
        return PyBool_FromLong(sn_as_int(value));
    case SN_INT:
        return PyLong_FromLongLong(sn_as_int(value));
    case SN_FLOAT:
        return PyFloat_FromDouble(sn_as_float(value));
    case SN_LIST:
    case SN_TUPLE:
        return python_items(value, sn_kind_of(value) == SN_LIST);
    case SN_RECORD:
        return python_dict(value);
    case SN_NODE: {
        PyObject *maker = sn_as_host(sn_node_class(value), &python_class);
        return maker ? PyObject_CallMethod(maker, "build", "(N)", python_items(value, true))
                     : python_dict(value);
    }
    case SN_FAILURE:
        return python_error(value);
    default: {
        PyObject *object = sn_as_host(value, &python_class);
        return object ? Py_NewRef(object) : handle_new(value, false);
    }
    }
}
