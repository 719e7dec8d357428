/* The executor, with no socket: results must not depend on the order of replies. */
#include "support.h"

enum { MOST = 4096, SEEDS = 200 };

static uint64_t draw(uint64_t *dice) {
    *dice = *dice * 6364136223846793005U + 1442695040888963407U;
    return *dice >> 33;
}

typedef struct {
    sn_value *result;
    size_t asked, peak;
    uint64_t addresses; /* a sum over the requests, so it is the same in any order */
} outcome;

static uint64_t hash_of(sn_value *text) {
    uint64_t hash = 0;
    for (const char *c = sn_as_text(text); *c; c++)
        hash = hash * 1099511628211U + (unsigned char)*c;
    sn_release(text);
    return hash;
}

/* Takes `args`. Replies in a random order, and now and then says that it is full. */
static outcome shuffled(sn_ir *ir, sn_value *args, sn_run_options options, uint64_t dice) {
    static sn_request *waiting[MOST];
    sn_exec *exec = sn_exec_new();
    sn_exec_start(exec, ir, args, &options);
    sn_release(args);
    outcome o = {0};
    for (size_t count = 0; !o.result;) {
        sn_request *r =
            count && draw(&dice) % 4 == 0 ? NULL : sn_exec_next(exec, !count || draw(&dice) % 8);
        if (r && r->kind == SN_REQUEST_DONE) {
            assert_int_equal(count, 0);
            o.result = sn_retain(r->args);
        } else if (r) {
            waiting[count++] = r;
            o.asked += r->kind == SN_REQUEST_MODEL;
            o.peak = count > o.peak ? count : o.peak;
            o.addresses += hash_of(sn_request_address(r));
        } else {
            assert_true(count);
            size_t chosen = draw(&dice) % count;
            r = waiting[chosen];
            waiting[chosen] = waiting[--count];
            sn_value *reply = r->kind == SN_REQUEST_MODEL ? model_reply(r) : sn_retain(r->args);
            sn_exec_reply(exec, r, reply);
            sn_release(reply);
        }
    }
    sn_exec_free(exec);
    return o;
}

static sn_ir *batched_sample(void) {
    sn_ir *ir = parsed(sample_program);
    return after(ir, sn_batch(ir, NULL));
}

static void results_and_addresses_are_the_same_in_any_order(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    uint64_t addresses = 0;
    size_t peak = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        outcome o =
            shuffled(ir, sn_build("([sss])", "a", "bbbbb", "ccc"), (sn_run_options){0}, seed);
        expect(o.result, "[\"a.|a....\", \"bbbbb.|bbbbb\", \"ccc.|ccc..\"]");
        assert_int_equal(o.asked, 9);
        assert_true(!seed || o.addresses == addresses);
        addresses = o.addresses;
        peak = o.peak > peak ? o.peak : peak;
    }
    assert_int_equal(peak, 5);
    sn_release(ir);
}

static void the_failure_raised_is_the_earliest_in_any_order(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sn_value *rows = sn_build("([ssss])", "a", "bad1", "c", "bad2");
        outcome kept = shuffled(ir, sn_retain(rows), (sn_run_options){SN_RUN_KEEP}, seed);
        expect(kept.result,
               "[\"a.|a....\", <failure: no to bad1>, \"c.|c....\", <failure: no to bad2>]");
        sn_value *failure = shuffled(ir, rows, (sn_run_options){0}, seed).result;
        assert_string_equal(sn_as_text(sn_failure_source(failure)), "test:4");
        expect(failure, "no to bad1");
    }
    sn_release(ir);
}

static void feedback_is_the_same_in_any_order(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    sn_value *wrt = sn_build("[s]", "guide");
    ir = after(ir, sn_pullback(ir, &(sn_pullback_options){wrt}));
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        outcome o = shuffled(ir, sn_build("(([sss])[sns])", "aaaa", "bbbbb", "ccccc", "1", "3"),
                             (sn_run_options){0}, seed);
        expect(o.result, "([\"aaaa.|aaaa.\", \"bbbbb.|bbbbb\", \"ccccc.|ccccc\"], {\"guide\": \"A "
                         "languag.A languag.\"})");
        assert_int_equal(o.asked, 4 + 2);
    }
    sn_release(after(wrt, ir));
}

