/* Values, types, trees and failures. Include <sennit.h>, not this file. */

typedef struct sn_value sn_value; /* immutable and reference-counted */
typedef sn_value sn_type;         /* a value of kind SN_TYPE; types are never freed */
typedef struct sn_builder sn_builder;

typedef enum {
    SN_NONE,
    SN_BOOL,
    SN_INT,
    SN_FLOAT,
    SN_TEXT,  /* UTF-8, length-counted, NUL allowed */
    SN_BYTES, /* with a media type */
    SN_ARRAY, /* dense, of bools, ints or floats */
    SN_LIST,  /* this and the next three are the containers */
    SN_TUPLE,
    SN_RECORD, /* keys of any kind, in the order written */
    SN_NODE,   /* a record that stands for an instance of a host class */
    SN_HOST,   /* an opaque object or function of the host */
    SN_ZERO,   /* "no feedback", or "no change" */
    SN_FAILURE,
    SN_TYPE,
    SN_PROGRAM,
    SN_TRACER, /* stands for a run-time value while a builder is open */
    SN_HOLE    /* a numbered place in a tree, or a variable of a program */
} sn_kind;

enum { SN_MAX_DEPTH = 200 }; /* containers nested deeper are refused */

/* Replaces the allocator, for the whole process, before any other call. `resize` acts as realloc
 * does, and frees when `size` is 0. */
void sn_set_allocator(void *(*resize)(void *block, size_t size));

sn_value *sn_retain(sn_value *value); /* returns its argument; both accept NULL */
void sn_release(sn_value *value);
sn_kind sn_kind_of(const sn_value *value);

/* ---- Failures ---- */

typedef enum {
    SN_FAULT_MEMORY,
    SN_FAULT_TYPE,        /* a value of the wrong type */
    SN_FAULT_VALUE,       /* the wrong tree, a reply outside its schema, a limit passed */
    SN_FAULT_KEY,         /* a missing rule, branch, field or param */
    SN_FAULT_INDEX,       /* an index out of range */
    SN_FAULT_ASSERT,      /* a static input changed, a ragged batch, a negative factor */
    SN_FAULT_ARITHMETIC,  /* integer overflow, or integer division by zero */
    SN_FAULT_SYNTAX,      /* a mistake in a program's text */
    SN_FAULT_UNSUPPORTED, /* something that sennit does not do */
    SN_FAULT_IO,          /* a file could not be read or written */
    SN_FAULT_MODEL,       /* one call failed: refused, cut off, too long, out of retries */
    SN_FAULT_HOST,        /* host code failed; see sn_failure_cause */
    SN_FAULT_WITHHELD, /* a replay lacks this call; it fails its row, and no attempt catches it */
    SN_FAULT_CONFIG,   /* this and the next two end a whole run: a bad setting or missing key, */
    SN_FAULT_STOPPED,  /* an unreachable server, a refused key or a spent budget, */
    SN_FAULT_CANCELLED /* or the caller's wish */
} sn_fault;

/* What a caller may want to tell apart within one fault. */
typedef enum {
    SN_REASON_OTHER,
    SN_REASON_TRANSIENT,    /* a model call failed for the provider's state, such as a 503 */
    SN_REASON_ZERO_DIVISION /* the arithmetic fault is a division by zero */
} sn_reason;

sn_value *sn_fail(sn_fault fault, const char *format, ...) __attribute__((format(printf, 2, 3)));
sn_value *sn_fail_with(sn_fault fault, const char *message, sn_value *cause);
bool sn_failed(const sn_value *value);
sn_fault sn_failure_fault(const sn_value *failure);
const char *sn_failure_message(const sn_value *failure); /* borrowed */
sn_value *sn_failure_cause(const sn_value *failure);     /* borrowed; NULL if there is none */
sn_value *sn_failure_source(const sn_value *failure);    /* borrowed "file:line", or NULL */
sn_reason sn_failure_reason(const sn_value *failure);

/* ---- Scalars, text and arrays ---- */

sn_value *sn_none(void);
sn_value *sn_bool(bool truth);
sn_value *sn_int(int64_t number);
sn_value *sn_float(double number);
sn_value *sn_text(const char *utf8, size_t size); /* fails unless it is valid UTF-8 */
sn_value *sn_string(const char *utf8);            /* the same, up to the first NUL */
sn_value *sn_bytes(const void *data, size_t size, const char *media_type);

typedef union {
    int64_t integer; /* also a bool, as 0 or 1 */
    double real;
} sn_cell;
sn_value *sn_array(sn_type *type, const sn_cell *cells); /* row-major; NULL gives zeros */

/* Each reader gives 0, "" or NULL for a value of another kind. Pointers are borrowed. */
int64_t sn_as_int(const sn_value *value);      /* an int or a bool; the number of a hole */
double sn_as_float(const sn_value *value);     /* a float, an int or a bool */
const char *sn_as_text(const sn_value *value); /* text or bytes; a NUL follows the last byte */
const char *sn_media_type(const sn_value *bytes);
const sn_cell *sn_cells(const sn_value *array);
size_t sn_length(const sn_value *value); /* bytes of text, items of a container, array cells */

