/* Views of arrays. Ints and floats are read where they lie. Bools are copied, because the engine
 * gives each eight bytes and Python expects one. */
#include "array_buffer.h"

/* How Python reads the cells of one type. */
typedef struct {
    const char *format; /* As the module `struct` spells it. */
    size_t size;
} cell_layout;

static cell_layout layout_of(sn_type_tag cell_tag) {
    if (cell_tag == SN_TYPE_BOOL)
        return (cell_layout){.format = "?", .size = sizeof(bool)};
    if (cell_tag == SN_TYPE_INT)
        return (cell_layout){.format = "q", .size = sizeof(sn_cell)};
    return (cell_layout){.format = "d", .size = sizeof(sn_cell)};
}

/* Fills the view's shape and its row-major strides. `detail` is that of the array's type: the type
 * of a cell, and then the size of each axis. */
static void fill_axes(Py_buffer *view, const sn_value *detail) {
    size_t stride = (size_t)view->itemsize;
    for (int axis = view->ndim - 1; axis >= 0; axis--) {
        view->shape[axis] = (Py_ssize_t)sn_as_int(sn_item(detail, (size_t)axis + 1));
        view->strides[axis] = (Py_ssize_t)stride;
        stride *= (size_t)view->shape[axis];
    }
}

static void copy_bools(bool *bools, const sn_cell *cells, size_t count) {
    for (size_t i = 0; i < count; i++)
        bools[i] = cells[i].integer != 0;
}

int open_array_buffer(PyObject *owner, sn_value *array, Py_buffer *view, int flags) {
    view->obj = NULL;
    if (sn_kind_of(array) != SN_ARRAY || (flags & PyBUF_WRITABLE) != 0) {
        PyErr_SetString(PyExc_BufferError, "only a concrete array has a buffer, to read");
        return -1;
    }

    const sn_value *detail = sn_type_detail(sn_type_of(array));
    sn_type_tag cell_tag = sn_type_tag_of(sn_item(detail, 0));
    cell_layout layout = layout_of(cell_tag);
    size_t rank = sn_length(detail) - 1;
    size_t count = sn_length(array);

    /* One block holds the shape, then the strides, and then any bools. */
    size_t block_size = 2 * rank * sizeof(Py_ssize_t);
    if (cell_tag == SN_TYPE_BOOL)
        block_size += count * sizeof(bool);
    Py_ssize_t *block = PyMem_Malloc(block_size);
    if (block == NULL) {
        PyErr_NoMemory();
        return -1;
    }

    *view = (Py_buffer){
        .buf = (void *)sn_cells(array),
        .obj = Py_NewRef(owner),
        .len = (Py_ssize_t)(count * layout.size),
        .itemsize = (Py_ssize_t)layout.size,
        .readonly = 1,
        .ndim = (int)rank,
        .format = (char *)layout.format,
        .shape = block,
        .strides = block + rank,
        .internal = block,
    };
    fill_axes(view, detail);
    if (cell_tag == SN_TYPE_BOOL) {
        view->buf = block + 2 * rank;
        copy_bools(view->buf, sn_cells(array), count);
    }
    return 0;
}

void close_array_buffer(Py_buffer *view) { PyMem_Free(view->internal); }
