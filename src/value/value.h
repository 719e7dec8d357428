/* The layout of values, and what the engine needs of them beyond the public header.
 *
 * A value never changes once another owner can see it. Containers know their depth, and none is
 * deeper than SN_MAX_DEPTH, so a function may recurse over any value. */
#ifndef SN_VALUE_VALUE_H
#define SN_VALUE_VALUE_H

#include <sennit.h>
#include <stdatomic.h>

enum {
    HOLDS_FAILURE = 1, /* it is a failure, or a container with failed rows somewhere in it */
    HOLDS_TRACER = 2,
    HOLDS_HOST = 4 /* a host value or a node: only the thread that runs the program may free it */
};

struct sn_value {
    _Atomic uint32_t refs; /* 0 for a value that is never freed */
    uint8_t kind;
    uint8_t holds;
    uint8_t depth;
    uint8_t detail; /* a type's tag, a failure's fault; else log2 of the room, if it has grown */
    size_t length;  /* also a tracer's variable */
    union {
        int64_t integer;
        double real;
        char *bytes; /* also a failure's message */
        sn_value **items;
        sn_cell *cells;
        void *object;      /* of a host value or a program */
        sn_builder *owner; /* of a tracer; NULL once the builder has finished */
        sn_value *zero;    /* of a type */
    };
    /* Owned. A record's keys, a node's (class, keys), a failure's (cause, source), a media type,
     * the notes that a joined text was made of, a type's detail, a program's defaults; the type
     * of an array, zero, tracer or hole. */
    sn_value *aux;
};

/* A host value or a program: a value with a class that frees its object. */
typedef struct {
    sn_value value;
    const sn_host_class *host_class;
} boxed_value;

/* ---- Memory: NULL when it runs out ---- */

void *mem_alloc(size_t size);
void *mem_zeroed(size_t count, size_t size);
void *mem_resize(void *block, size_t size);
void mem_free(void *block);
/* Makes room in the array at *items for element number `count`. */
bool mem_reserve(void *items, size_t *capacity, size_t count, size_t size);
sn_value *out_of_memory(void);

/* ---- References ---- */

sn_value *value_new(sn_kind kind, size_t payload); /* NULL when memory runs out */
void value_free(sn_value *value);
/* Moves a value that has one owner to where its payload has room for `size` bytes, of which it
 * keeps the `used`. NULL, and the value untouched, when memory runs out. */
sn_value *value_grow(sn_value *value, size_t used, size_t size);
sn_value *boxed_new(sn_kind kind, const sn_host_class *host_class, void *object);
static inline const sn_host_class *class_of(const sn_value *host) {
    return ((const boxed_value *)host)->host_class;
}
static inline bool is_unshared(const sn_value *value) {
    return atomic_load_explicit(&value->refs, memory_order_acquire) == 1;
}

static inline sn_value *retain(sn_value *value) {
    if (value && atomic_load_explicit(&value->refs, memory_order_relaxed))
        atomic_fetch_add_explicit(&value->refs, 1, memory_order_relaxed);
    return value;
}

static inline void release(sn_value *value) {
    uint32_t refs = value ? atomic_load_explicit(&value->refs, memory_order_acquire) : 0;
    if (refs == 1 ||
        (refs && atomic_fetch_sub_explicit(&value->refs, 1, memory_order_acq_rel) == 1))
        value_free(value);
}

/* Gives `result` after releasing `used`, which it was made from. */
static inline sn_value *releasing(sn_value *used, sn_value *result) {
    release(used);
    return result;
}

/* Item `i`, in a pass over them all. A batch's column lies scattered, so it fetches ahead. */
static inline sn_value *item_in_pass(const sn_value *container, size_t i) {
    enum { AHEAD = 12 };
    if (i + AHEAD < container->length)
        __builtin_prefetch(container->items[i + AHEAD]);
    return container->items[i];
}

static inline bool failed(const sn_value *value) { return value && value->kind == SN_FAILURE; }
static inline bool is_zero(const sn_value *value) { return value->kind == SN_ZERO; }
static inline bool is_container(const sn_value *value) {
    return value->kind >= SN_LIST && value->kind <= SN_NODE;
}
static inline bool is_keyed(const sn_value *value) {
    return value->kind == SN_RECORD || value->kind == SN_NODE;
}

/* ---- Text ---- */

sn_value *text_new(size_t size); /* for the caller to fill; NULL when memory runs out */
sn_value *text_trusted(const char *utf8, size_t size); /* known to be valid */
/* Takes `text`, and gives it `more` unset bytes at its end: in place if nobody else holds it. */
sn_value *text_grow(sn_value *text, size_t more);
bool text_is(const sn_value *value, const char *string);
size_t utf8_valid_prefix(const char *bytes, size_t size);

/* ---- Containers ---- */

/* One of `count` NULL items, shaped as `like` is (a list if NULL); NULL when memory runs out. */
sn_value *container_new(const sn_value *like, size_t count);
/* Takes a filled container. Gives its first failed item instead, unless those are `rows`. */
sn_value *container_seal(sn_value *container, bool rows);
/* Takes `list` and `item`. Appends in place if nobody else holds the list. */
sn_value *list_append(sn_value *list, sn_value *item);
sn_value *empty_list(void);
sn_value *empty_tuple(void);
sn_value *empty_record(void);
size_t record_index(const sn_value *record, const sn_value *key); /* its length if absent */
bool has_item(const sn_value *container, const sn_value *item);
sn_value *record_of(sn_value *keys, sn_value *items); /* takes two lists of one length */
sn_value *record_with(sn_value *record, const char *name, sn_value *item); /* NULL removes it */
/* Takes a record, and gives its items in the order of `like`'s keys; NULL if the keys differ. */
sn_value *record_aligned(sn_value *record, const sn_value *like);
sn_value *container_aligned(sn_value *container, const sn_value *like); /* borrows; any kind */
sn_value *record_padded(sn_value *record, const sn_value *like); /* with none for missing keys */
sn_value *first_failure(sn_value *value); /* borrowed, from one that HOLDS_FAILURE */

/* ---- Failures: each takes `failure` ---- */

sn_value *failure_prefixed(sn_value *failure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
sn_value *failure_located(sn_value *failure, sn_value *source); /* unless it has a source */
static inline bool ends_run(const sn_value *failure) {
    return failure->detail >= SN_FAULT_CONFIG || failure->detail == SN_FAULT_MEMORY;
}

/* ---- Comparison ---- */

uint64_t value_hash(const sn_value *value);
int key_compare(const sn_value *a, const sn_value *b); /* the order of a record's leaves */

/* A hash table from values to pointers. It starts zeroed, and keeps its keys alive. */
typedef struct {
    struct table_entry {
        sn_value *key;
        void *item;
        uint64_t hash;
    } * entries;
    size_t count, capacity;
} table;
void *table_get(const table *t, const sn_value *key);
void **table_slot(table *t, sn_value *key); /* adds a NULL item if need be; NULL without memory */
void table_remove(table *t, const sn_value *key);
void table_free(table *t, void (*free_item)(void *item));

#endif
