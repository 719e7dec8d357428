/* Making and comparing types. */
#include "value/type.h"
#include "value/repr.h"
#include "value/tree.h"

#define SCALAR(tag) [tag] = {.kind = SN_TYPE, .detail = (tag), .zero = &scalar_zeros[tag]}
#define ZERO(tag) [tag] = {.kind = SN_ZERO, .aux = &scalar_types[tag]}
static sn_value scalar_zeros[] = {ZERO(SN_TYPE_ANY),   ZERO(SN_TYPE_BOOL), ZERO(SN_TYPE_INT),
                                  ZERO(SN_TYPE_FLOAT), ZERO(SN_TYPE_TEXT), ZERO(SN_TYPE_BYTES)};
sn_type scalar_types[] = {SCALAR(SN_TYPE_ANY),   SCALAR(SN_TYPE_BOOL), SCALAR(SN_TYPE_INT),
                          SCALAR(SN_TYPE_FLOAT), SCALAR(SN_TYPE_TEXT), SCALAR(SN_TYPE_BYTES)};

/* ---- Interning, without a lock: comparing details may call host code, which has its own ---- */

typedef struct interned {
    sn_type type;
    sn_value zero;
    struct interned *next;
} interned;

enum { BUCKETS = 4096 };
static _Atomic(interned *) buckets[BUCKETS];

static bool has_detail(const sn_type *type, sn_type_tag tag, const sn_value *detail) {
    if (type->detail != tag)
        return false;
    /* Equal descriptions may differ in what they tell an abstract rule. */
    if (tag == SN_TYPE_HOST && type->aux->items[1]->object != detail->items[1]->object)
        return false;
    return sn_equal(type->aux, detail);
}

static sn_type *intern(sn_type_tag tag, sn_value *detail) {
    if (failed(detail))
        return out_of_memory();
    if (detail->depth >= SN_MAX_DEPTH) /* deeper than any value, so the run will refuse it */
        return TYPE_ANY;
    _Atomic(interned *) *bucket = &buckets[(value_hash(detail) + tag) % BUCKETS];
    interned *fresh = NULL, *head = atomic_load(bucket);
    do {
        for (interned *known = head; known; known = known->next) {
            if (has_detail(&known->type, tag, detail)) {
                mem_free(fresh);
                return &known->type;
            }
        }
        if (!fresh && !(fresh = mem_alloc(sizeof *fresh)))
            return out_of_memory();
        *fresh = (interned){{.kind = SN_TYPE,
                             .detail = tag,
                             .depth = detail->depth + 1,
                             .zero = &fresh->zero,
                             .aux = detail},
                            {.kind = SN_ZERO, .aux = &fresh->type},
                            head};
    } while (!atomic_compare_exchange_strong(bucket, &head, fresh));
    retain(detail);
    return &fresh->type;
}

static sn_type *intern_taking(sn_type_tag tag, sn_value *detail) {
    if (failed(detail) && detail->detail != SN_FAULT_MEMORY)
        return releasing(detail, TYPE_ANY); /* too deep */
    return releasing(detail, intern(tag, detail));
}

sn_type *type_list(sn_type *item) { return intern(SN_TYPE_LIST, item); }

sn_type *type_feedback(sn_type *about) {
    return type_is_open(about) ? about : intern(SN_TYPE_FEEDBACK, about);
}

sn_type *type_primal(sn_type *type) { return type_is(type, SN_TYPE_FEEDBACK) ? type->aux : type; }

sn_type *type_array(sn_type *cell, const size_t *dims, size_t rank) {
    sn_value *detail = container_new(empty_tuple(), rank + 1);
    for (size_t i = 0; detail && i <= rank; i++)
        detail->items[i] = i ? sn_int((int64_t)dims[i - 1]) : cell;
    return intern_taking(SN_TYPE_ARRAY, container_seal(detail, false));
}

size_t type_rank(const sn_type *type) {
    return type_is(type, SN_TYPE_ARRAY) ? type->aux->length - 1 : 0;
}

size_t type_dim(const sn_type *type, size_t axis) {
    return axis < type_rank(type) ? (size_t)type->aux->items[axis + 1]->integer : 1;
}

