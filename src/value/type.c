/* Making types, and reading their parts. */
#include "value/type.h"
#include "value/repr.h"

/* The items of the detail of an array type. The sizes of the axes follow the cell. */
enum { ARRAY_CELL, ARRAY_FIRST_DIM };

/* The items of the detail of a host type. */
enum { HOST_NAME, HOST_DESCRIPTION, HOST_DETAIL_LENGTH };

/* Each type and its zero point to each other. */
#define SCALAR_TYPE(TAG) [TAG] = {.kind = SN_TYPE, .tag = (TAG), .zero = &scalar_zeros[TAG]}
#define SCALAR_ZERO(TAG) [TAG] = {.kind = SN_ZERO, .type = &scalar_types[TAG]}

static sn_value scalar_zeros[] = {
    SCALAR_ZERO(SN_TYPE_ANY),   SCALAR_ZERO(SN_TYPE_BOOL), SCALAR_ZERO(SN_TYPE_INT),
    SCALAR_ZERO(SN_TYPE_FLOAT), SCALAR_ZERO(SN_TYPE_TEXT), SCALAR_ZERO(SN_TYPE_BYTES),
};
sn_type scalar_types[] = {
    SCALAR_TYPE(SN_TYPE_ANY),   SCALAR_TYPE(SN_TYPE_BOOL), SCALAR_TYPE(SN_TYPE_INT),
    SCALAR_TYPE(SN_TYPE_FLOAT), SCALAR_TYPE(SN_TYPE_TEXT), SCALAR_TYPE(SN_TYPE_BYTES),
};

/* ---- Interning ----
 *
 * The table of types takes no lock, because comparing details may call host code, which has locks
 * of its own. Each bucket is a list that only ever grows at its head. */

typedef struct interned_type {
    sn_type type;
    sn_value zero;
    struct interned_type *next;
} interned_type;

enum { BUCKET_COUNT = 4096 };
static _Atomic(interned_type *) buckets[BUCKET_COUNT];

static bool has_tag_and_detail(const sn_type *type, sn_type_tag tag, const sn_value *detail) {
    if (type->tag != tag)
        return false;
    /* Equal descriptions may differ in what they tell an abstract rule, so each has its type. */
    if (tag == SN_TYPE_HOST &&
        host_type_description(type)->object != detail->items[HOST_DESCRIPTION]->object)
        return false;
    return sn_equal(type->type_detail, detail);
}

/* Returns the type in the list at `head` that has this tag and detail, or NULL. */
static sn_type *find_interned(interned_type *head, sn_type_tag tag, const sn_value *detail) {
    for (interned_type *known = head; known != NULL; known = known->next) {
        if (has_tag_and_detail(&known->type, tag, detail))
            return &known->type;
    }
    return NULL;
}

/* Returns an entry for the table, which does not own its detail yet, or NULL without memory. */
static interned_type *interned_type_new(sn_type_tag tag, sn_value *detail) {
    interned_type *entry = mem_alloc(sizeof *entry);
    if (entry == NULL)
        return NULL;
    *entry = (interned_type){.type = {.kind = SN_TYPE,
                                      .tag = tag,
                                      .depth = detail->depth + 1,
                                      .zero = &entry->zero,
                                      .type_detail = detail},
                             .zero = {.kind = SN_ZERO, .type = &entry->type}};
    return entry;
}

sn_type *type_intern(sn_type_tag tag, sn_value *detail) {
    if (failed(detail))
        return out_of_memory();
    /* No value is this deep, so the run will refuse whatever should have this type. */
    if (detail->depth >= SN_MAX_DEPTH)
        return TYPE_ANY;

    _Atomic(interned_type *) *bucket = &buckets[(value_hash(detail) + tag) % BUCKET_COUNT];
    interned_type *head = atomic_load(bucket);
    sn_type *known = find_interned(head, tag, detail);
    if (known != NULL)
        return known;

    interned_type *entry = interned_type_new(tag, detail);
    if (entry == NULL)
        return out_of_memory();
    entry->next = head;
    while (!atomic_compare_exchange_strong(bucket, &entry->next, entry)) {
        /* Another thread has added to the bucket, and perhaps this very type. */
        known = find_interned(entry->next, tag, detail);
        if (known != NULL) {
            mem_free(entry);
            return known;
        }
    }
    retain(detail);
    return &entry->type;
}

