/* Values, failures, types, trees and host objects. Include <sennit.h>, not this file. */

/* Everything that a program takes, computes or returns. A value never changes once it is made, and
 * is freed when its last reference is released. */
typedef struct sn_value sn_value;

/* A value of kind SN_TYPE. Types are never freed. */
typedef sn_value sn_type;

/* Records equations while a function is traced. See sn_builder_new. */
typedef struct sn_builder sn_builder;

/* What a value is. Lists, tuples, records and nodes are the containers. */
typedef enum {
    SN_NONE,
    SN_BOOL,
    SN_INT,
    SN_FLOAT,
    SN_TEXT,  /* UTF-8 with a length, so it may hold NUL. */
    SN_BYTES, /* Bytes with a media type, such as an image. */
    SN_ARRAY, /* A dense array of bools, ints or floats. */
    SN_LIST,
    SN_TUPLE,
    SN_RECORD, /* Items under keys of any kind, in the order written. */
    SN_NODE,   /* A record that stands for an instance of one of the host's classes. */
    SN_HOST,   /* An opaque object or function of the host. */
    SN_ZERO,   /* Stands for no feedback, or for no change. */
    SN_FAILURE,
    SN_TYPE,
    SN_PROGRAM,
    SN_TRACER, /* Stands for a value of the run while a builder is open. */
    SN_HOLE    /* A numbered place in a tree, or a variable of a program. */
} sn_kind;

/* Containers that are nested deeper than this are refused. */
enum { SN_MAX_DEPTH = 200 };

/* Replaces the allocator for the whole process. Call it before any other function. `resize` must
 * act as realloc does, and must free the block when `size` is 0. */
void sn_set_allocator(void *(*resize)(void *block, size_t size));

/* Adds a reference to a value, and returns the same value. It accepts NULL. */
sn_value *sn_retain(sn_value *value);

/* Gives up a reference to a value. It accepts NULL. */
void sn_release(sn_value *value);

/* Returns what the value is. */
sn_kind sn_kind_of(const sn_value *value);

/* ---- Failures ---- */

/* The kind of a failure. The last three end a whole run, and the others fail only one row. */
typedef enum {
    SN_FAULT_MEMORY,      /* Memory ran out. */
    SN_FAULT_TYPE,        /* A value has the wrong type. */
    SN_FAULT_VALUE,       /* A tree is wrong, a reply is off its schema, or a limit is passed. */
    SN_FAULT_KEY,         /* A rule, branch, field or param is missing. */
    SN_FAULT_INDEX,       /* An index is out of range. */
    SN_FAULT_ASSERT,      /* A static input changed, a batch is ragged, or a factor is negative. */
    SN_FAULT_ARITHMETIC,  /* An int overflowed, or was divided by zero. */
    SN_FAULT_SYNTAX,      /* A program's text has a mistake. */
    SN_FAULT_UNSUPPORTED, /* sennit does not do what was asked. */
    SN_FAULT_IO,          /* A file could not be read or written. */
    SN_FAULT_MODEL,       /* A model call was refused, cut off, too long or out of retries. */
    SN_FAULT_HOST,        /* The host's code failed. See sn_failure_cause. */
    SN_FAULT_WITHHELD,    /* A replay lacks this call. No attempt catches this fault. */
    SN_FAULT_CONFIG,      /* A setting is bad, or a key is missing. */
    SN_FAULT_STOPPED,     /* A server is unreachable, a key is refused, or a budget is spent. */
    SN_FAULT_CANCELLED    /* The caller cancelled the run. */
} sn_fault;

/* What a caller may want to tell apart within one fault. */
typedef enum {
    SN_REASON_OTHER,
    SN_REASON_TRANSIENT,     /* A model call ran out of retries on a fault such as a 503. */
    SN_REASON_ZERO_DIVISION, /* The arithmetic fault is a division by zero. */
    SN_REASON_NO_ATTRIBUTE,  /* A template asks for an attribute that the value lacks. */
    SN_REASON_NO_KEY,        /* A template asks a record for a number that is not a key of it. */
    SN_REASON_WRONG_TYPE,    /* A template asks for an item or a format that the type never has. */
    SN_REASON_BAD_FIELD      /* A field of a template has an empty step, or stray text after one. */
} sn_reason;