/* ---- Containers ---- */

sn_value *sn_list(sn_value *const *items, size_t count);
sn_value *sn_tuple(sn_value *const *items, size_t count);
sn_value *sn_record(sn_value *keys, sn_value *const *items); /* keys: a tuple, all different */
sn_value *sn_node(sn_value *host_class, sn_value *keys, sn_value *const *items);
/* A container like `like` with other items. Only here may items be failures: failed rows. */
sn_value *sn_with_items(sn_value *like, sn_value *const *items);

/* All borrowed, and NULL where there is no such thing. */
sn_value *sn_item(const sn_value *container, size_t index);
sn_value *sn_keys(const sn_value *record);
sn_value *sn_lookup(const sn_value *record, const sn_value *key);
sn_value *sn_field(const sn_value *record, const char *name);
sn_value *sn_node_class(const sn_value *node);

/* Builds a value from a pattern: (...) a tuple, [...] a list, {...} a record of alternating keys
 * and items; s a C string, i an int64_t, f a double, b a bool, n none, v a value, and o a value
 * that is then released, for nesting calls. Spaces, commas and colons are ignored.
 *     sn_build("{s:s, s:o}", "role", "user", "content", sn_text(line, size)) */
sn_value *sn_build(const char *pattern, ...);

bool sn_equal(const sn_value *a, const sn_value *b); /* exact: 1, 1.0 and true all differ */
sn_value *sn_repr(sn_value *value);                  /* as a program's text writes it */
sn_value *sn_to_json(sn_value *value);
sn_value *sn_from_json(const char *json, size_t size);

/* ---- Types. Each returns a borrowed type, or a failure. ---- */

typedef enum {
    SN_TYPE_ANY,
    SN_TYPE_BOOL,
    SN_TYPE_INT,
    SN_TYPE_FLOAT,
    SN_TYPE_TEXT,
    SN_TYPE_BYTES,
    SN_TYPE_ARRAY,    /* detail: a tuple of the cell's type and the dimensions */
    SN_TYPE_LIST,     /* detail: the item's type. Any container will do as a value. */
    SN_TYPE_OPTIONAL, /* detail: the type that it has when it is not none */
    SN_TYPE_FEEDBACK, /* detail: the type that it is feedback on, or a tangent of */
    SN_TYPE_TREE,     /* detail: none, or a container of types */
    SN_TYPE_HOST      /* detail: a tuple of a name and a host value (or none) that describes it */
} sn_type_tag;

sn_type *sn_type_new(sn_type_tag tag, sn_value *detail); /* NULL detail for the first six */
sn_type *sn_type_of(sn_value *value);
/* One that both fit: lists of two lengths give a list, and none beside another an optional. */
sn_type *sn_type_unify(sn_type *a, sn_type *b);
sn_type_tag sn_type_tag_of(const sn_type *type);
sn_value *sn_type_detail(const sn_type *type);
sn_value *sn_zero(sn_type *type);
/* Replaces each zero in a tree by a value of its type: "", 0, an empty list. */
sn_value *sn_materialize(sn_value *tree);

/* ---- Trees: containers and none are structure, and all else is a leaf ---- */

/* A tuple of the tree's shape, with holes for its leaves, and a list of the leaves. A record's
 * leaves are listed in the order of its sorted keys. */
sn_value *sn_flatten(sn_value *tree);
sn_value *sn_flatten_as(sn_value *shape, sn_value *tree); /* a list of what lies at the holes */
sn_value *sn_unflatten(sn_value *shape, sn_value *leaves);

/* ---- Host objects and functions ---- */

/* What a kind of host object can do. It must outlive its objects. All but `name` may be NULL. */
typedef struct {
    const char *name;
    void (*release)(void *object);
    bool (*equal)(void *a, void *b); /* by default, the same pointer */
    sn_type *(*type)(void *object);  /* by default, a host type with the class's name */
    /* Text for the field `{0<path>!<conversion>:<spec>}` of a template. */
    sn_value *(*format)(void *object, const char *path, char conversion, const char *spec);
    /* Joins a list of feedback, whose first item is such an object, into one. */
    sn_value *(*join)(sn_value *feedback);
    /* For the description of a host type: the value that its zero stands for. */
    sn_value *(*zero)(void *description);
    /* Makes the object a function. `args` is a tuple and `params` a record. `builder` is NULL
     * when they are concrete; else the function is being traced, and binds to that builder. */
    sn_value *(*call)(void *object, sn_builder *builder, sn_value *args, sn_value *params);
} sn_host_class;

sn_value *sn_host(const sn_host_class *host_class, void *object); /* takes the object, always */
void *sn_as_host(const sn_value *value, const sn_host_class *host_class); /* or NULL */
sn_value *sn_host_call(sn_value *function, sn_builder *builder, sn_value *args, sn_value *params);
