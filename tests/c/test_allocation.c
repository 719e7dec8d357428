/* Each allocation fails in turn. The work must then fail cleanly or give the right result; the
 * sanitizers see to leaks. */
#include "loopback.h"

static _Atomic long countdown = -1;

static void *failing_resize(void *block, size_t size) {
    if (!size)
        return free(block), NULL;
    return countdown-- == 0 ? NULL : realloc(block, size);
}

static void sweep_by(long stride, sn_value *(*work)(void *data), void *data) {
    sn_value *expected = work(data);
    if (sn_failed(expected))
        fail_msg("%s", sn_failure_message(expected));
    for (long allowed = 0, spent = 0; !spent; allowed += stride) {
        countdown = allowed;
        sn_value *result = work(data);
        spent = countdown >= 0;
        countdown = -1;
        if (sn_failed(result) ? !strstr(sn_failure_message(result), "memory")
                              : !sn_equal(result, expected))
            fail_msg("allocation %ld: %s", allowed,
                     sn_failed(result) ? sn_failure_message(result) : sn_as_text(sn_repr(result)));
        sn_release(result);
    }
    sn_release(expected);
}

static void sweep(sn_value *(*work)(void *data), void *data) { sweep_by(1, work, data); }

static sn_value *keep_context(const sn_interpreter *self, sn_builder *b, sn_value *context,
                              const sn_eqn *eqn, sn_value *in) {
    return sn_interpret_equation(self, b, context, eqn, in, NULL);
}

static const char other_program[] =
    "sennit 1 program(%x: text, %v: float[2]) {"
    "  %words: list[text] = split(%x, \",\")"
    "  %sizes: list[int] = map(%words) with body=program(%w: text) { %n: int = length %w return %n "
    "}"
    "  %total: int = sum %sizes"
    "  (%ok: bool, %why: text, %first: text) = attempt(%total) with body=program(%i: int) {"
    "    %w: text = item(%words, %i) return %w }"
    "  %y: float[2] = switch(%ok, (%v,)) with branches=(program(%u: float[2]) {"
    "    () = factor 0.5 %s: float[2] = sin(%u) %p: float[2] = mul(%s, %total) return %p"
    "  }, program(%u: float[2]) { return %u })"
    "  %more: list[text] = extend(%words, [%why])"
    "  {\"n\": %n: int} = parse \"{\\\"n\\\": 3}\" with schema={\"type\": \"object\","
    "    \"properties\": {\"n\": {\"type\": \"integer\"}}, \"required\": [\"n\"]}"
    "  %t: text = format((%more, %n), ()) with template=\"{!r:>9}{:,}\", keys=()"
    "  return (%t, %y) }";

static sn_value *transform(void *text) {
    sn_ir *ir = parsed(text);
    sn_value *wrt = sn_ir_names(ir);
    ir =
        after(ir, after(wrt, sn_failed(wrt)
                                 ? sn_retain(wrt)
                                 : sn_pullback(ir, &(sn_pullback_options){wrt, .distinct = true})));
    ir = after(ir, sn_batch(ir, NULL));
    ir = after(ir, sn_pushforward(ir));
    ir = after(ir, sn_dce(ir, NULL));
    return after(ir, sn_ir_print(ir));
}

static sn_value *transform_otherwise(void *text) {
    sn_ir *ir = parsed(text);
    ir = after(ir, sn_weighted(ir));
    ir = after(ir, sn_reinterpret(ir, &(sn_interpreter){keep_context}, sn_bool(true)));
    ir = after(ir, sn_sched(ir, NULL, NULL));
    ir = after(ir, sn_replace_model(ir, NULL, "openai/other"));
    sn_value *halves = sn_vjp(ir, NULL);
    sn_value *printed = sn_failed(halves) ? sn_retain(halves) : sn_ir_print(sn_item(halves, 1));
    return after(ir, after(halves, sn_build("(oooo)", printed, sn_ir_verify(ir), sn_cost(ir, NULL),
                                            sn_ir_models(ir))));
}

static void transforming(void **state) {
    (void)state;
    sweep(transform, (void *)sample_program);
    sweep(transform, (void *)other_program);
    sweep(transform_otherwise, (void *)sample_program);
    sweep(transform_otherwise, (void *)other_program);
}

/* Takes `args`. */
static sn_value *answered(sn_ir *ir, sn_value *args, unsigned flags) {
    sn_exec *exec = sn_exec_new();
    sn_run_options options = {flags, .memo = sn_memo_new()};
    bool started = exec && !sn_failed(options.memo) && sn_exec_start(exec, ir, args, &options);
    sn_request *r = NULL;
    while (started && (r = sn_exec_next(exec, true))->kind != SN_REQUEST_DONE) {
        sn_value *reply = model_reply(r);
        sn_exec_reply(exec, r, reply);
        sn_release(reply);
    }
    sn_value *result = started ? sn_retain(r->args) : sn_fail(SN_FAULT_MEMORY, "out of memory");
    sn_exec_free(exec);
    return after(args, after(options.memo, result));
}