sn_type *type_cell(sn_type *type) {
    return type_is(type, SN_TYPE_ARRAY) ? type->aux->items[0] : type;
}

bool type_is_number(const sn_type *type) {
    return type == TYPE_BOOL || type == TYPE_INT || type == TYPE_FLOAT;
}

static bool is_array_detail(const sn_value *detail) {
    if (detail->kind != SN_TUPLE || !detail->length || detail->length > MAX_RANK + 1)
        return false;
    int64_t cells = 1;
    for (size_t i = 1; i < detail->length; i++) {
        const sn_value *dim = detail->items[i];
        if (dim->kind != SN_INT || dim->integer < 0 ||
            __builtin_mul_overflow(cells, dim->integer + !dim->integer, &cells))
            return false;
    }
    return type_is_number(detail->items[0]) && cells < INT64_MAX / 16;
}

static bool is_detail(sn_type_tag tag, const sn_value *detail) {
    switch (tag) {
    case SN_TYPE_ARRAY:
        return is_array_detail(detail);
    case SN_TYPE_TREE:
        for (size_t i = 0; is_container(detail) && i < detail->length; i++)
            if (detail->items[i]->kind != SN_TYPE && !is_detail(tag, detail->items[i]))
                return false;
        return is_container(detail) || detail->kind == SN_NONE;
    case SN_TYPE_HOST:
        return detail->kind == SN_TUPLE && detail->length == 2 && detail->items[0]->kind == SN_TEXT;
    default:
        return tag <= SN_TYPE_FEEDBACK &&
               (detail->kind == SN_TYPE || is_detail(SN_TYPE_TREE, detail));
    }
}

sn_type *sn_type_new(sn_type_tag tag, sn_value *detail) {
    if (tag <= SN_TYPE_BYTES)
        return &scalar_types[tag];
    if (failed(detail))
        return retain(detail);
    if (!detail || !is_detail(tag, detail))
        return sn_fail(SN_FAULT_TYPE, "%s does not describe a type",
                       detail ? SHOW(detail) : "NULL");
    if (tag == SN_TYPE_ARRAY || tag == SN_TYPE_HOST)
        return intern(tag, detail);
    sn_type *inner = sn_type_of(detail);
    if (tag == SN_TYPE_TREE || (tag == SN_TYPE_OPTIONAL && type_is(inner, tag)))
        return inner;
    return tag == SN_TYPE_FEEDBACK ? type_feedback(inner) : intern(tag, inner);
}

sn_type *sn_type_of(sn_value *value) {
    switch (value->kind) {
    case SN_NONE:
        return intern(SN_TYPE_TREE, value);
    case SN_BOOL:
    case SN_INT:
    case SN_FLOAT:
    case SN_TEXT:
    case SN_BYTES:
        return &scalar_types[SN_TYPE_BOOL + value->kind - SN_BOOL];
    case SN_ARRAY:
    case SN_TRACER:
    case SN_HOLE:
        return value->aux ? value->aux : TYPE_ANY;
    case SN_ZERO:
        return type_feedback(value->aux);
    case SN_TYPE: /* in an example or a rule's result, a type stands for its values */
        return value;
    case SN_HOST:
        if (class_of(value)->type)
            return class_of(value)->type(value->object);
        return intern_taking(SN_TYPE_HOST, sn_build("(sn)", class_of(value)->name));
    case SN_PROGRAM:
    case SN_FAILURE:
        return value == out_of_memory() ? value : TYPE_ANY;
    default: {
        sn_value *types = container_new(value, value->length);
        for (size_t i = 0; types && i < value->length; i++)
            types->items[i] = sn_type_of(value->items[i]);
        return intern_taking(SN_TYPE_TREE, container_seal(types, false));
    }
    }
}

sn_type_tag sn_type_tag_of(const sn_type *type) {
    return type->kind == SN_TYPE ? type->detail : SN_TYPE_ANY;
}

sn_value *sn_type_detail(const sn_type *type) { return type->kind == SN_TYPE ? type->aux : NULL; }

sn_value *sn_zero(sn_type *type) {
    if (type->kind == SN_TYPE)
        return type_primal(type)->zero;
    return failed(type) ? retain(type) : sn_fail(SN_FAULT_TYPE, "%s is not a type", SHOW(type));
}