/* Does what type_intern does, but takes `detail`, which may have failed for being too deep. */
static sn_type *intern_taking(sn_type_tag tag, sn_value *detail) {
    sn_type *type = TYPE_ANY;
    bool too_deep = failed(detail) && detail->fault != SN_FAULT_MEMORY;
    if (!too_deep)
        type = type_intern(tag, detail);
    release(detail);
    return type;
}

/* ---- Making types ---- */

sn_type *type_list(sn_type *item) { return type_intern(SN_TYPE_LIST, item); }

sn_type *type_feedback(sn_type *about) {
    if (type_is_open(about))
        return about;
    return type_intern(SN_TYPE_FEEDBACK, about);
}

sn_type *type_array(sn_type *cell, const size_t *dims, size_t rank) {
    sn_value *detail = container_new(empty_tuple(), ARRAY_FIRST_DIM + rank);
    if (detail == NULL)
        return out_of_memory();
    detail->items[ARRAY_CELL] = cell;
    for (size_t axis = 0; axis < rank; axis++)
        detail->items[ARRAY_FIRST_DIM + axis] = sn_int((int64_t)dims[axis]);
    return intern_taking(SN_TYPE_ARRAY, container_seal(detail));
}

sn_type *type_tree(sn_value *unsealed) {
    return intern_taking(SN_TYPE_TREE, container_seal(unsealed));
}

static bool is_array_detail(const sn_value *detail) {
    if (detail->kind != SN_TUPLE || detail->length == 0)
        return false;
    if (detail->length > ARRAY_FIRST_DIM + MAX_RANK || !type_is_number(detail->items[ARRAY_CELL]))
        return false;

    /* An empty axis counts as 1, so that the product of any of the others cannot overflow. */
    int64_t cell_count = 1;
    for (size_t i = ARRAY_FIRST_DIM; i < detail->length; i++) {
        const sn_value *dim = detail->items[i];
        if (dim->kind != SN_INT || dim->integer < 0)
            return false;
        if (dim->integer > 0 && __builtin_mul_overflow(cell_count, dim->integer, &cell_count))
            return false;
    }
    return cell_count < INT64_MAX / (int64_t)(2 * sizeof(sn_cell));
}

/* Whether a value is none, or a container whose leaves are all types. */
static bool is_tree_detail(const sn_value *detail) {
    if (!is_container(detail))
        return detail->kind == SN_NONE;
    for (size_t i = 0; i < detail->length; i++) {
        const sn_value *member = detail->items[i];
        if (member->kind != SN_TYPE && !is_tree_detail(member))
            return false;
    }
    return true;
}

static bool suits_tag(sn_type_tag tag, const sn_value *detail) {
    switch (tag) {
    case SN_TYPE_ARRAY:
        return is_array_detail(detail);
    case SN_TYPE_TREE:
        return is_tree_detail(detail);
    case SN_TYPE_HOST:
        return detail->kind == SN_TUPLE && detail->length == HOST_DETAIL_LENGTH &&
               detail->items[HOST_NAME]->kind == SN_TEXT;
    case SN_TYPE_LIST:
    case SN_TYPE_OPTIONAL:
    case SN_TYPE_FEEDBACK:
        return detail->kind == SN_TYPE || is_tree_detail(detail);
    default:
        return false;
    }
}

sn_type *sn_type_new(sn_type_tag tag, sn_value *detail) {
    if (tag <= SN_TYPE_BYTES)
        return &scalar_types[tag];
    if (detail == NULL)
        return sn_fail(SN_FAULT_TYPE, "NULL does not describe a type");
    if (failed(detail))
        return retain(detail);
    if (!suits_tag(tag, detail))
        return sn_fail(SN_FAULT_TYPE, "%s does not describe a type", SHOW(detail));
    if (tag == SN_TYPE_ARRAY || tag == SN_TYPE_HOST)
        return type_intern(tag, detail);

    /* The detail may be a whole tree of types, which stands for one tree type. */
    sn_type *inner = sn_type_of(detail);
    if (tag == SN_TYPE_TREE)
        return inner;
    if (tag == SN_TYPE_FEEDBACK)
        return type_feedback(inner);
    if (tag == SN_TYPE_OPTIONAL && type_is(inner, SN_TYPE_OPTIONAL))
        return inner;
    return type_intern(tag, inner);
}

/* ---- The type of a value ---- */

static sn_type *type_of_host_value(const sn_value *host) {
    const sn_host_class *host_class = class_of(host);
    if (host_class->type != NULL)
        return host_class->type(host->object);
    return intern_taking(SN_TYPE_HOST, sn_build("(sn)", host_class->name));
}

