/* Threads share a program, a memo, a runtime and its journal. */
#include "loopback.h"

enum { THREADS = 4, ROUNDS = 10, DRAIN_MILLISECONDS = 60000 };

/* The model calls that the sample program makes for the rows of one round. */
enum { CALLS_PER_ROUND = 3 };

static const char embedding_program[] =
    "sennit 1\n"
    "program(%x: text) {\n"
    "  %v: any = embed {\"input\": %x, \"model\": \"openai/e\"}\n"
    "  %n: int = length %v\n"
    "  return %n\n"
    "}\n";

/* ---- The provider ---- */

/* The requests of the sample program that have come, but for those of abandoned sessions. */
static _Atomic int paid_calls;

static const char *answer(const char *request) {
    if (strstr(request, "/embeddings") != NULL)
        return "{\"data\": [{\"index\": 0, \"embedding\": [0.5, 0.25]}]}";
    if (strstr(request, "\"a\"") != NULL || strstr(request, "\"bbbbb\"") != NULL)
        paid_calls++;
    if (strstr(request, "\"stream\"") == NULL)
        return "{\"choices\": [{\"message\": {\"content\": \"okay.\"}}]}";
    return "data: {\"choices\": [{\"delta\": {\"content\": \"ok\"}}]}\n\n"
           "data: {\"choices\": [{\"delta\": {\"content\": \"ay.\"},"
           "                     \"finish_reason\": \"stop\"}]}\n\n"
           "data: [DONE]\n\n";
}

/* ---- What each thread does ---- */

typedef struct {
    sn_runtime *runtime;
    sn_ir *ir;
    sn_ir *embedding_ir;
    sn_value *memo;           /* It may be NULL. */
    _Atomic int right_rounds; /* cmocka's assertions may only be used on the main thread. */
} shared_work;

static bool add_text_size(sn_value *event, void *size) {
    *(size_t *)size += strlen(sn_as_text(sn_field(event, "text")));
    return true;
}

/* Transforms the shared program and runs it. */
static bool batch_gives_right_result(const shared_work *work, bool is_streamed) {
    sn_ir *batched = sn_batch(work->ir, NULL);
    sn_value *args = sn_build("([ss])", "a", "bbbbb");
    sn_value *expected = sn_build("[ss]", "okay.|okay.", "okay.|bbbbb");
    sn_run_options options = {.memo = work->memo};
    size_t text_size = 0;
    sn_value *result = NULL;
    if (is_streamed)
        result = sn_stream(work->runtime, batched, args, &options, add_text_size, &text_size);
    else
        result = sn_call(work->runtime, batched, args, &options);

    bool is_right = sn_equal(result, expected);
    if (is_streamed && work->memo == NULL && text_size != CALLS_PER_ROUND * strlen("okay."))
        is_right = false;
    sn_release(result);
    sn_release(expected);
    sn_release(args);
    sn_release(batched);
    return is_right;
}

/* All threads embed one text, so they share requests, and each request has only that text. */
static bool embedding_is_right(const shared_work *work) {
    sn_value *args = sn_build("(s)", "rope");
    sn_value *length = sn_call(work->runtime, work->embedding_ir, args, NULL);
    bool is_right = sn_as_int(length) == 2;
    sn_release(length);
    sn_release(args);
    return is_right;
}

/* Frees a session while its calls are on their way. */
static void abandon_a_session(const shared_work *work, sn_ir *ir, const char *text,
                              bool is_streamed) {
    sn_session *session = sn_session_new(work->runtime);
    sn_value *args = sn_build("(s)", text);
    sn_run_options options = {.flags = is_streamed ? SN_RUN_EVENTS : 0};
    sn_exec_start(sn_session_exec(session), ir, args, &options);
    sn_session_next(session);
    sn_session_free(session);
    sn_release(args);
}

static void *play_rounds(void *data) {
    shared_work *work = data;
    for (int round = 0; round < ROUNDS; round++) {
        bool is_streamed = round % 2 == 1;
        abandon_a_session(work, work->embedding_ir, "rope", is_streamed);
        if (embedding_is_right(work) && batch_gives_right_result(work, is_streamed))
            work->right_rounds++;
        sn_release(sn_runtime_stats(work->runtime)); /* While other threads change the counts. */
        abandon_a_session(work, work->ir, "c", is_streamed);
    }
    return NULL;
}

/* ---- The tests ---- */

/* Plays all the rounds in a new runtime, and returns `paid_calls` for them. `memo` may be NULL. */
static int run_threads(loopback *server, sn_value *memo) {
    server->answer = answer;
    paid_calls = 0;
    shared_work work = {.memo = memo};
    work.runtime = runtime_for(server);
    work.ir = parse(sample_program);
    work.embedding_ir = parse(embedding_program);

    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, play_rounds, &work), 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    assert_int_equal(work.right_rounds, THREADS * ROUNDS);
    assert_true(sn_runtime_drain(work.runtime, DRAIN_MILLISECONDS));

    sn_release(work.runtime);
    sn_release(work.ir);
    sn_release(work.embedding_ir);
    return paid_calls;
}

static void threads_pay_for_each_call_once(void **state) {
    remove_files();
    assert_int_equal(run_threads(*state, NULL), CALLS_PER_ROUND * THREADS * ROUNDS);
    assert_int_equal(run_threads(*state, NULL), 0);
}

/* Which calls come before the memo has their answers is up to chance, but only those of a thread's
 * first round can. */
static void threads_share_a_memo(void **state) {
    remove_files();
    sn_value *memo = sn_memo_new();
    int paid = run_threads(*state, memo);
    assert_in_range(paid, CALLS_PER_ROUND, CALLS_PER_ROUND * THREADS);
    sn_release(memo);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(threads_pay_for_each_call_once),
                                       cmocka_unit_test(threads_share_a_memo)};
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
