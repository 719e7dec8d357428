/* How a value lies in memory, and how long it lives.
 *
 * A value is one block: this header, and then its payload of bytes, items or cells. It never
 * changes once another owner can see it. Containers know their depth, and none is deeper than
 * SN_MAX_DEPTH, so a function may recurse over any value. */
#ifndef SN_VALUE_LAYOUT_H
#define SN_VALUE_LAYOUT_H

#include <sennit.h>
#include <stdatomic.h>

/* Marks a function whose result is never NULL, since it gives a failure instead. */
#define NEVER_NULL __attribute__((returns_nonnull))

/* What a value is or has somewhere inside it, so that nobody has to search for that. */
enum {
    HOLDS_FAILURE = 1, /* A failure. Inside a container, that is a failed row. */
    HOLDS_TRACER = 2,
    HOLDS_HOST = 4, /* A host value or a node. Only the thread that runs the program may free it. */
    HOLDS_SPARSE = 8 /* Sparse feedback: see sparse.h. */
};

/* The `room_log2` of values that share their payload: see list_view.h and characters.c. */
enum { ROOM_OF_VIEW = 254, ROOM_OF_STORE = 255 };

/* `kind` says which member of each union is in use. Code outside this folder reads the last union
 * through the functions below and in type.h, and sets it only in a value that it is making. */
struct sn_value {
    _Atomic uint32_t refs; /* The number of owners, or 0 for a value that is never freed. */
    uint8_t kind;          /* An sn_kind. */
    uint8_t holds;         /* HOLDS_ flags. */
    uint8_t depth;         /* How deep containers are nested in it. */
    union {
        uint8_t tag;       /* SN_TYPE: an sn_type_tag. */
        uint8_t fault;     /* SN_FAILURE: an sn_fault. */
        uint8_t room_log2; /* Text and lists: log2 of the payload's size, or 0 if it is full. */
    };
    union {
        size_t length;   /* The number of bytes, items or cells. */
        size_t variable; /* SN_TRACER: the variable that it stands for. */
    };
    union {
        int64_t integer;   /* SN_INT and SN_BOOL. SN_HOLE: its number. */
        double real;       /* SN_FLOAT. */
        char *bytes;       /* SN_TEXT and SN_BYTES. SN_FAILURE: its message. A NUL follows. */
        sn_value **items;  /* Containers, which own them. */
        sn_cell *cells;    /* SN_ARRAY. */
        void *object;      /* SN_HOST: the host's object. SN_PROGRAM: its code. */
        sn_builder *owner; /* SN_TRACER: its builder, or NULL once that has finished. */
        sn_value *zero;    /* SN_TYPE: the zero of this type. */
    };
    /* One more value that this one owns, or NULL. */
    union {
        sn_value *keys;            /* SN_RECORD: a tuple of its keys. */
        sn_value *class_and_keys;  /* SN_NODE: read it with sn_node_class and sn_keys. */
        sn_type *type;             /* SN_ARRAY, SN_ZERO, SN_TRACER, and a typed SN_HOLE. */
        sn_value *constant;        /* SN_HOLE, while a program is read: the operand in its place. */
        sn_value *media_type;      /* SN_BYTES: text, such as "image/png". */
        sn_value *parts;           /* SN_TEXT or SN_BYTES: a list of what it was made from. */
        sn_value *attachment;      /* SN_TEXT, in place of that list, or SN_FLOAT. See sn_attach. */
        sn_value *_Atomic support; /* SN_TEXT: either, or what characters.c keeps there. */
        sn_value *type_detail;     /* SN_TYPE: what sn_type_tag describes for its tag. */
        sn_value *defaults;        /* SN_PROGRAM: a tuple with a default for each extra input. */
        sn_value *owned;           /* Whichever it is, for code that frees, copies or compares. */
    };
};

/* ---- Making and freeing ---- */

/* Returns a value with one owner and `payload_size` unset bytes, at which `bytes`, `items` and
 * `cells` point. All else is zero. It returns NULL when memory runs out. */
sn_value *value_new(sn_kind kind, size_t payload_size);

/* Makes room for `size` bytes in the payload of a value that has one owner, and keeps the first
 * `used` bytes. Room doubles, so growing by steps takes linear time. It returns the value, which
 * may have moved. When memory runs out it returns NULL, and the value is untouched. */
sn_value *value_grow(sn_value *value, size_t used, size_t size);

/* Frees a value whose last owner has let go. Call release instead. */
void value_free(sn_value *value);

/* Adds an owner, and returns its argument. It accepts NULL. */
static inline sn_value *retain(sn_value *value) {
    if (value != NULL && atomic_load_explicit(&value->refs, memory_order_relaxed) != 0)
        atomic_fetch_add_explicit(&value->refs, 1, memory_order_relaxed);
    return value;
}

/* Gives up the caller's share of a value, and frees it if that was the last. It accepts NULL. */
static inline void release(sn_value *value) {
    if (value == NULL)
        return;
    uint32_t refs = atomic_load_explicit(&value->refs, memory_order_acquire);
    if (refs == 0)
        return;
    /* A sole owner races with nobody, and is spared the slow atomic subtraction. */
    if (refs == 1 || atomic_fetch_sub_explicit(&value->refs, 1, memory_order_acq_rel) == 1)
        value_free(value);
}

/* Releases `*slot`, and puts `value` there, which it takes. */
static inline void replace_value(sn_value **slot, sn_value *value) {
    sn_value *old = *slot;
    *slot = value;
    release(old);
}

/* Whether the caller is the only owner, and so may change the value in place. */
static inline bool is_unshared(const sn_value *value) {
    return atomic_load_explicit(&value->refs, memory_order_acquire) == 1;
}

/* ---- Kinds ---- */

/* Whether a value is a failure. NULL is none. */
static inline bool failed(const sn_value *value) {
    return value != NULL && value->kind == SN_FAILURE;
}

/* Whether a value is the symbolic zero: no feedback, or no change. */
static inline bool is_zero(const sn_value *value) { return value->kind == SN_ZERO; }

/* Whether a value is a bool, an int or a float. */
static inline bool is_plain_number(const sn_value *value) {
    return value->kind >= SN_BOOL && value->kind <= SN_FLOAT;
}

/* Whether a value is a plain number or an array. */
static inline bool is_numeric(const sn_value *value) {
    return value->kind == SN_ARRAY || is_plain_number(value);
}

/* Whether a value is a list, a tuple, a record or a node. */
static inline bool is_container(const sn_value *value) {
    return value->kind >= SN_LIST && value->kind <= SN_NODE;
}

/* Whether a value is a record or a node. */
static inline bool is_keyed(const sn_value *value) {
    return value->kind == SN_RECORD || value->kind == SN_NODE;
}

/* ---- What a value owns. Each result is borrowed, and the caller has checked the kind. ---- */

/* Returns the type that an array, a zero, a tracer or a hole carries. A hole's may be NULL. */
static inline sn_type *carried_type(const sn_value *value) { return value->type; }

/* Returns the operand that a hole stands for while a program is read. */
static inline sn_value *hole_constant(const sn_value *hole) { return hole->constant; }

/* Returns the list that a text or a block of bytes was made from, or NULL if it keeps none. */
static inline sn_value *kept_parts(const sn_value *value) {
    sn_value *support = atomic_load_explicit(&value->support, memory_order_acquire);
    if (support == NULL || support->kind != SN_LIST)
        return NULL;
    return support;
}

/* Returns a program's tuple of defaults, one for each extra input. */
static inline sn_value *program_defaults(const sn_ir *program) { return program->defaults; }

#endif
