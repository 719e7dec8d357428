/* Makes each allocation fail in turn. The work must then fail cleanly or give the right result; the
 * sanitizers see to leaks. A test first calls sn_set_allocator(failing_resize). */
#ifndef SENNIT_TEST_SWEEP_H
#define SENNIT_TEST_SWEEP_H

#include "loopback.h"

/* The number of allocations that succeed before one fails. While it is negative, none fails. */
static _Atomic long countdown = -1;

static inline void *failing_resize(void *block, size_t size) {
    if (size == 0) {
        free(block);
        return NULL;
    }
    long left = countdown--;
    if (left == 0)
        return NULL;
    return realloc(block, size);
}

/* Some work to sweep. The caller owns its result, which is the same each time unless it fails. */
typedef sn_value *(*swept_work)(const void *data);

static inline bool mentions_memory(const char *text) { return strstr(text, "memory") != NULL; }

static inline sn_value *lack_of_memory(void) { return sn_fail(SN_FAULT_MEMORY, "out of memory"); }

static inline void check_result(sn_value *result, const sn_value *expected, long allocation) {
    if (sn_failed(result)) {
        if (!mentions_memory(sn_failure_message(result)))
            fail_msg("allocation %ld: %s", allocation, sn_failure_message(result));
    } else if (!sn_equal(result, expected)) {
        fail_msg("allocation %ld: %s", allocation, sn_as_text(sn_repr(result)));
    }
}

/* Fails every `stride`th allocation in turn, until the work gets through without reaching it. */
static inline void sweep_by(long stride, swept_work work, const void *data) {
    sn_value *expected = work(data);
    if (sn_failed(expected))
        fail_msg("%s", sn_failure_message(expected));

    bool was_reached = true;
    for (long allocation = 0; was_reached; allocation += stride) {
        countdown = allocation;
        sn_value *result = work(data);
        was_reached = countdown < 0;
        countdown = -1;
        check_result(result, expected, allocation);
        sn_release(result);
    }
    sn_release(expected);
}

static inline void sweep(swept_work work, const void *data) { sweep_by(1, work, data); }

#endif