/* ---- Relations ---- */

static bool is_none_type(const sn_type *type) {
    return type_is(type, SN_TYPE_TREE) && type->aux->kind == SN_NONE;
}

static bool is_container_type(const sn_type *type) {
    return type_is(type, SN_TYPE_TREE) && is_container(type->aux);
}

sn_type *type_row(sn_type *type) {
    if (type_is(type, SN_TYPE_FEEDBACK)) {
        sn_type *row = type_row(type->aux);
        return row ? type_feedback(row) : TYPE_ANY;
    }
    if (type_is(type, SN_TYPE_LIST))
        return type->aux;
    if (type_rank(type)) {
        size_t dims[MAX_RANK];
        for (size_t i = 1; i < type_rank(type); i++)
            dims[i - 1] = type_dim(type, i);
        return type_array(type_cell(type), dims, type_rank(type) - 1);
    }
    if (!is_container_type(type))
        return type == TYPE_ANY || failed(type) ? type : NULL;
    sn_type *row = type->aux->length ? type->aux->items[0] : TYPE_ANY;
    for (size_t i = 1; row && i < type->aux->length; i++)
        row = type_unify(row, type->aux->items[i]);
    return row;
}

static sn_type *unify_trees(sn_value *a, sn_value *b, sn_type *(*unify)(sn_type *, sn_type *)) {
    sn_value *aligned = container_aligned(b, a);
    if (!aligned || failed(aligned))
        return aligned;
    sn_value *both = container_new(a, a->length);
    bool agree = true;
    for (size_t i = 0; both && agree && i < a->length; i++) {
        both->items[i] = unify(a->items[i], aligned->items[i]);
        agree = both->items[i];
    }
    release(aligned);
    return agree ? intern_taking(SN_TYPE_TREE, container_seal(both, false)) : releasing(both, NULL);
}

/* The cases in which `a` is the wider, tried both ways round. */
static sn_type *unify_into(sn_type *a, sn_type *b) {
    sn_type *inner = NULL;
    if (type_is(a, SN_TYPE_FEEDBACK) && b != TYPE_ANY) {
        inner = a->aux == TYPE_ANY ? type_primal(b) : type_unify(a->aux, type_primal(b));
        return inner ? type_feedback(inner) : TYPE_ANY;
    }
    if (a == TYPE_ANY)
        return b;
    if (type_is(a, SN_TYPE_OPTIONAL) && is_none_type(b))
        return a;
    if (type_is(a, SN_TYPE_OPTIONAL))
        inner = type_unify(a->aux, type_is(b, SN_TYPE_OPTIONAL) ? b->aux : b);
    else if (type_is(a, SN_TYPE_LIST) && (type_is(b, SN_TYPE_LIST) || is_container_type(b)))
        inner = type_row(b) ? type_unify(a->aux, type_row(b)) : NULL;
    else if (type_is(a, SN_TYPE_ARRAY) && !type_rank(a) && type_is_number(type_cell(b)) &&
             !type_rank(b))
        return type_fits(type_cell(a), type_cell(b)) ? a : NULL;
    else if (a == TYPE_FLOAT && b == TYPE_INT)
        return a;
    return inner ? intern(a->detail, inner) : NULL;
}

static bool same_host_type(const sn_type *a, const sn_type *b) {
    const sn_value *one = a->aux->items[1], *other = b->aux->items[1];
    if (one->kind == SN_NONE || other->kind == SN_NONE)
        return sn_equal(a->aux->items[0], b->aux->items[0]);
    return sn_equal(one, other);
}

sn_type *type_unify(sn_type *a, sn_type *b) {
    if (a == b || failed(a) || failed(b))
        return failed(b) ? b : a;
    if (is_container_type(a) && is_container_type(b))
        return unify_trees(a->aux, b->aux, type_unify);
    if (type_is(a, SN_TYPE_HOST) && type_is(b, SN_TYPE_HOST))
        return same_host_type(a, b) ? a : NULL;
    sn_type *both = unify_into(a, b);
    return both ? both : unify_into(b, a);
}

static bool is_listed(const sn_type *type) {
    return type_is(type, SN_TYPE_LIST) || (is_container_type(type) && type->aux->kind == SN_LIST);
}

