/* Failures. A failure is a value with a fault, a message for people, and facts for code. */
#ifndef SN_VALUE_FAILURE_H
#define SN_VALUE_FAILURE_H

#include "value/layout.h"

/* What code may need to know of a failure, so that it never has to search the message. Each field
 * is zero where it does not apply. */
typedef struct {
    sn_value *cause;  /* What the host failed with, such as a Python exception. */
    sn_value *source; /* The traced line, as the text "file:line". */
    sn_reason reason;

    /* Where the message starts with an index, as in "[2]: expected text": that index, and the
     * number of bytes that it takes with its brackets. See failure_at_index. */
    struct {
        size_t index;
        size_t size;
    } first_step;

    /* Where JSON is invalid: the place, counted from 1, and the number of bytes in the message
     * before the parser's own complaint. */
    struct {
        int line;
        int column;
        size_t complaint_offset;
    } json;
} failure_info;

/* Returns the failure for a lack of memory. It needs no memory itself, and is never freed. */
NEVER_NULL sn_value *out_of_memory(void);

/* Returns a failure as sn_fail does, with a copy of `info`, whose values it borrows. */
NEVER_NULL sn_value *failure_new(sn_fault fault, const failure_info *info, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Returns the facts of a failure, borrowed from it. */
const failure_info *failure_info_of(const sn_value *failure);

/* The next four take `failure`, and return it changed. They return out_of_memory() and anything
 * that is no failure, NULL included, as it is. So they may wrap a call that may have succeeded. */

/* Puts the formatted text before the message. */
sn_value *failure_prefixed(sn_value *failure, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts a step such as "[2]" before the message, and notes it as the `first_step`. */
sn_value *failure_at_index(sn_value *failure, size_t index);

/* Sets the source line, unless the failure has one already or `source` is not text. */
sn_value *failure_located(sn_value *failure, sn_value *source);

/* Sets the reason. */
sn_value *failure_with_reason(sn_value *failure, sn_reason reason);

/* Whether a value, which may be NULL, is a failure with this fault. */
static inline bool failed_with(const sn_value *value, sn_fault fault) {
    return failed(value) && value->fault == fault;
}

/* Whether a model call failed for the provider's state, such as a 503, and not for what it asked.
 * It accepts any value, and NULL. */
static inline bool is_transient(const sn_value *value) {
    return sn_failure_reason(value) == SN_REASON_TRANSIENT;
}

/* Whether a failure ends its whole run, and not only its row. */
static inline bool ends_run(const sn_value *failure) {
    return failure->fault >= SN_FAULT_CONFIG || failure->fault == SN_FAULT_MEMORY;
}

#endif
