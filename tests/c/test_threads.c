/* Threads share a program, a memo, a runtime and its journal. */
#include "loopback.h"

enum { THREADS = 4, ROUNDS = 10 };

typedef struct {
    sn_runtime *runtime;
    sn_ir *ir;
    sn_value *memo;
    _Atomic int right;
} shared;

static void *work(void *data) {
    shared *s = data;
    for (int round = 0; round < ROUNDS; round++) {
        sn_ir *ir = sn_batch(s->ir, NULL);
        sn_value *args = sn_build("([ss])", "a", "bbbbb"),
                 *expected = sn_build("[ss]", "okay.|okay.", "okay.|bbbbb");
        sn_value *result =
            sn_call(s->runtime, ir, args, &(sn_run_options){.memo = round % 2 ? s->memo : NULL});
        s->right += sn_equal(result, expected);
        sn_release(sn_build("(ooooo)", ir, args, expected, result, sn_runtime_stats(s->runtime)));

        sn_session *dropped = sn_session_new(s->runtime); /* with its calls on their way */
        args = sn_build("(s)", "c");
        sn_exec_start(sn_session_exec(dropped), s->ir, args, NULL);
        sn_session_next(dropped);
        sn_session_free(dropped);
        sn_release(args);
    }
    return NULL;
}

static void threads_share_a_runtime(void **state) {
    for (int pass = 0; pass < 2; pass++) { /* the second replays */
        shared s = {runtime_for(*state), parsed(sample_program), sn_memo_new()};
        pthread_t threads[THREADS];
        for (int i = 0; i < THREADS; i++)
            assert_int_equal(pthread_create(&threads[i], NULL, work, &s), 0);
        for (int i = 0; i < THREADS; i++)
            pthread_join(threads[i], NULL);
        assert_int_equal(s.right, THREADS * ROUNDS);
        assert_true(sn_runtime_drain(s.runtime, 60000));
        sn_value *stats = sn_runtime_stats(s.runtime);
        assert_true(sn_as_int(sn_field(stats, pass ? "replayed" : "answered")) >=
                    3 * THREADS * ROUNDS / 2);
        sn_release(sn_build("(oooo)", stats, s.runtime, s.ir, s.memo));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_share_a_runtime)};
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
