/* The executor, with no socket: results must not depend on the order of replies. */
#include "support.h"

enum { SEEDS = 200 };

static sn_ir *batched_sample(void) {
    sn_ir *ir = parse(sample_program);
    replace(&ir, sn_batch(ir, NULL));
    return ir;
}

/* ---- A driver that replies in a random order ---- */

enum {
    MAX_WAITING = 4096,
    EARLY_REPLY_ODDS = 4, /* One time in so many, it replies though the executor has more to ask. */
    FULL_ODDS = 8         /* One time in so many, it says that it has no room for new rows. */
};

/* What a run gave, and how it went. */
typedef struct {
    sn_value *result;
    size_t model_calls;
    size_t peak;          /* The most requests that were out at once. */
    uint64_t address_sum; /* A sum of hashes, so that it is the same in any order. */
} run_report;

typedef struct {
    sn_exec *exec;
    uint64_t random_state;
    sn_request *waiting[MAX_WAITING];
    size_t waiting_count;
    run_report report;
} random_driver;

static size_t draw_below(random_driver *driver, size_t bound) {
    enum { WEAK_LOW_BITS = 33 };
    driver->random_state = next_random_state(driver->random_state);
    return (driver->random_state >> WEAK_LOW_BITS) % bound;
}

static uint64_t address_hash(const sn_request *request) {
    static const uint64_t FNV_PRIME = 1099511628211U;
    sn_value *address = sn_request_address(request);
    uint64_t hash = 0;
    for (const char *byte = sn_as_text(address); *byte != '\0'; byte++)
        hash = hash * FNV_PRIME + (unsigned char)*byte;
    sn_release(address);
    return hash;
}

/* Returns the executor's next request, or NULL if it is time to reply to one. */
static sn_request *next_request(random_driver *driver) {
    if (driver->waiting_count == 0)
        return sn_exec_next(driver->exec, true);
    if (draw_below(driver, EARLY_REPLY_ODDS) == 0)
        return NULL;
    bool has_room = draw_below(driver, FULL_ODDS) != 0;
    return sn_exec_next(driver->exec, has_room);
}

static void hold_request(random_driver *driver, sn_request *request) {
    driver->waiting[driver->waiting_count] = request;
    driver->waiting_count++;

    run_report *report = &driver->report;
    if (request->kind == SN_REQUEST_MODEL)
        report->model_calls++;
    if (driver->waiting_count > report->peak)
        report->peak = driver->waiting_count;
    report->address_sum += address_hash(request);
}

/* A request that is not for the model is a checkpoint, which gets its own value back. */
static void reply_to_any(random_driver *driver) {
    if (driver->waiting_count == 0) {
        fail_msg("the executor asks for nothing, and waits for nothing");
        return;
    }
    size_t chosen = draw_below(driver, driver->waiting_count);
    sn_request *request = driver->waiting[chosen];
    driver->waiting_count--;
    driver->waiting[chosen] = driver->waiting[driver->waiting_count];

    if (request->kind == SN_REQUEST_MODEL) {
        answer_as_model(driver->exec, request);
    } else {
        sn_value *value = sn_retain(request->args);
        sn_exec_reply(driver->exec, request, value);
        sn_release(value);
    }
}

/* Takes `args`, and runs the program to its end. The caller owns the result. */
static run_report run_shuffled(sn_ir *ir, sn_value *args, sn_run_options options, uint64_t seed) {
    random_driver driver = {.exec = sn_exec_new(), .random_state = seed};
    sn_exec_start(driver.exec, ir, args, &options);
    sn_release(args);

    while (driver.report.result == NULL) {
        sn_request *request = next_request(&driver);
        if (request == NULL)
            reply_to_any(&driver);
        else if (request->kind == SN_REQUEST_DONE)
            driver.report.result = sn_retain(request->args);
        else
            hold_request(&driver, request);
    }
    assert_int_equal(driver.waiting_count, 0);
    sn_exec_free(driver.exec);
    return driver.report;
}

/* ---- Any order of replies ---- */

static const sn_run_options no_options = {0};

static void results_and_addresses_are_the_same_in_any_order(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    uint64_t first_address_sum = 0;
    size_t peak = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sn_value *args = sn_build("([sss])", "a", "bbbbb", "ccc");
        run_report report = run_shuffled(ir, args, no_options, seed);
        expect(report.result, "[\"a.|a....\", \"bbbbb.|bbbbb\", \"ccc.|ccc..\"]");
        assert_int_equal(report.model_calls, 9);

        if (seed == 0)
            first_address_sum = report.address_sum;
        assert_true(report.address_sum == first_address_sum);
        if (report.peak > peak)
            peak = report.peak;
    }
    /* Each row's first chain, and the loops of the two short rows. */
    assert_int_equal(peak, 3 + 2);
    sn_release(ir);
}

static void the_failure_raised_is_the_earliest_in_any_order(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    sn_run_options keep_failures = {.flags = SN_RUN_KEEP};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sn_value *args = sn_build("([ssss])", "a", "bad1", "c", "bad2");
        sn_value *rows = run_shuffled(ir, sn_retain(args), keep_failures, seed).result;
        expect(rows, "[\"a.|a....\", <failure: no to bad1>, \"c.|c....\", <failure: no to bad2>]");

        sn_value *failure = run_shuffled(ir, args, no_options, seed).result;
        assert_string_equal(sn_as_text(sn_failure_source(failure)), "test:4");
        expect(failure, "no to bad1");
    }
    sn_release(ir);
}

