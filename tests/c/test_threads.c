/* Threads share a program, a memo, a runtime and its journal. */
#include "loopback.h"

enum { THREADS = 4, ROUNDS = 10, CALLS_PER_ROUND = 3, DRAIN_MILLISECONDS = 60000 };

typedef struct {
    sn_runtime *runtime;
    sn_ir *ir;
    sn_value *memo;
    _Atomic int right_rounds; /* cmocka's assertions may only be used on the main thread. */
} shared_work;

/* Transforms the shared program and runs it. `memo` may be NULL. */
static bool batch_gives_right_result(const shared_work *work, sn_value *memo) {
    sn_ir *batched = sn_batch(work->ir, NULL);
    sn_value *args = sn_build("([ss])", "a", "bbbbb");
    sn_value *expected = sn_build("[ss]", "okay.|okay.", "okay.|bbbbb");
    sn_run_options options = {.memo = memo};
    sn_value *result = sn_call(work->runtime, batched, args, &options);

    bool is_right = sn_equal(result, expected);
    sn_release(result);
    sn_release(expected);
    sn_release(args);
    sn_release(batched);
    return is_right;
}

/* Frees a session while its calls are on their way. */
static void abandon_a_session(const shared_work *work) {
    sn_session *session = sn_session_new(work->runtime);
    sn_value *args = sn_build("(s)", "c");
    sn_exec_start(sn_session_exec(session), work->ir, args, NULL);
    sn_session_next(session);
    sn_session_free(session);
    sn_release(args);
}

/* Every second round uses the memo. */
static void *play_rounds(void *data) {
    shared_work *work = data;
    for (int round = 0; round < ROUNDS; round++) {
        sn_value *memo = round % 2 == 1 ? work->memo : NULL;
        if (batch_gives_right_result(work, memo))
            work->right_rounds++;
        sn_release(sn_runtime_stats(work->runtime)); /* While other threads change the counts. */
        abandon_a_session(work);
    }
    return NULL;
}

/* The runtime's count of this name must hold at least the calls of the rounds without the memo. */
static void run_threads(const loopback *server, const char *count_name) {
    shared_work work = {0};
    work.runtime = runtime_for(server);
    work.ir = parse(sample_program);
    work.memo = sn_memo_new();

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, play_rounds, &work), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(work.right_rounds, THREADS * ROUNDS);

    assert_true(sn_runtime_drain(work.runtime, DRAIN_MILLISECONDS));
    sn_value *stats = sn_runtime_stats(work.runtime);
    assert_true(sn_as_int(sn_field(stats, count_name)) >= CALLS_PER_ROUND * THREADS * ROUNDS / 2);

    sn_release(stats);
    sn_release(work.runtime);
    sn_release(work.ir);
    sn_release(work.memo);
}

static void threads_share_a_runtime(void **state) {
    run_threads(*state, "answered");
    run_threads(*state, "replayed"); /* The second runtime finds the first one's journal. */
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_a_runtime)};
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
