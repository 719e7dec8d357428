/* Bindings: C functions on values, offered to Python as functions of sennit._core.
 *
 * A bound function borrows its arguments, each of which is a value, and gives a value that the
 * caller owns. The binding converts Python's arguments before the call, and converts the result
 * back or, if it is a failure, raises it. python/sennit/_core.pyi documents each function. */
#ifndef SN_PYTHON_BINDING_H
#define SN_PYTHON_BINDING_H

#include "convert.h"

enum { MAX_ARITY = 6 };

typedef sn_value *(*function_of_0)(void);
typedef sn_value *(*function_of_1)(sn_value *);
typedef sn_value *(*function_of_2)(sn_value *, sn_value *);
typedef sn_value *(*function_of_3)(sn_value *, sn_value *, sn_value *);
typedef sn_value *(*function_of_4)(sn_value *, sn_value *, sn_value *, sn_value *);
typedef sn_value *(*function_of_5)(sn_value *, sn_value *, sn_value *, sn_value *, sn_value *);
typedef sn_value *(*function_of_6)(sn_value *, sn_value *, sn_value *, sn_value *, sn_value *,
                                   sn_value *);

/* One row of a table of bindings. A table ends with a row of zeros. */
typedef struct {
    const char *name;
    void (*function)(void); /* Its true type is the function_of_N whose N is `arity`. */
    int arity;
    /* How each argument is converted, by position. The default is CONVERT_SIMPLIFIED. */
    conversion conversions[MAX_ARITY];
    /* Other Python threads run during the call, because it may take long or wait for a lock. */
    bool releases_gil;
    /* The result goes to Python in a plain handle, and is not converted. */
    bool gives_handle;
} binding;

// clang-format off
/* The number of a function's parameters. One of any other type does not compile. */
#define ARITY_OF(c_function)                                                                       \
    _Generic((c_function), function_of_0: 0, function_of_1: 1, function_of_2: 2, function_of_3: 3, \
             function_of_4: 4, function_of_5: 5, function_of_6: 6)
// clang-format on

/* These fill the first three fields of a binding. BIND keeps the function's C name. */
#define BIND_AS(python_name, c_function)                                                           \
    .name = (python_name), .function = (void (*)(void))(c_function), .arity = ARITY_OF(c_function)
#define BIND(c_function) BIND_AS(#c_function, c_function)

/* Each table is at the end of the file of that name. */
extern const binding value_bindings[];
extern const binding type_bindings[];
extern const binding primitive_bindings[];
extern const binding builder_bindings[];
extern const binding program_bindings[];
extern const binding transform_bindings[];
extern const binding interpreter_bindings[];
extern const binding runtime_bindings[];
extern const binding session_bindings[];
extern const binding job_bindings[];
extern const binding study_bindings[];

/* Adds a function to the module for each row of the table. Returns 0, or -1 with an exception. */
int add_bindings(PyObject *module, const binding *table);

/* Adds MISSING to the module: the object that stands for a result that is not there, where None
 * would be a result. Returns 0, or -1 with an exception. */
int add_missing(PyObject *module);

/* Takes `value` and gives it back. For NULL it gives what Python sees as MISSING. It does not need
 * the GIL. */
sn_value *value_or_missing(sn_value *value);

/* Python writes None where the engine takes NULL. Returns `value`, borrowed, or NULL if it is none
 * or NULL. */
static inline sn_value *null_if_none(sn_value *value) {
    if (value == NULL || sn_kind_of(value) == SN_NONE)
        return NULL;
    return value;
}

/* Returns the bytes of a text, borrowed, or NULL if `text` is none or NULL. */
static inline const char *text_or_null(sn_value *text) {
    if (null_if_none(text) == NULL)
        return NULL;
    return sn_as_text(text);
}

#endif
