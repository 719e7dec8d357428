/* Embeddings from C, also while each allocation fails in turn. The sanitizers see to leaks. */
#include "sweep.h"

/* Two of its texts are equal. */
static const char program[] = "sennit 1 program(%x: text) {"
                              "  %a: any = embed {\"input\": %x, \"model\": \"openai/m\"}"
                              "  %b: any = embed {\"input\": \"b\", \"model\": \"openai/m\"}"
                              "  %c: any = embed {\"input\": \"a\", \"model\": \"openai/m\"}"
                              "  return (%a, %b, %c) }";

/* It refuses the two texts together, so that their request is split. */
static const char *answer_one_text(const char *request) {
    if (strstr(request, "[\"a\"]") != NULL)
        return "{\"data\": [{\"index\": 0, \"embedding\": \"AACAPwAAAEA=\"}]}";
    if (strstr(request, "[\"b\"]") != NULL)
        return "{\"data\": [{\"index\": 0, \"embedding\": [0.1, 3]}]}";
    return "{\"error\": {\"code\": 400, \"message\": \"too many\"}}";
}

/* Runs the program twice, and returns the second result as JSON. `journal` may be none. */
static sn_value *embed_twice(const loopback *server, sn_ir *ir, sn_value *journal) {
    sn_value *settings =
        sn_build("{s:s, s:v, s:i, s:{s:s}}", "base_url", server->url, "journal", journal, "retries",
                 (int64_t)0, "headers", "X-Key", "Bearer some/long+token==");
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_value *args = sn_build("(s)", "a");
    sn_value *result = sn_call(runtime, ir, args, NULL);
    if (!sn_failed(result))
        replace(&result, sn_call(runtime, ir, args, NULL));
    replace(&result, sn_to_json(result));
    sn_release(args);
    sn_release(runtime);
    sn_release(settings);
    remove_files();
    return result;
}

typedef struct {
    const loopback *server;
    sn_ir *ir;
    sn_value *journal;
} embedding_setup;

static sn_value *embed_and_check(const void *data) {
    const embedding_setup *setup = data;
    sn_value *result = embed_twice(setup->server, setup->ir, setup->journal);
    if (!sn_failed(result))
        assert_string_equal(sn_as_text(result), "[[1.0,2.0],[0.1,3.0],[1.0,2.0]]");
    else if (countdown >= 0) /* No allocation has failed yet, so nothing may. */
        fail_msg("%s", sn_failure_message(result));
    return result;
}

static void sweep_embeddings(long stride, loopback *server, sn_value *journal) {
    server->answer = answer_one_text;
    embedding_setup setup = {.server = server, .ir = parse(program), .journal = journal};
    sweep_by(stride, embed_and_check, &setup);
    sn_release(setup.ir);
}

static void each_allocation_may_fail(void **state) {
    enum { JOURNAL_STRIDE = 7 }; /* Each new journal waits for the disk. */
    sweep_embeddings(1, *state, sn_none());
    sn_value *journal = sn_string("journal");
    sweep_embeddings(JOURNAL_STRIDE, *state, journal);
    sn_release(journal);
}

int main(void) {
    sn_set_allocator(failing_resize);
    const struct CMUnitTest tests[] = {cmocka_unit_test(each_allocation_may_fail)};
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
