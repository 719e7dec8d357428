/* The functions of _core on values and trees. */
#include "binding.h"
#include "handle.h"
#include "host_object.h"

/* ---- Any value ---- */

static sn_value *set_handle_class(sn_value *kind, sn_value *subclass) {
    sn_value *failure = choose_handle_class(sn_as_int(kind), host_object_of(subclass));
    if (failure != NULL)
        return failure;
    return sn_none();
}

/* Its binding does the work: the argument is already a host value, and the result stays one. */
static sn_value *opaque(sn_value *host) { return sn_retain(host); }

static sn_value *values_equal(sn_value *left, sn_value *right) {
    return sn_bool(sn_equal(left, right));
}

static sn_value *identity_hash(sn_value *value) { return sn_int(hash_of_address(value)); }

static sn_value *hole_number(sn_value *hole) { return sn_int(sn_as_int(hole)); }

static sn_value *is_traced(sn_value *tree) { return sn_bool(sn_is_traced(tree)); }

static sn_value *is_program(sn_value *value) { return sn_bool(sn_kind_of(value) == SN_PROGRAM); }

static sn_value *zero_of(sn_value *example) { return sn_zero(sn_type_of(example)); }

/* ---- Trees ---- */

/* The places in the tuple that sn_flatten gives. */
typedef enum { FLATTENED_SHAPE, FLATTENED_LEAVES } flattened_part;

static sn_value *flatten_for(sn_value *tree, flattened_part part) {
    sn_value *flattened = sn_flatten(tree);
    if (sn_failed(flattened))
        return flattened;

    sn_value *wanted = sn_retain(sn_item(flattened, part));
    sn_release(flattened);
    return wanted;
}

static sn_value *tree_shape(sn_value *tree) { return flatten_for(tree, FLATTENED_SHAPE); }

static sn_value *tree_leaves(sn_value *tree) { return flatten_for(tree, FLATTENED_LEAVES); }

static sn_value *node_new(sn_value *node_class, sn_value *keys, sn_value *children) {
    size_t count = sn_length(keys);
    if (sn_length(children) != count)
        return sn_fail(SN_FAULT_VALUE, "a node needs an item for each key");
    sn_value **items = (sn_value **)PyMem_Calloc(count, sizeof(sn_value *));
    if (items == NULL)
        return no_memory_failure();

    for (size_t i = 0; i < count; i++)
        items[i] = sn_item(children, i);
    sn_value *node = sn_node(node_class, keys, items);
    PyMem_Free((void *)items);
    return node;
}

/* ---- Arrays ---- */

/* Stores `number` in a cell of that type. Returns false if it is NULL or no number, or if it is a
 * float and the cell is not. */
static bool store_cell(sn_cell *cell, sn_type_tag cell_tag, const sn_value *number) {
    if (number == NULL)
        return false;
    sn_kind kind = sn_kind_of(number);
    bool is_whole = kind == SN_BOOL || kind == SN_INT;

    if (cell_tag == SN_TYPE_FLOAT) {
        cell->real = sn_as_float(number);
        return is_whole || kind == SN_FLOAT;
    }
    cell->integer = sn_as_int(number);
    return is_whole;
}

/* `type` is a valid array type of `count` cells. */
static sn_value *fill_array(sn_type *type, size_t count, const sn_value *numbers) {
    sn_cell *cells = PyMem_Calloc(count, sizeof *cells);
    if (cells == NULL)
        return no_memory_failure();

    sn_type *cell_type = sn_item(sn_type_detail(type), 0);
    sn_type_tag cell_tag = sn_type_tag_of(cell_type);
    for (size_t i = 0; i < count; i++) {
        if (!store_cell(&cells[i], cell_tag, sn_item(numbers, i))) {
            PyMem_Free(cells);
            return sn_fail(SN_FAULT_TYPE, "an array holds bools, floats and ints of up to 64 bits");
        }
    }

    sn_value *array = sn_array(type, cells);
    PyMem_Free(cells);
    return array;
}

static sn_value *array_new(sn_value *type, sn_value *numbers) {
    /* Making an array of zeros has the engine check the type and count the cells. */
    sn_value *zeros = sn_array(type, NULL);
    if (sn_failed(zeros))
        return zeros;
    size_t count = sn_length(zeros);
    sn_release(zeros);

    return fill_array(type, count, numbers);
}

/* ---- Bytes ---- */

static sn_value *bytes_new(sn_value *python_bytes, sn_value *media_type) {
    char *data = NULL;
    Py_ssize_t size = 0;
    if (PyBytes_AsStringAndSize(host_object_of(python_bytes), &data, &size) < 0)
        return failure_from_raised();
    return sn_bytes(data, (size_t)size, sn_as_text(media_type));
}

static sn_value *bytes_data(sn_value *bytes) {
    PyObject *data = PyBytes_FromStringAndSize(sn_as_text(bytes), (Py_ssize_t)sn_length(bytes));
    if (data == NULL)
        return failure_from_raised();

    sn_value *host = host_object_new(data);
    Py_DECREF(data);
    return host;
}

static sn_value *bytes_media_type(sn_value *bytes) { return sn_string(sn_media_type(bytes)); }

const binding value_bindings[] = {
    {BIND(set_handle_class), .conversions = {[1] = CONVERT_OPAQUE /* subclass */}},
    {BIND(opaque), .conversions = {CONVERT_OPAQUE}, .gives_handle = true},
    {BIND_AS("equal", values_equal)},
    {BIND_AS("show", sn_repr)},
    {BIND(identity_hash)},
    {BIND(hole_number)},
    {BIND(is_traced)},
    {BIND(is_program)},
    {BIND(zero_of)},
    {BIND_AS("materialize", sn_materialize)},
    {BIND_AS("shape", tree_shape), .gives_handle = true},
    {BIND_AS("leaves", tree_leaves)},
    {BIND_AS("flatten_as", sn_flatten_as)},
    {BIND_AS("unflatten", sn_unflatten)},
    {BIND(node_new), .gives_handle = true,
     .conversions = {[0] = CONVERT_EXACT /* node_class */, [1] = CONVERT_EXACT /* keys */}},
    {BIND(array_new)},
    {BIND(bytes_new), .conversions = {[0] = CONVERT_OPAQUE /* python_bytes */}},
    {BIND(bytes_data)},
    {BIND(bytes_media_type)},
    {0},
};