static void a_memo_makes_equal_requests_once_in_any_order(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sn_run_options options = {SN_RUN_CHECKPOINTS, .memo = sn_memo_new()};
        outcome o = shuffled(ir, sn_build("([sss])", "a", "a", "a.."), options, seed);
        expect(o.result, "[\"a.|a....\", \"a.|a....\", \"a...|a....\"]");
        assert_int_equal(o.asked, 2 + 4);
        sn_release(options.memo);
    }
    sn_release(ir);
}

static void a_serial_run_has_one_request_out(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    outcome o = shuffled(ir, sn_build("([ss])", "a", "b"), (sn_run_options){SN_RUN_SERIAL}, 1);
    expect(o.result, "[\"a.|a....\", \"b.|b....\"]");
    assert_int_equal(o.peak, 1);
    sn_release(ir);
}

/* A simulated clock: a call takes as long as its prompt. */
static void the_time_taken_is_the_critical_path(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    sn_value *args = sn_build("([sss])", "a", "bbbbbbbbb", "cccc");
    sn_exec *exec = sn_exec_new();
    sn_exec_start(exec, ir, args, NULL);
    sn_request *waiting[16], *r;
    size_t due[16] = {0}, count = 0, now = 0;
    while (!(r = sn_exec_next(exec, true)) || r->kind != SN_REQUEST_DONE) {
        if (r) {
            sn_value *reply = model_reply(r);
            due[count] = now + sn_length(reply) - 1;
            waiting[count++] = r;
            sn_release(reply);
            continue;
        }
        size_t first = 0;
        for (size_t i = 1; i < count; i++)
            first = due[i] < due[first] ? i : first;
        now = due[first];
        sn_value *reply = model_reply(waiting[first]);
        sn_exec_reply(exec, waiting[first], reply);
        sn_release(reply);
        waiting[first] = waiting[--count];
        due[first] = due[count];
    }
    assert_int_equal(now, 1 + 2 + 3 + 4);
    sn_exec_free(exec);
    sn_release(after(args, ir));
}

static void a_run_can_be_cancelled_or_dropped_at_any_point(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    sn_value *args = sn_build("([sss])", "a", "b", "c");
    for (size_t taken = 0; taken < 12; taken++) {
        sn_exec *exec = sn_exec_new();
        sn_run *run = sn_exec_start(exec, ir, args, NULL);
        sn_request *waiting[6], *r;
        for (size_t i = 0; i < taken / 2; i++)
            waiting[i] = sn_exec_next(exec, true);
        if (taken % 2) {
            sn_exec_cancel(exec, run);
            for (size_t i = 0; i < taken / 2; i++) {
                assert_false(sn_request_needed(waiting[i]));
                sn_exec_reply(exec, waiting[i], sn_none());
            }
            r = sn_exec_next(exec, true);
            assert_int_equal(r->kind, SN_REQUEST_DONE);
            assert_int_equal(sn_failure_fault(r->args), SN_FAULT_CANCELLED);
        }
        sn_exec_free(exec);
    }
    sn_release(after(args, ir));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_and_addresses_are_the_same_in_any_order),
        cmocka_unit_test(the_failure_raised_is_the_earliest_in_any_order),
        cmocka_unit_test(feedback_is_the_same_in_any_order),
        cmocka_unit_test(a_memo_makes_equal_requests_once_in_any_order),
        cmocka_unit_test(a_serial_run_has_one_request_out),
        cmocka_unit_test(the_time_taken_is_the_critical_path),
        cmocka_unit_test(a_run_can_be_cancelled_or_dropped_at_any_point)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