static sn_value *run_sample(void *ir) {
    return answered(ir, sn_build("(([ss])s)", "aaa", "aaa", "note"), SN_RUN_SERIAL);
}
static sn_value *run_other(void *ir) {
    return answered(ir, sn_build("((s[ff])(s[ff]))", "a,bb", 1.0, 2.0, "note", 1.0, 1.0), 0);
}

static void running(void **state) {
    (void)state;
    sn_ir *ir = parsed(sample_program);
    ir = after(ir, sn_batch(ir, NULL));
    ir = after(ir, sn_pullback(ir, NULL));
    sweep(run_sample, ir);
    ir = after(ir, parsed(other_program));
    ir = after(ir, sn_pullback(ir, NULL));
    sweep(run_other, ir);
    sn_release(ir);
}

static sn_ir *job_program;

/* Runs a job twice: on the server, and then from the journal. */
static sn_value *run_job(void *server) {
    remove_files();
    FILE *file = fopen("in.csv", "w");
    assert_true(file && fputs("x,id\naaaa,1\n\"b,bbb\",2\n", file) >= 0 && !fclose(file));
    sn_value *outcome = sn_none();
    for (int pass = 0; pass < 2 && !sn_failed(outcome); pass++) {
        sn_runtime *runtime = runtime_for(server);
        sn_release(outcome);
        outcome = after(runtime, sn_run_job(runtime, job_program,
                                            &(sn_job_options){"in.csv", .output = "out.csv"}));
    }
    char text[256] = "";
    if (sn_failed(outcome))
        return outcome;
    assert_true((file = fopen("out.csv", "r")) && fread(text, 1, sizeof text - 1, file) &&
                !fclose(file));
    return after(outcome, strstr(text, "memory") ? sn_fail(SN_FAULT_MEMORY, "out of memory")
                                                 : sn_string(text));
}

static void a_job(void **state) {
    job_program = parsed(sample_program);
    sweep(run_job, *state);
    sn_release(job_program);
}

static sn_value *answer_stage(void *unused, const sn_stage *stage) {
    (void)unused;
    for (sn_request *r; (r = sn_job_next(stage->job));) {
        sn_value *reply = r->kind == SN_REQUEST_MODEL ? model_reply(r) : NULL;
        sn_exec_reply(sn_session_exec(sn_job_session(stage->job)), r, reply);
        sn_release(reply);
    }
    return sn_none();
}

static sn_value *study(void *optimising) {
    sn_ir *ir =
        parsed("sennit 1 param guide = \"g\" program(%x: text) {"
               "  %a: text = lm_call {\"messages\": [{\"role\": \"system\", \"content\": $guide},"
               "    {\"role\": \"user\", \"content\": %x}], \"model\": \"openai/m\"} with "
               "enum=[\"a.\", \"b.\"] return %a }");
    sn_value *rows = sn_build("[{s:s, s:s}, {s:s, s:s}, {s:s, s:s}]", "x", "a", "y", "b.", "x", "b",
                              "y", "b. c", "x", "c", "y", "");
    sn_value *settings =
        sn_build("{s:o, s:s, s:{s:s}, s:o}", "rows", rows, "label", "y", "metric", "kind", "f1",
                 optimising ? "max_calls" : "against", optimising ? sn_int(8) : sn_retain(ir));
    sn_study_hooks hooks = {answer_stage, .flags = SN_RUN_OWN_MODELS};
    sn_value *result = (optimising ? sn_optimize : sn_evaluate)(NULL, ir, settings, &hooks);
    sn_value *shown = sn_failed(result)
                          ? sn_retain(result)
                          : sn_build("(ov)", sn_ir_dot(ir),
                                     sn_field(result, optimising ? "candidates" : "summary"));
    shown = after(shown, sn_repr(shown));
    if (strstr(sn_as_text(shown), "memory"))
        shown = after(shown, sn_fail(SN_FAULT_MEMORY, "out of memory"));
    return after(ir, after(settings, after(result, shown)));
}

static sn_value *report(void *unused) {
    (void)unused;
    return sn_report("journal", NULL, "A");
}

static void studies(void **state) {
    sweep(study, NULL);
    sweep_by(17, study, "optimising"); /* it has too many to try each */
    job_program = parsed(sample_program);
    sn_release(run_job(*state));
    sn_release(job_program);
    sweep(report, NULL);
}

int main(void) {
    sn_set_allocator(failing_resize);
    const struct CMUnitTest tests[] = {cmocka_unit_test(transforming), cmocka_unit_test(running),
                                       cmocka_unit_test(a_job), cmocka_unit_test(studies)};
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
