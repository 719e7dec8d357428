/* Making sparse feedback, and its dense form. */
#include "value/sparse.h"

/* An entry takes about as long as this many zeros do. */
enum { ZEROS_PER_ENTRY = 16 };

static void free_sparse(void *object) {
    sparse_feedback *sparse = object;
    if (sparse->array_type == NULL) {
        for (size_t i = 0; i < sparse->count; i++)
            release(sparse->entries[i].item);
    }
    mem_free(sparse);
}

static const sn_host_class sparse_class = {.name = "sparse feedback", .release = free_sparse};

bool is_worth_keeping_sparse(size_t count, size_t length) {
    return count < length / ZEROS_PER_ENTRY;
}

sparse_feedback *sparse_new(sn_type *array_type, size_t length, size_t capacity) {
    sparse_feedback *sparse = mem_alloc(sizeof *sparse + capacity * sizeof(sparse_entry));
    if (sparse == NULL)
        return NULL;
    sparse->array_type = array_type;
    sparse->length = length;
    sparse->count = 0;
    return sparse;
}

sn_value *sparse_seal(sparse_feedback *sparse) {
    sn_value *value = sn_host(&sparse_class, sparse);
    if (failed(value))
        return value;
    value->holds |= HOLDS_SPARSE;
    if (sparse->array_type != NULL)
        return value;

    value->depth = 1;
    for (size_t i = 0; i < sparse->count; i++) {
        const sn_value *item = sparse->entries[i].item;
        if (item == out_of_memory()) {
            release(value);
            return out_of_memory();
        }
        value->holds |= item->holds;
        if (item->depth >= value->depth)
            value->depth = item->depth + 1;
    }
    if (value->depth <= SN_MAX_DEPTH)
        return value;
    release(value);
    return sn_fail(SN_FAULT_VALUE, "values may be nested at most %d deep", SN_MAX_DEPTH);
}

const sparse_feedback *as_sparse(const sn_value *value) { return sn_as_host(value, &sparse_class); }

/* ---- The dense form ---- */

void sparse_add_to_cells(sn_cell *cells, const sparse_feedback *sparse) {
    for (size_t i = 0; i < sparse->count; i++)
        cells[sparse->entries[i].place].real += sparse->entries[i].term;
}

static sn_value *dense_array(const sparse_feedback *sparse) {
    sn_value *array = sn_array(sparse->array_type, NULL);
    if (!failed(array))
        sparse_add_to_cells(array->cells, sparse);
    return array;
}

/* Takes a container that is filled with borrowed items, and seals it with their dense forms. */
static sn_value *seal_dense(sn_value *container) {
    container_retain_items(container);
    for (size_t i = 0; i < container->length; i++)
        container->items[i] = made_dense(container->items[i]);
    return container_seal_rows(container);
}

static sn_value *dense_list(const sparse_feedback *sparse) {
    sn_value *list = container_new(NULL, sparse->length);
    if (list == NULL)
        return out_of_memory();
    for (size_t i = 0; i < list->length; i++)
        list->items[i] = sn_zero(TYPE_ANY);
    for (size_t i = 0; i < sparse->count; i++)
        list->items[sparse->entries[i].place] = sparse->entries[i].item;
    return seal_dense(list);
}

static sn_value *dense_container(const sn_value *container) {
    sn_value *copy = container_new(container, container->length);
    if (copy == NULL)
        return out_of_memory();
    for (size_t i = 0; i < copy->length; i++)
        copy->items[i] = container->items[i];
    return seal_dense(copy);
}

sn_value *made_dense(sn_value *value) {
    if (!holds_sparse(value))
        return value;

    const sparse_feedback *sparse = as_sparse(value);
    sn_value *dense;
    if (sparse == NULL)
        dense = dense_container(value);
    else if (sparse->array_type != NULL)
        dense = dense_array(sparse);
    else
        dense = dense_list(sparse);
    release(value);
    return dense;
}
