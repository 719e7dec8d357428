/* The classes _core.Handle and _core.Reference. */
#include "handle.h"
#include "array_buffer.h"

enum { KIND_COUNT = SN_HOLE + 1 };

typedef struct {
    PyObject base;
    sn_value *value;
} handle_object;

static PyTypeObject *handle_class;
static PyTypeObject *reference_class;
/* The subclass of Handle for each kind of value, or NULL where Handle itself serves. */
static PyTypeObject *class_by_kind[KIND_COUNT];

/* ---- Handles ---- */

static PyObject *instantiate(PyTypeObject *type, sn_value *value) {
    PyObject *handle = PyType_GenericAlloc(type, 0);
    if (handle == NULL)
        return NULL;
    ((handle_object *)handle)->value = sn_retain(value);
    return handle;
}

PyObject *plain_handle_new(sn_value *value) { return instantiate(handle_class, value); }

PyObject *python_handle_new(sn_value *value) {
    PyTypeObject *subclass = class_by_kind[sn_kind_of(value)];
    if (subclass != NULL)
        return instantiate(subclass, value);
    if (reference_target(value) != NULL)
        return instantiate(reference_class, value);
    return plain_handle_new(value);
}

bool is_python_handle(PyObject *object) { return PyObject_TypeCheck(object, handle_class); }

sn_value *handle_value(PyObject *handle) { return ((handle_object *)handle)->value; }

sn_value *value_if_own_handle(PyObject *object) {
    if (Py_TYPE(object) != handle_class && Py_TYPE(object) != reference_class)
        return NULL;
    return handle_value(object);
}

sn_value *choose_handle_class(int64_t kind, PyObject *subclass) {
    if (kind < 0 || kind >= KIND_COUNT)
        return sn_fail(SN_FAULT_VALUE, "there is no such kind of value");
    if (!PyType_Check(subclass) || !PyType_IsSubtype((PyTypeObject *)subclass, handle_class))
        return sn_fail(SN_FAULT_TYPE, "expected a subclass of Handle");

    Py_XDECREF((PyObject *)class_by_kind[kind]);
    class_by_kind[kind] = (PyTypeObject *)Py_NewRef(subclass);
    return NULL;
}

static void free_handle(PyObject *handle) {
    PyTypeObject *type = Py_TYPE(handle);
    freefunc free_memory = (freefunc)PyType_GetSlot(type, Py_tp_free);

    sn_release(handle_value(handle));
    free_memory(handle);
    Py_DECREF(type); /* Each instance of a class made at run time holds a reference to it. */
}

/* Only the extension makes handles, so that each holds a value. */
static PyObject *refuse_to_construct(PyTypeObject *type, PyObject *args, PyObject *keywords) {
    (void)args;
    (void)keywords;
    return PyErr_Format(PyExc_TypeError, "%R cannot be made directly", type);
}

static int get_handle_buffer(PyObject *handle, Py_buffer *view, int flags) {
    return open_array_buffer(handle, handle_value(handle), view, flags);
}

static void release_handle_buffer(PyObject *handle, Py_buffer *view) {
    (void)handle;
    close_array_buffer(view);
}

/* ---- References ---- */

static const sn_host_class reference_host_class = {.name = "reference"};

sn_value *reference_new(const void *target) {
    return sn_host(&reference_host_class, (void *)target);
}

void *reference_target(const sn_value *reference) {
    return sn_as_host(reference, &reference_host_class);
}

Py_hash_t hash_of_address(const void *address) {
    /* Alignment leaves the low bits zero, and a dict looks at those first. */
    enum { ALIGNMENT_BITS = 4 };
    return (Py_hash_t)((uintptr_t)address >> ALIGNMENT_BITS);
}

static Py_hash_t hash_reference(PyObject *reference) {
    return hash_of_address(reference_target(handle_value(reference)));
}

/* References to one thing are equal, so that a dict can map them to Python's object for it. */
static PyObject *compare_references(PyObject *left, PyObject *right, int operation) {
    bool asks_equality = operation == Py_EQ || operation == Py_NE;
    if (!asks_equality || Py_TYPE(right) != reference_class)
        return Py_NewRef(Py_NotImplemented);

    bool same = reference_target(handle_value(left)) == reference_target(handle_value(right));
    if (operation == Py_NE)
        return PyBool_FromLong(!same);
    return PyBool_FromLong(same);
}

/* ---- Making the classes ---- */

static PyObject *make_handle_class(void) {
    PyType_Slot slots[] = {
        {.slot = Py_tp_dealloc, .pfunc = (void *)free_handle},
        {.slot = Py_tp_new, .pfunc = (void *)refuse_to_construct},
        {.slot = Py_bf_getbuffer, .pfunc = (void *)get_handle_buffer},
        {.slot = Py_bf_releasebuffer, .pfunc = (void *)release_handle_buffer},
        {0},
    };
    PyType_Spec spec = {
        .name = "sennit._core.Handle",
        .basicsize = sizeof(handle_object),
        .flags = Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE,
        .slots = slots,
    };
    return PyType_FromSpec(&spec);
}

static PyObject *make_reference_class(void) {
    PyType_Slot slots[] = {
        {.slot = Py_tp_dealloc, .pfunc = (void *)free_handle},
        {.slot = Py_tp_hash, .pfunc = (void *)hash_reference},
        {.slot = Py_tp_richcompare, .pfunc = (void *)compare_references},
        {0},
    };
    PyType_Spec spec = {
        .name = "sennit._core.Reference",
        .basicsize = sizeof(handle_object),
        .flags = Py_TPFLAGS_DEFAULT,
        .slots = slots,
    };
    return PyType_FromSpecWithBases(&spec, (PyObject *)handle_class);
}

int add_handle_classes(PyObject *module) {
    handle_class = (PyTypeObject *)make_handle_class();
    if (handle_class == NULL)
        return -1;
    reference_class = (PyTypeObject *)make_reference_class();
    if (reference_class == NULL)
        return -1;

    if (PyModule_AddType(module, handle_class) < 0)
        return -1;
    return PyModule_AddType(module, reference_class);
}
