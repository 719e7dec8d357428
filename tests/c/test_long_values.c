/* Long lists and texts, which share their items and keep an index. Python's tests check many more
 * results; these are for the sanitizers, for threads and for allocations that fail. */
#include "support.h"
#include <pthread.h>

enum { ITEMS = 64, THREADS = 4, ROUNDS = 50, TEXT_CHARACTERS = 600 };

/* It has each way to share a list or a text, and sparse feedback on a list and on an array. */
static const char loop_program[] =
    "sennit 1 program(%xs: list[float], %v: float[64], %text: text) {"
    "  (%n: int, %ys: list[float], %sum: float, %rest: text) = while_loop(0, %xs, 0.0, %text)"
    "  with cond_ir=program((%i: int, %a: list[float], %t: float, %s: text)) {"
    "    %on: bool = lt(%i, 3) return %on"
    "  }, body_ir=program((%i: int, %a: list[float], %t: float, %s: text)) {"
    "    %next: int = add(%i, 1)"
    "    %tail: list[float] = sublist(%a, 1, 99)"
    "    %own: float = item(%a, %i) %outer: float = item(%xs, %i)"
    "    %at: int[] = reshape(%i) with shape=() %cell: float[] = gather(%v, %at) with axis=0"
    "    %plain: float = unpack %cell with types=float"
    "    %last: [float] = pack [%own] %b: list[float] = extend(%tail, %last)"
    "    %part: float = add(%outer, %plain) %u: float = add(%t, %part)"
    "    %end: text = sublist(%s, 1, 9999) %more: text = concat(%end, \"é\")"
    "    %size: int = length %more %cut: text = sublist(%more, 0, -2)"
    "    %new: text = concat(%cut, \"é\")"
    "    return (%next, %b, %u, %new) }, max_iters=none"
    "  %found: optional[text] = extract(%rest) with pattern=\"(é)$\""
    "  return (%ys, %sum, %found) }";

static sn_value *long_list(void) {
    sn_value *items[ITEMS];
    for (size_t i = 0; i < ITEMS; i++)
        items[i] = sn_float((double)i);
    sn_value *list = sn_list(items, ITEMS);
    for (size_t i = 0; i < ITEMS; i++)
        sn_release(items[i]);
    return list;
}

static sn_value *long_text(void) {
    static const char character[] = {'\xc3', '\xa9'};
    char bytes[TEXT_CHARACTERS * sizeof character];
    for (size_t i = 0; i < sizeof bytes; i++)
        bytes[i] = character[i % sizeof character];
    return sn_text(bytes, sizeof bytes);
}

/* Takes `operands`. */
static sn_value *compute(const char *name, sn_value *operands) {
    sn_value *result = sn_compute(sn_prim_find(name), operands, NULL);
    sn_release(operands);
    return result;
}

/* ---- Allocations that fail ---- */

/* The number of allocations that succeed before one fails. While it is negative, none fails. */
static long countdown = -1;

static void *failing_resize(void *block, size_t size) {
    if (size == 0) {
        free(block);
        return NULL;
    }
    if (countdown >= 0 && countdown-- == 0)
        return NULL;
    return realloc(block, size);
}

/* Each call has a new text, since a text keeps the index that an earlier one made. */
static sn_value *pull_back(sn_ir *pullback, long failing_allocation) {
    sn_value *list = long_list();
    sn_value *text = long_text();
    sn_value *args = sn_build("((vvo)(vfn))", list, list, text, list, 1.0);
    countdown = failing_allocation;
    sn_value *result = sn_call(NULL, pullback, args, NULL);
    sn_release(args);
    sn_release(list);
    return result;
}

static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    sn_ir *ir = parse(loop_program);
    sn_ir *pullback = sn_pullback(ir, NULL);
    sn_value *expected = pull_back(pullback, -1);
    if (sn_failed(expected))
        fail_msg("%s", sn_failure_message(expected));

    bool was_reached = true;
    for (long allocation = 0; was_reached; allocation++) {
        sn_value *result = pull_back(pullback, allocation);
        was_reached = countdown < 0;
        countdown = -1;
        bool lacks_memory = strstr(sn_failure_message(result), "memory") != NULL;
        if (!lacks_memory && !sn_equal(result, expected))
            fail_msg("allocation %ld: %s", allocation, sn_as_text(sn_repr(result)));
        sn_release(result);
    }
    sn_release(expected);
    sn_release(pullback);
    sn_release(ir);
}

/* ---- Threads ---- */

typedef struct {
    sn_value *list; /* It has free places after it, which all the threads want. */
    sn_value *text;
    _Atomic int64_t next_number;
    _Atomic int right_results; /* cmocka's assertions may only be used on the main thread. */
} shared_values;

static void *append_and_measure(void *data) {
    shared_values *shared = data;
    double number = (double)shared->next_number++;
    sn_value *longer = compute("extend", sn_build("(v[f])", shared->list, number));
    sn_value *length = compute("length", sn_retain(shared->text));
    if (sn_as_float(sn_item(longer, ITEMS + 1)) == number && sn_as_int(length) == TEXT_CHARACTERS)
        shared->right_results++;
    sn_release(length);
    sn_release(longer);
    return NULL;
}

static void threads_add_to_one_list_and_index_one_text(void **state) {
    (void)state;
    for (int round = 0; round < ROUNDS; round++) {
        shared_values shared = {.text = long_text()};
        shared.list = compute("extend", sn_build("(o[f])", long_list(), 0.5));

        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, append_and_measure, &shared), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        assert_int_equal(shared.right_results, THREADS);
        assert_int_equal(sn_length(shared.list), ITEMS + 1);
        sn_release(shared.list);
        sn_release(shared.text);
    }
}

int main(void) {
    sn_set_allocator(failing_resize);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_allocation_fails_in_turn),
        cmocka_unit_test(threads_add_to_one_list_and_index_one_text)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