/* Makes a failure whose message is formatted as by printf. */
sn_value *sn_fail(sn_fault fault, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Makes a failure that keeps a `cause`, such as the host's exception. `cause` may be NULL. */
sn_value *sn_fail_with(sn_fault fault, const char *message, sn_value *cause);

/* Returns whether the value is a failure. NULL is not one. */
bool sn_failed(const sn_value *value);

/* Returns the kind of a failure. */
sn_fault sn_failure_fault(const sn_value *failure);

/* Returns the message of a failure, borrowed. */
const char *sn_failure_message(const sn_value *failure);

/* Returns the cause that a failure keeps, borrowed, or NULL if it has none. */
sn_value *sn_failure_cause(const sn_value *failure);

/* Returns the traced line at which a failure arose as the text "file:line", borrowed, or NULL. */
sn_value *sn_failure_source(const sn_value *failure);

/* Returns the finer reason for a failure, so that no caller needs to read its message. */
sn_reason sn_failure_reason(const sn_value *failure);

/* ---- Scalars, text and arrays ---- */

/* Each of these makes a scalar. */
sn_value *sn_none(void);
sn_value *sn_bool(bool truth);
sn_value *sn_int(int64_t number);
sn_value *sn_float(double number);

/* Makes a text from a copy of `size` bytes. Fails unless they are valid UTF-8. */
sn_value *sn_text(const char *utf8, size_t size);

/* Makes a text from a C string. Fails unless it is valid UTF-8. */
sn_value *sn_string(const char *utf8);

/* Makes a value from a copy of `size` bytes. A NULL media type means application/octet-stream. */
sn_value *sn_bytes(const void *data, size_t size, const char *media_type);

/* One element of an array. A bool is held in `integer`, as 0 or 1. */
typedef union {
    int64_t integer;
    double real;
} sn_cell;

/* Makes an array from a copy of its cells in row-major order, or of zeros if `cells` is NULL. Fails
 * unless `type` is an array type. */
sn_value *sn_array(sn_type *type, const sn_cell *cells);

/* Returns an int, a bool as 0 or 1, or the number of a hole. For any other value it returns 0. */
int64_t sn_as_int(const sn_value *value);

/* Returns a float, an int or a bool as a double. For any other value it returns 0. */
double sn_as_float(const sn_value *value);

/* Returns the content of a text or of bytes, borrowed and followed by a NUL. For any other value it
 * returns an empty string. */
const char *sn_as_text(const sn_value *value);

/* Returns the content of a text, borrowed, and sets `size` to its number of bytes. It returns NULL
 * for a text that has an attachment or is a long integer, and for any other value. So one call
 * tells a binding all that it needs of most values. */
const char *sn_as_plain_text(const sn_value *value, size_t *size);

/* Returns whether a value is a text that holds the digits of an integer past 64 bits, which a row
 * of JSON had as a number. A job writes it to its output as that number again. */
bool sn_is_long_integer(const sn_value *value);

/* Returns the media type of bytes, borrowed. For any other value it returns an empty string. */
const char *sn_media_type(const sn_value *bytes);

/* Returns a copy of a text that carries a second text, its attachment. Equality, repr and JSON
 * ignore an attachment, and a text that is computed from this one has none. The id of a model's
 * tool call carries the model's reasoning state in this way.
 *
 * A float may carry the digits of a decimal number, such as "19.90", with which JSON and `format`
 * then write it. Any other pair of values fails. */
sn_value *sn_attach(sn_value *text, sn_value *attachment);

/* Returns the attachment of a text or a float, borrowed. It returns NULL if there is none, and for
 * any other value. */
sn_value *sn_attachment(const sn_value *text);

/* Returns the cells of an array, borrowed. For any other value it returns NULL. */
const sn_cell *sn_cells(const sn_value *array);

/* Returns the number of bytes in a text or in bytes, of items in a container, or of cells in an
 * array. For any other value it returns 0. */
size_t sn_length(const sn_value *value);

/* ---- Containers ---- */

/* Each of these makes a container of `count` items. It fails if it would be nested too deep. */
sn_value *sn_list(sn_value *const *items, size_t count);
sn_value *sn_tuple(sn_value *const *items, size_t count);

/* Makes a record with an item for each key. Fails unless `keys` is a tuple. The keys must all be
 * different, which it does not check. */
sn_value *sn_record(sn_value *keys, sn_value *const *items);

/* Makes a record that stands for an instance of `host_class`, which is a value that names it. */
sn_value *sn_node(sn_value *host_class, sn_value *keys, sn_value *const *items);

/* Makes a container of the same kind, length and keys as `like`, with other items. This is the only
 * function that accepts failures as items, which is how a batch holds its failed rows. */
sn_value *sn_with_items(sn_value *like, sn_value *const *items);

/* Returns an item of a container, borrowed, or NULL if there is none at that index. */
sn_value *sn_item(const sn_value *container, size_t index);

/* Returns the sn_length items of a container, borrowed. For any other value it returns NULL. */
sn_value *const *sn_items(const sn_value *container);

/* Returns the tuple of the keys of a record or a node, borrowed, or NULL for any other value. */
sn_value *sn_keys(const sn_value *record);

/* Returns the item under a key, borrowed, or NULL if there is none. */
sn_value *sn_lookup(const sn_value *record, const sn_value *key);

/* Returns the item under a key that is a text, borrowed, or NULL if there is none. */
sn_value *sn_field(const sn_value *record, const char *name);

/* Returns the class of a node, borrowed, or NULL for any other value. */
sn_value *sn_node_class(const sn_value *node);

/* Builds a value from a pattern, as printf builds a string. Each letter but n takes an argument.
 * Spaces, commas and colons are ignored.
 *
 *     s  a C string      b  a bool    (...)  a tuple
 *     i  an int64_t      n  none      [...]  a list
 *     f  a double        v  a value   {...}  a record of alternating keys and items
 *     o  a value that is then released, so that calls can be nested
 *
 *     sn_build("{s:s, s:o}", "role", "user", "content", sn_text(line, size)) */
sn_value *sn_build(const char *pattern, ...);

/* Returns whether two values are exactly equal. 1, 1.0 and true are all different. */
bool sn_equal(const sn_value *a, const sn_value *b);

/* Returns a text that shows the value as a program's text writes it. */
sn_value *sn_repr(sn_value *value);

/* Returns the value as JSON text. Fails if it holds something that JSON cannot. */
sn_value *sn_to_json(sn_value *value);

/* Reads a value from `size` bytes of JSON. Fails if they are not JSON, or are nested too deep. */
sn_value *sn_from_json(const char *json, size_t size);

/* ---- Types ---- */

/* The family of a type. Each tag from SN_TYPE_ARRAY on comes with a detail, as noted. */
typedef enum {
    SN_TYPE_ANY,
    SN_TYPE_BOOL,
    SN_TYPE_INT,
    SN_TYPE_FLOAT,
    SN_TYPE_TEXT,
    SN_TYPE_BYTES,
    SN_TYPE_ARRAY,    /* A tuple of the cells' type and the dimensions. */
    SN_TYPE_LIST,     /* The items' type. Any container will do as a value of this type. */
    SN_TYPE_OPTIONAL, /* The type that the value has when it is not none. */
    SN_TYPE_FEEDBACK, /* The type that this is feedback on, or a tangent of. */
    SN_TYPE_TREE,     /* None, or a container of types. */
    SN_TYPE_HOST      /* A tuple of a name, and a host value that describes the type or none. */
} sn_type_tag;

/* Returns the type with that tag and detail, borrowed. `detail` is NULL for a tag that has none.
 * Fails if the detail does not suit the tag. As always, the caller owns a failure. */
sn_type *sn_type_new(sn_type_tag tag, sn_value *detail);

/* Returns the type of a value, borrowed. */
sn_type *sn_type_of(sn_value *value);

/* Returns a type that both fit, borrowed, or fails if there is none. Lists of two lengths give a
 * list type, and none beside another type gives an optional. */
sn_type *sn_type_unify(sn_type *a, sn_type *b);

/* Returns the tag of a type. */
sn_type_tag sn_type_tag_of(const sn_type *type);

/* Returns the detail of a type, borrowed, or NULL if it has none. */
sn_value *sn_type_detail(const sn_type *type);

/* Returns the value that stands for no feedback on that type, borrowed. */
sn_value *sn_zero(sn_type *type);

/* Returns the tree with each zero replaced by a plain value of its type, such as an empty text, 0
 * or an empty list. */
sn_value *sn_materialize(sn_value *tree);

/* ---- Trees ----
 *
 * In a tree, containers and none are the structure, and every other value is a leaf. A tree's shape
 * is its structure with a numbered hole in place of each leaf. */

/* Returns a tuple of the tree's shape and a list of its leaves. The leaves of a record are listed
 * in the order of its sorted keys. */
sn_value *sn_flatten(sn_value *tree);

/* Returns a list of what lies in `tree` at each hole of `shape`. Fails, naming the place, if the
 * tree does not have that shape. */
sn_value *sn_flatten_as(sn_value *shape, sn_value *tree);

/* Returns the tree that has `leaves` in the holes of `shape`. Fails if their number is wrong. */
sn_value *sn_unflatten(sn_value *shape, sn_value *leaves);

/* ---- Host objects and functions ---- */

/* What one kind of host object can do. It must outlive its objects. Every field but `name` may be
 * NULL. */
typedef struct {
    const char *name;
    /* Frees an object, when the last reference to its value is released. */
    void (*release)(void *object);
    /* Compares two objects. By default they are equal only if they are the same pointer. */
    bool (*equal)(void *a, void *b);
    /* Returns an object's type. By default it is a host type with the class's name. */
    sn_type *(*type)(void *object);
    /* Returns the text for the field {0<path>!<conversion>:<spec>} of a template. */
    sn_value *(*format)(void *object, const char *path, char conversion, const char *spec);
    /* Joins a list of feedback, whose first item is an object of this class, into one value. */
    sn_value *(*join)(sn_value *feedback);
    /* For an object that describes a host type, returns the value that its zero stands for. */
    sn_value *(*zero)(void *description);
    /* Makes the object a function. `args` is a tuple and `params` a record. `builder` is NULL when
     * they are real values. Otherwise the function is being traced, and binds to that builder. */
    sn_value *(*call)(void *object, sn_builder *builder, sn_value *args, sn_value *params);
} sn_host_class;

/* Wraps an object of the host in a value. It takes the object, even when it fails. */
sn_value *sn_host(const sn_host_class *host_class, void *object);

/* Returns the object inside a value, borrowed, or NULL if the value is not of that class. */
void *sn_as_host(const sn_value *value, const sn_host_class *host_class);

/* Calls a host function and returns its result. `builder` and `params` may be NULL. Fails if the
 * value is not a function. */
sn_value *sn_host_call(sn_value *function, sn_builder *builder, sn_value *args, sn_value *params);
