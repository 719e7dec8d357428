/* The hook that a runtime calls at the end of each call. */
#include "loopback.h"

static const char asking_program[] =
    "sennit 1 program(%x: text) {"
    "  %a: text = lm_call {\"messages\": [{\"role\": \"user\", \"content\": %x}],"
    "                      \"model\": \"openai/m\"} with name=\"ask\""
    "  return %a }";

typedef struct {
    size_t count;
    sn_value *summary; /* Of the latest call. */
    pthread_t thread;
} seen_calls;

static void see_call(sn_value *call, sn_value *failure, const sn_run *run, void *data) {
    assert_non_null(run);
    seen_calls *seen = data;
    seen->count++;
    seen->thread = pthread_self();
    sn_release(seen->summary);
    seen->summary = sn_build("(v, v, v, v, v, b)", sn_field(call, "name"), sn_field(call, "row"),
                             sn_field(sn_field(call, "reply"), "text"), sn_field(call, "attempts"),
                             sn_field(call, "replayed"), failure != NULL);
}

static sn_runtime *hooked_runtime(const loopback *server, seen_calls *seen) {
    sn_runtime *runtime = runtime_for(server);
    assert_false(sn_failed(sn_runtime_on_call(runtime, see_call, seen)));
    return runtime;
}

static sn_value *ask(sn_runtime *runtime) {
    sn_ir *ir = parse(asking_program);
    sn_value *args = sn_build("(s)", "?");
    sn_value *result = sn_call(runtime, ir, args, NULL);
    sn_release(args);
    sn_release(ir);
    return result;
}

/* Checks that there has been one call, on this thread, and forgets it. */
static void expect_one_call(seen_calls *seen, const char *summary) {
    assert_int_equal(seen->count, 1);
    assert_true(pthread_equal(seen->thread, pthread_self()));
    expect(seen->summary, summary);
    *seen = (seen_calls){0};
}

static void a_call_and_its_replay(void **state) {
    remove_files();
    seen_calls seen = {0};
    sn_runtime *runtime = hooked_runtime(*state, &seen);
    expect(ask(runtime), "\"okay.\"");
    expect_one_call(&seen, "(\"ask\", none, \"okay.\", 1, false, false)");

    sn_runtime *afresh = sn_runtime_afresh(runtime, NULL);
    expect(ask(afresh), "\"okay.\"");
    expect_one_call(&seen, "(\"ask\", none, \"okay.\", 0, true, false)");
    sn_release(afresh);

    assert_false(sn_failed(sn_runtime_on_call(runtime, NULL, NULL)));
    expect(ask(runtime), "\"okay.\"");
    assert_int_equal(seen.count, 0);
    sn_release(runtime);
}

static void a_job(void **state) {
    remove_files();
    FILE *file = fopen("in.csv", "w");
    require_pointer(file);
    assert_true(fputs("x,id\na,1\n", file) >= 0);
    assert_int_equal(fclose(file), 0);

    seen_calls seen = {0};
    sn_runtime *runtime = hooked_runtime(*state, &seen);
    sn_ir *ir = parse(asking_program);
    sn_job_options options = {.input = "in.csv", .output = "out.csv"};
    sn_release(sn_run_job(runtime, ir, &options));
    expect_one_call(&seen, "(\"ask\", 0, \"okay.\", 1, false, false)");
    sn_release(ir);
    sn_release(runtime);
}

static const char *answer_cut_off(const char *request) {
    (void)request;
    return "{\"choices\": [{\"message\": {\"content\": \"ok\"}, \"finish_reason\": \"length\"}]}";
}

static void a_failure(void **state) {
    remove_files();
    loopback *server = *state;
    server->answer = answer_cut_off;
    seen_calls seen = {0};
    sn_runtime *runtime = hooked_runtime(server, &seen);
    sn_release(ask(runtime));
    expect_one_call(&seen, "(\"ask\", none, \"ok\", 1, false, true)");
    sn_release(runtime);
    server->answer = NULL;
}

static void only_a_runtime_that_was_made_takes_a_hook(void **state) {
    (void)state;
    expect(sn_runtime_on_call(NULL, see_call, NULL), "the process's own runtime takes no hook");
    expect(sn_runtime_on_call(sn_none(), see_call, NULL), "is not a runtime");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_and_its_replay),
        cmocka_unit_test(a_job),
        cmocka_unit_test(a_failure),
        cmocka_unit_test(only_a_runtime_that_was_made_takes_a_hook),
    };
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