static sn_type *widened(sn_type *a, sn_type *b);

/* Takes the rows of `list` into `row`, which is NULL before the first. False if they differ. */
static bool widen_row(sn_type **row, sn_type *list) {
    bool lone = type_is(list, SN_TYPE_LIST);
    for (size_t i = 0; i < (lone ? 1 : list->aux->length); i++) {
        sn_type *item = lone ? list->aux : list->aux->items[i],
                *both = *row ? widened(*row, item) : item;
        if (!both && (!is_container_type(*row) || !is_container_type(item)))
            return false;
        *row = both ? both : TYPE_ANY; /* records with different fields, as a chat's messages are */
    }
    return true;
}

sn_type *type_joined_list(sn_type *a, sn_type *b) {
    sn_type *row = NULL, *both[] = {type_primal(a), type_primal(b)};
    for (size_t i = 0; i < 2; i++) {
        both[i] = both[i] == TYPE_ANY ? type_list(TYPE_ANY) : both[i];
        if ((!type_is(both[i], SN_TYPE_LIST) && !is_container_type(both[i])) ||
            !widen_row(&row, both[i]))
            return NULL;
    }
    return type_list(row ? row : TYPE_ANY);
}

static sn_type *present(sn_type *type) {
    return type_is(type, SN_TYPE_OPTIONAL) ? type->aux : type;
}

static sn_type *widened(sn_type *a, sn_type *b) {
    if (a == b || a == TYPE_ANY || b == TYPE_ANY)
        return a == b ? a : TYPE_ANY;
    if (is_none_type(a) || is_none_type(b))
        return intern(SN_TYPE_OPTIONAL, present(is_none_type(a) ? b : a));
    if (present(a) != a || present(b) != b) {
        sn_type *inner = widened(present(a), present(b));
        return inner ? intern(SN_TYPE_OPTIONAL, inner) : NULL;
    }
    sn_type *both =
        is_container_type(a) && is_container_type(b) ? unify_trees(a->aux, b->aux, widened) : NULL;
    if (!both && is_listed(a) && is_listed(b))
        return type_joined_list(a, b);
    return both ? both : type_unify(a, b);
}

sn_type *sn_type_unify(sn_type *a, sn_type *b) {
    if (failed(a) || failed(b))
        return retain(failed(a) ? a : b);
    sn_type *both = widened(sn_type_of(a), sn_type_of(b));
    return both ? both
                : sn_fail(SN_FAULT_TYPE, "%s and %s do not agree", SHOW(sn_type_of(a)),
                          SHOW(sn_type_of(b)));
}

static bool items_fit(sn_type *wanted, sn_value *given) {
    bool each = type_is(wanted, SN_TYPE_LIST);
    sn_value *aligned = each ? retain(given) : container_aligned(given, wanted->aux);
    bool fits = aligned && !failed(aligned);
    for (size_t i = 0; fits && i < aligned->length; i++)
        fits = type_fits(each ? wanted->aux : wanted->aux->items[i], aligned->items[i]);
    release(aligned);
    return fits;
}

bool type_fits(sn_type *wanted, sn_type *given) {
    if (wanted == given || type_is_open(wanted) || type_is_open(given) || failed(wanted) ||
        failed(given))
        return true;
    if (is_container_type(given) && (type_is(wanted, SN_TYPE_LIST) || is_container_type(wanted)))
        return items_fit(wanted, given->aux);
    switch (wanted->detail) {
    case SN_TYPE_LIST:
        return type_row(given) && type_fits(wanted->aux, type_row(given));
    case SN_TYPE_OPTIONAL:
        return is_none_type(given) ||
               type_fits(wanted->aux, type_is(given, SN_TYPE_OPTIONAL) ? given->aux : given);
    case SN_TYPE_HOST:
        return type_is(given, SN_TYPE_HOST) && same_host_type(wanted, given);
    default: /* a number and an array of rank 0 stand for each other */
        if (type_rank(wanted) || type_rank(given))
            return false;
        return type_cell(wanted) == type_cell(given) ||
               (type_cell(wanted) == TYPE_FLOAT && type_cell(given) == TYPE_INT);
    }
}
