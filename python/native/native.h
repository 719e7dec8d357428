/* sennit._core: the engine's public interface, for Python.
 *
 * Each function takes its Python arguments as values and gives a value, which is converted back or,
 * if it is a failure, raised. What has no Python twin travels in a handle. A primitive or a request
 * travels as its address. */
#ifndef SENNIT_NATIVE_H
#define SENNIT_NATIVE_H

#define PY_SSIZE_T_CLEAN
#include <Python.h>
#include <sennit.h>

enum { MOST_ARGUMENTS = 10 };

typedef struct {
    const char *name;
    int arity;
    sn_value *(*run)(sn_value *const *in);
    enum {
        CONVERTED = 0,
        AS_HANDLE = 1,   /* the result stays in a handle */
        WITHOUT_GIL = 2, /* it may take long, or wait for a lock */
        WITH_FAILED_ROWS = 4
    } manner;
    unsigned exact; /* by bit: arguments that must come back as the very objects that they are */
} binding;

#define PLAIN(name, arity)                                                                         \
    { #name, arity, name }
#define SLOW(name, arity)                                                                          \
    { #name, arity, name, WITHOUT_GIL }
extern const binding value_functions[], program_functions[], run_functions[];

/* ---- convert.c. These need the GIL. ---- */

typedef enum {
    SIMPLIFIED,
    EXACT,      /* what is not plain stays the object that it is */
    FAILED_ROWS /* an exception among an argument's items is a failed row */
} conversion;
sn_value *to_value(PyObject *object, conversion how);
sn_value *failure_of(PyObject *exception);
PyObject *to_python(sn_value *value); /* a failure becomes an exception, which is not raised */
PyObject *handle_new(sn_value *value, bool plain);
sn_value *pending_failure(void); /* takes the exception that is set */
int conversion_start(PyObject *module);
PyObject *set_hooks(PyObject *module, PyObject *hooks);

extern const sn_host_class python_class;

/* ---- programs.c ---- */

/* Calls a Python function with `builder` as the one that it traces into. */
sn_value *with_builder(sn_builder *builder, sn_value *(*use)(sn_value *box, void *data),
                       void *data);
sn_value *equation_value(const sn_eqn *eqn);

static inline void *pointer_in(const sn_value *address) {
    return (void *)(intptr_t)sn_as_int(address);
}
static inline int64_t address_of(const void *pointer) { return (int64_t)(intptr_t)pointer; }
static inline sn_value *optional(sn_value *value) {
    return sn_kind_of(value) == SN_NONE ? NULL : value;
}
static inline const char *optional_text(sn_value *value) {
    return value && optional(value) ? sn_as_text(value) : NULL;
}
static inline sn_value *after(sn_value *used, sn_value *result) {
    sn_release(used);
    return result;
}

#endif