static sn_type *type_of_container(const sn_value *container) {
    sn_value *members = container_new(container, container->length);
    if (members == NULL)
        return out_of_memory();
    for (size_t i = 0; i < container->length; i++)
        members->items[i] = sn_type_of(container->items[i]);
    return type_tree(members);
}

sn_type *sn_type_of(sn_value *value) {
    switch (value->kind) {
    case SN_NONE:
        return type_intern(SN_TYPE_TREE, value);
    case SN_BOOL:
        return TYPE_BOOL;
    case SN_INT:
        return TYPE_INT;
    case SN_FLOAT:
        return TYPE_FLOAT;
    case SN_TEXT:
        return TYPE_TEXT;
    case SN_BYTES:
        return TYPE_BYTES;
    case SN_ARRAY:
    case SN_TRACER:
    case SN_HOLE:
        return value->type != NULL ? value->type : TYPE_ANY;
    case SN_ZERO:
        return type_feedback(value->type);
    case SN_TYPE: /* In an example, or in a rule's result, a type stands for its values. */
        return value;
    case SN_HOST:
        return type_of_host_value(value);
    case SN_PROGRAM:
    case SN_FAILURE:
        return value == out_of_memory() ? value : TYPE_ANY;
    default:
        return type_of_container(value);
    }
}

/* ---- Reading types ---- */

sn_type_tag sn_type_tag_of(const sn_type *type) {
    if (type->kind != SN_TYPE)
        return SN_TYPE_ANY;
    return type->tag;
}

sn_value *sn_type_detail(const sn_type *type) {
    if (type->kind != SN_TYPE)
        return NULL;
    return type->type_detail;
}

sn_type *type_primal(sn_type *type) {
    if (type_is(type, SN_TYPE_FEEDBACK))
        return type_inner(type);
    return type;
}

sn_type *type_present(sn_type *type) {
    if (type_is(type, SN_TYPE_OPTIONAL))
        return type_inner(type);
    return type;
}

sn_value *host_type_name(const sn_type *type) { return type->type_detail->items[HOST_NAME]; }

sn_value *host_type_description(const sn_type *type) {
    return type->type_detail->items[HOST_DESCRIPTION];
}

size_t type_rank(const sn_type *type) {
    if (!type_is(type, SN_TYPE_ARRAY))
        return 0;
    return type->type_detail->length - ARRAY_FIRST_DIM;
}

size_t type_dim(const sn_type *type, size_t axis) {
    if (axis >= type_rank(type))
        return 1;
    return (size_t)type->type_detail->items[ARRAY_FIRST_DIM + axis]->integer;
}

sn_type *type_cell(sn_type *type) {
    if (!type_is(type, SN_TYPE_ARRAY))
        return type;
    return type->type_detail->items[ARRAY_CELL];
}

/* Returns the array type with another cell, and with the axes of `type` from `first_axis` on. */
static sn_type *array_type_like(const sn_type *type, sn_type *cell, size_t first_axis) {
    size_t dims[MAX_RANK];
    size_t rank = type_rank(type) - first_axis;
    for (size_t axis = 0; axis < rank; axis++)
        dims[axis] = type_dim(type, first_axis + axis);
    return type_array(cell, dims, rank);
}

sn_type *type_with_cell(sn_type *type, sn_type *cell) {
    if (!type_is(type, SN_TYPE_ARRAY))
        return cell;
    return array_type_like(type, cell, 0);
}

/* Returns a type that all the members of a container type fit, or NULL. */
static sn_type *common_member_type(const sn_value *members) {
    if (members->length == 0)
        return TYPE_ANY;
    sn_type *common = members->items[0];
    for (size_t i = 1; i < members->length; i++) {
        common = type_unify(common, members->items[i]);
        if (common == NULL)
            return NULL;
    }
    return common;
}

sn_type *type_row(sn_type *type) {
    if (type == TYPE_ANY || failed(type))
        return type;
    if (type_is(type, SN_TYPE_LIST))
        return type_inner(type);
    if (type_is_container(type))
        return common_member_type(type_members(type));
    if (type_rank(type) > 0)
        return array_type_like(type, type_cell(type), 1);
    if (!type_is(type, SN_TYPE_FEEDBACK))
        return NULL;

    sn_type *primal_row = type_row(type_inner(type));
    if (primal_row == NULL)
        return TYPE_ANY;
    return type_feedback(primal_row);
}