static void feedback_is_the_same_in_any_order(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    sn_pullback_options options = {.wrt = sn_build("[s]", "guide")};
    replace(&ir, sn_pullback(ir, &options));
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sn_value *args = sn_build("(([sss])[sns])", "aaaa", "bbbbb", "ccccc", "1", "3");
        run_report report = run_shuffled(ir, args, no_options, seed);
        expect(report.result, "([\"aaaa.|aaaa.\", \"bbbbb.|bbbbb\", \"ccccc.|ccccc\"], "
                              "{\"guide\": \"A languag.A languag.\"})");
        /* The forward calls, and one more for each row that has feedback. */
        assert_int_equal(report.model_calls, 4 + 2);
    }
    sn_release(options.wrt);
    sn_release(ir);
}

static void a_memo_makes_equal_requests_once_in_any_order(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        sn_run_options options = {.flags = SN_RUN_CHECKPOINTS, .memo = sn_memo_new()};
        run_report report = run_shuffled(ir, sn_build("([sss])", "a", "a", "a.."), options, seed);
        expect(report.result, "[\"a.|a....\", \"a.|a....\", \"a...|a....\"]");
        /* Two distinct first calls, and the four steps of the longest loop. */
        assert_int_equal(report.model_calls, 2 + 4);
        sn_release(options.memo);
    }
    sn_release(ir);
}

static void a_serial_run_has_one_request_out(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    sn_run_options options = {.flags = SN_RUN_SERIAL};
    run_report report = run_shuffled(ir, sn_build("([ss])", "a", "b"), options, 1);
    expect(report.result, "[\"a.|a....\", \"b.|b....\"]");
    assert_int_equal(report.peak, 1);
    sn_release(ir);
}

/* ---- A simulated clock, by which a call takes as long as its prompt ---- */

enum { MAX_TIMED_CALLS = 16 };

typedef struct {
    sn_request *request;
    size_t due;
} timed_call;

typedef struct {
    timed_call calls[MAX_TIMED_CALLS];
    size_t count;
    size_t now;
} simulated_clock;

static void start_call(simulated_clock *timers, sn_request *request) {
    sn_value *reply = scripted_reply(request);
    size_t duration = sn_length(reply) - strlen(".");
    sn_release(reply);
    timers->calls[timers->count] = (timed_call){.request = request, .due = timers->now + duration};
    timers->count++;
}

static void finish_earliest_call(simulated_clock *timers, sn_exec *exec) {
    size_t earliest = 0;
    for (size_t i = 1; i < timers->count; i++) {
        if (timers->calls[i].due < timers->calls[earliest].due)
            earliest = i;
    }
    timed_call finished = timers->calls[earliest];
    require_pointer(finished.request);
    timers->count--;
    timers->calls[earliest] = timers->calls[timers->count];

    timers->now = finished.due;
    answer_as_model(exec, finished.request);
}

static void the_time_taken_is_the_critical_path(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    sn_value *args = sn_build("([sss])", "a", "bbbbbbbbb", "cccc");
    sn_exec *exec = sn_exec_new();
    sn_exec_start(exec, ir, args, NULL);

    simulated_clock timers = {0};
    while (true) {
        sn_request *request = sn_exec_next(exec, true);
        if (request == NULL)
            finish_earliest_call(&timers, exec);
        else if (request->kind == SN_REQUEST_DONE)
            break;
        else
            start_call(&timers, request);
    }
    /* The four steps of the first row's loop. */
    assert_int_equal(timers.now, 1 + 2 + 3 + 4);

    sn_exec_free(exec);
    sn_release(args);
    sn_release(ir);
}

/* ---- Ending a run early ---- */

static void cancel_run(sn_exec *exec, sn_run *run, sn_request **waiting, size_t count) {
    sn_exec_cancel(exec, run);
    for (size_t i = 0; i < count; i++) {
        assert_false(sn_request_needed(waiting[i]));
        sn_exec_reply(exec, waiting[i], sn_none());
    }

    const sn_request *end = sn_exec_next(exec, true);
    require_pointer(end);
    assert_int_equal(end->kind, SN_REQUEST_DONE);
    assert_int_equal(sn_failure_fault(end->args), SN_FAULT_CANCELLED);
}

enum { MAX_TAKEN = 5 };

/* Takes so many requests from a new run, perhaps cancels it, and then frees its executor. */
static void end_run_early(sn_ir *ir, sn_value *args, size_t taken, bool cancels) {
    sn_exec *exec = sn_exec_new();
    sn_run *run = sn_exec_start(exec, ir, args, NULL);
    sn_request *waiting[MAX_TAKEN];
    for (size_t i = 0; i < taken; i++)
        waiting[i] = sn_exec_next(exec, true);
    if (cancels)
        cancel_run(exec, run, waiting, taken);
    sn_exec_free(exec);
}

static void a_run_can_be_cancelled_or_dropped_at_any_point(void **state) {
    (void)state;
    sn_ir *ir = batched_sample();
    sn_value *args = sn_build("([sss])", "a", "b", "c");
    for (size_t taken = 0; taken <= MAX_TAKEN; taken++) {
        end_run_early(ir, args, taken, false);
        end_run_early(ir, args, taken, true);
    }
    sn_release(args);
    sn_release(ir);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(results_and_addresses_are_the_same_in_any_order),
        cmocka_unit_test(the_failure_raised_is_the_earliest_in_any_order),
        cmocka_unit_test(feedback_is_the_same_in_any_order),
        cmocka_unit_test(a_memo_makes_equal_requests_once_in_any_order),
        cmocka_unit_test(a_serial_run_has_one_request_out),
        cmocka_unit_test(the_time_taken_is_the_critical_path),
        cmocka_unit_test(a_run_can_be_cancelled_or_dropped_at_any_point),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
