/* Each allocation fails in turn. The work must then fail cleanly or give the right result; the
 * sanitizers see to leaks. */
#include "loopback.h"

/* ---- Sweeping ---- */

/* The number of allocations that succeed before one fails. While it is negative, none fails. */
static _Atomic long countdown = -1;

static void *failing_resize(void *block, size_t size) {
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

static bool mentions_memory(const char *text) { return strstr(text, "memory") != NULL; }

static sn_value *lack_of_memory(void) { return sn_fail(SN_FAULT_MEMORY, "out of memory"); }

static void check_result(sn_value *result, const sn_value *expected, long allocation) {
    if (sn_failed(result)) {
        if (!mentions_memory(sn_failure_message(result)))
            fail_msg("allocation %ld: %s", allocation, sn_failure_message(result));
    } else if (!sn_equal(result, expected)) {
        fail_msg("allocation %ld: %s", allocation, sn_as_text(sn_repr(result)));
    }
}

/* Fails every `stride`th allocation in turn, until the work gets through without reaching it. */
static void sweep_by(long stride, swept_work work, const void *data) {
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

static void sweep(swept_work work, const void *data) { sweep_by(1, work, data); }

/* ---- Transforming ---- */

/* It has what the sample program lacks: lists, arrays, a map, an attempt, a switch and a schema. */
static const char other_program[] =
    "sennit 1 program(%x: text, %v: float[2]) {"
    "  %words: list[text] = split(%x, \",\")"
    "  %sizes: list[int] = map(%words) with body=program(%w: text) {"
    "    %n: int = length %w return %n }"
    "  %total: int = sum %sizes"
    "  (%ok: bool, %why: text, %first: text) = attempt(%total) with body=program(%i: int) {"
    "    %w: text = item(%words, %i) return %w }"
    "  %y: float[2] = switch(%ok, (%v,)) with branches=(program(%u: float[2]) {"
    "    () = factor 0.5 %s: float[2] = sin(%u) %p: float[2] = mul(%s, %total) return %p"
    "  }, program(%u: float[2]) { return %u })"
    "  %more: list[text] = extend(%words, [%why])"
    "  {\"n\": %n: int} = parse \"{\\\"n\\\": 3}\" with schema={\"type\": \"object\","
    "    \"properties\": {\"n\": {\"type\": \"integer\"}}, \"required\": [\"n\"]}"
    "  %read: any = parse \"{\\\"a\\\": [1.50, 1.50, 2], \\\"b\\\": {\\\"7\\\": \\\"X\\\"}}\""
    "  with schema={}, result=any, reading={\"x-digits\": true, \"additionalProperties\": false,"
    "    \"$defs\": {\"d\": {\"type\": \"number\", \"x-read\": \"decimal\"}}, \"properties\": {"
    "    \"a\": {\"x-read\": \"set\", \"x-field\": \"z\", \"items\": {\"$ref\": \"#/$defs/d\"}},"
    "    \"b\": {\"anyOf\": [{\"const\": 1}, {\"x-read\": \"int keys\","
    "                        \"additionalProperties\": {\"x-read\": \"lower case\"}}]},"
    "    \"c\": {\"x-default\": \"0.10\", \"$ref\": \"#/$defs/d\"}}}"
    "  %json: text = to_json %read"
    "  %t: text = format((%more, %n, %json), ()) with template=\"{!r:>9}{:,}{}\", keys=()"
    "  return (%t, %y) }";

/* The step of this fixpoint has a closed-over value, a model call, a list and a factor. */
static const char fixpoint_program[] =
    "sennit 1 program(%x: text) {"
    "  %none: list[text] = split(\"\", \",\")"
    "  (%y: list[text], %verdicts: list[bool]) = fixpoint(%none)"
    "  with body=program(%s: list[text]) {"
    "    %joined: text = join_texts(%s, %x)"
    "    %t: text = lm_call {\"messages\": [{\"role\": \"user\", \"content\": %joined}],"
    "                        \"model\": \"openai/m\"}"
    "    %size: int = length %t () = factor %size"
    "    %new: list[text] = split(%t, \".\")"
    "    %same: bool = match(%s, %new)"
    "    return (%new, %same) }, max_iters=3, adj_iters=2"
    "  return %y }";

static sn_ir *pullback_to_arguments(sn_ir *ir) {
    sn_value *names = sn_ir_names(ir);
    if (sn_failed(names))
        return names;
    sn_pullback_options options = {.wrt = names, .distinct = true};
    sn_ir *pullback = sn_pullback(ir, &options);
    sn_release(names);
    return pullback;
}

static sn_value *differentiate_and_batch(const void *text) {
    sn_ir *ir = parse(text);
    replace(&ir, pullback_to_arguments(ir));
    replace(&ir, sn_batch(ir, NULL));
    replace(&ir, sn_pushforward(ir));
    replace(&ir, sn_dce(ir, NULL));

    sn_value *printed = sn_ir_print(ir);
    sn_release(ir);
    return printed;
}

static sn_value *keep_context(const sn_interpreter *self, sn_builder *builder, sn_value *context,
                              const sn_eqn *eqn, sn_value *operands) {
    return sn_interpret_equation(self, builder, context, eqn, operands, NULL);
}

static sn_value *print_backward_pass(sn_ir *ir) {
    enum { FORWARD, BACKWARD };
    sn_value *passes = sn_vjp(ir, NULL);
    if (sn_failed(passes))
        return passes;
    sn_value *printed = sn_ir_print(sn_item(passes, BACKWARD));
    sn_release(passes);
    return printed;
}

static sn_value *transform_otherwise(const void *text) {
    sn_interpreter interpreter = {.handle = keep_context};
    sn_ir *ir = parse(text);
    replace(&ir, sn_weighted(ir));
    replace(&ir, sn_reinterpret(ir, &interpreter, sn_bool(true)));
    replace(&ir, sn_sched(ir, NULL, NULL));
    replace(&ir, sn_replace_model(ir, NULL, "openai/other"));

    sn_value *printed = print_backward_pass(ir);
    sn_value *verdict = sn_ir_verify(ir);
    sn_value *cost = sn_cost(ir, NULL);
    sn_value *models = sn_ir_models(ir);
    sn_release(ir);
    return sn_build("(oooo)", printed, verdict, cost, models);
}

/* Returns the text of a program that repeats the equation of another, and declares one more. */
static sn_value *build_by_hand(const void *unused) {
    (void)unused;
    sn_ir *old = parse("sennit 1 program(%x: text) { %y: text = concat(%x, %x) return %y }");
    if (sn_failed(old))
        return old;
    sn_builder *builder = sn_builder_new();
    if (builder == NULL) {
        sn_release(old);
        return lack_of_memory();
    }

    sn_type *text = sn_type_new(SN_TYPE_TEXT, NULL);
    sn_value *value = sn_builder_input(builder, "x", text, NULL);
    replace(&value, sn_build("[vs]", value, "!"));
    replace(&value, sn_builder_repeat(builder, sn_ir_eqn(old, 0), value, NULL));
    replace(&value, sn_builder_declare(builder, sn_prim_find("stop_gradient"), value, NULL, text));
    replace(&value, sn_builder_finish(builder, value));

    sn_value *extras = sn_ir_extras(value);
    replace(&value, sn_ir_with_extras(value, extras));
    replace(&value, sn_ir_print(value));
    sn_release(extras);
    sn_release(old);
    return value;
}

static void transforming(void **state) {
    (void)state;
    sweep(differentiate_and_batch, sample_program);
    sweep(differentiate_and_batch, other_program);
    sweep(transform_otherwise, sample_program);
    sweep(transform_otherwise, other_program);
    sweep(build_by_hand, NULL);
    sweep(differentiate_and_batch, fixpoint_program);
    sweep(transform_otherwise, fixpoint_program);
}

/* ---- Running ---- */

/* Answers each request at once, so the executor always has another. Returns the run's result. */
static sn_value *answer_until_done(sn_exec *exec) {
    while (true) {
        sn_request *request = sn_exec_next(exec, true);
        require_pointer(request);
        if (request->kind == SN_REQUEST_DONE)
            return sn_retain(request->args);
        answer_as_model(exec, request);
    }
}

/* Takes `args`, and runs the program with a memo. */
static sn_value *run_program(sn_ir *ir, sn_value *args, unsigned flags) {
    sn_exec *exec = sn_exec_new();
    sn_run_options options = {.flags = flags, .memo = sn_memo_new()};
    bool has_started =
        exec != NULL && !sn_failed(options.memo) && sn_exec_start(exec, ir, args, &options) != NULL;

    sn_value *result;
    if (has_started)
        result = answer_until_done(exec);
    else
        result = lack_of_memory();
    sn_exec_free(exec);
    sn_release(options.memo);
    sn_release(args);
    return result;
}

static sn_value *run_sample(const void *ir) {
    sn_value *args = sn_build("(([ss])s)", "aaa", "aaa", "note");
    return run_program((sn_ir *)ir, args, SN_RUN_SERIAL);
}

static sn_value *run_other(const void *ir) {
    sn_value *args = sn_build("((s[ff])(s[ff]))", "a,bb", 1.0, 2.0, "note", 1.0, 1.0);
    return run_program((sn_ir *)ir, args, 0);
}

static sn_value *run_fixpoint(const void *ir) {
    return run_program((sn_ir *)ir, sn_build("((s)[s])", "a", "note"), 0);
}

static void running(void **state) {
    (void)state;
    sn_ir *sample = parse(sample_program);
    replace(&sample, sn_batch(sample, NULL));
    replace(&sample, sn_pullback(sample, NULL));
    sweep(run_sample, sample);
    sn_release(sample);

    sn_ir *other = parse(other_program);
    replace(&other, sn_pullback(other, NULL));
    sweep(run_other, other);
    sn_release(other);

    sn_ir *fixpoint = parse(fixpoint_program);
    replace(&fixpoint, sn_pullback(fixpoint, NULL));
    sweep(run_fixpoint, fixpoint);
    sn_release(fixpoint);
}

/* ---- A job ---- */

typedef struct {
    const loopback *server;
    sn_ir *ir;
} job_setup;

static void write_input(void) {
    FILE *file = fopen("in.csv", "w");
    require_pointer(file);
    assert_true(fputs("x,id\naaaa,1\n\"b,bbb\",2\n", file) >= 0);
    assert_int_equal(fclose(file), 0);
}

/* A row that failed for want of memory does not fail its job, and says so in the output. */
static sn_value *read_output(void) {
    enum { MAX_OUTPUT_BYTES = 255 };
    char text[MAX_OUTPUT_BYTES + 1] = "";
    FILE *file = fopen("out.csv", "r");
    require_pointer(file);
    assert_true(fread(text, 1, MAX_OUTPUT_BYTES, file) > 0);
    assert_int_equal(fclose(file), 0);

    if (mentions_memory(text))
        return lack_of_memory();
    return sn_string(text);
}

static void check_call(sn_value *call, sn_value *failure, const sn_run *run, void *data) {
    (void)failure;
    (void)run;
    (void)data;
    assert_string_equal(sn_as_text(sn_field(call, "provider")), "openai");
}

static sn_value *run_job_once(const job_setup *setup) {
    sn_runtime *runtime = runtime_for(setup->server);
    sn_release(sn_runtime_on_call(runtime, check_call, NULL));
    sn_job_options options = {.input = "in.csv", .output = "out.csv"};
    sn_value *outcome = sn_run_job(runtime, setup->ir, &options);
    sn_release(runtime);
    return outcome;
}

/* Runs a job on the server, and then from the journal. Returns the text of its output. */
static sn_value *run_job_twice(const void *setup) {
    remove_files();
    write_input();
    for (int pass = 0; pass < 2; pass++) {
        sn_value *outcome = run_job_once(setup);
        if (sn_failed(outcome))
            return outcome;
        sn_release(outcome);
    }
    return read_output();
}

static void a_job(void **state) {
    job_setup setup = {.server = *state, .ir = parse(sample_program)};
    sweep(run_job_twice, &setup);
    sn_release(setup.ir);
}

/* ---- A conversation with reasoning state ---- */

/* Each body is a reply in all three protocols at once. */
static const char *answer_with_state(const char *request) {
    if (strstr(request, "sealed") != NULL)
        return "{\"choices\": [{\"message\": {\"content\": \"kept\"}}],"
               " \"content\": [{\"type\": \"text\", \"text\": \"kept\"}],"
               " \"output\": [{\"type\": \"message\","
               "               \"content\": [{\"type\": \"output_text\", \"text\": \"kept;\"}]}]}";
    return "{\"choices\": [{\"message\": {\"reasoning_content\": \"sealed\", \"tool_calls\":"
           "                  [{\"id\": \"c\", \"function\": {\"name\": \"f\"}}]}}],"
           " \"content\": [{\"type\": \"thinking\", \"signature\": \"sealed\"},"
           "               {\"type\": \"tool_use\", \"id\": \"c\", \"name\": \"f\"}],"
           " \"output\": [{\"type\": \"reasoning\", \"encrypted_content\": \"sealed\"},"
           "              {\"type\": \"function_call\", \"call_id\": \"c\", \"name\": \"f\"}]}";
}

typedef struct {
    const loopback *server;
    const char *model;
} conversation_setup;

/* Takes the messages, and returns the reply with its details. */
static sn_value *ask_model(sn_runtime *runtime, const char *model, sn_value *messages) {
    sn_value *request = sn_build("{s:o, s:s, s:[s], s:{s:s}}", "messages", messages, "model", model,
                                 "stop", ";", "extra", "reasoning_effort", "low");
    sn_value *params = sn_build("{s:b}", "details", true);
    sn_ir *ir = sn_ir_of(sn_prim_find("lm_call"), request, params);
    sn_value *no_arguments = sn_build("()");
    sn_value *reply = sn_call(runtime, ir, no_arguments, NULL);
    sn_release(no_arguments);
    sn_release(ir);
    sn_release(params);
    sn_release(request);
    return reply;
}

static sn_value *ask_twice(sn_runtime *runtime, const char *model) {
    sn_value *question = sn_build("[{s:s, s:s}]", "role", "user", "content", "?");
    sn_value *first = ask_model(runtime, model, question);
    if (sn_failed(first))
        return first;

    sn_value *id = sn_field(sn_item(sn_field(first, "tool_calls"), 0), "id");
    sn_value *history = sn_build("[{s:s, s:[{s:v, s:{s:s, s:s}}]}, {s:s, s:v, s:s}]", //
                                 "role", "assistant", "tool_calls", "id", id,         //
                                 "function", "name", "f", "arguments", "{}",          //
                                 "role", "tool", "tool_call_id", id, "content", "done");
    sn_release(first);
    return ask_model(runtime, model, history);
}

static sn_value *converse(const void *data) {
    const conversation_setup *setup = data;
    sn_value *settings = sn_build("{s:s, s:s, s:i}", "base_url", setup->server->url, "api_key", "",
                                  "retries", (int64_t)0);
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_value *reply = ask_twice(runtime, setup->model);
    sn_release(runtime);
    sn_release(settings);
    if (!sn_failed(reply))
        assert_string_equal(sn_as_text(sn_field(reply, "text")), "kept");
    return reply;
}

static void conversations(void **state) {
    const char *models[] = {"deepseek/m", "openai/responses/m", "anthropic/m"};
    loopback *server = *state;
    server->answer = answer_with_state;
    for (size_t i = 0; i < COUNT_OF(models); i++)
        sweep(converse, &(conversation_setup){.server = server, .model = models[i]});
    server->answer = NULL;
}

/* ---- Streams ---- */

/* It is a stream in all three protocols at once, since each passes over the others' events. */
static const char *answer_in_pieces(const char *request) {
    (void)request;
    return "data: {\"type\": \"message_start\", \"message\": {\"usage\": {\"input_tokens\": "
           "1}}}\n\n"
           "data: {\"type\": \"content_block_start\", \"content_block\": {\"type\": \"text\"}}\n\n"
           "data: {\"type\": \"content_block_delta\","
           "       \"delta\": {\"type\": \"text_delta\", \"text\": \"one two\"},"
           "       \"choices\": [{\"delta\": {\"content\": \"one\"}}]}\n\n"
           "data: {\"type\": \"content_block_start\", \"index\": 1,"
           "       \"content_block\": {\"type\": \"tool_use\", \"name\": \"f\"}}\n\n"
           "data: {\"type\": \"content_block_delta\", \"index\": 1,"
           "       \"delta\": {\"type\": \"input_json_delta\", \"partial_json\": \"{}\"},"
           "       \"choices\": [{\"delta\": {\"content\": \" two\", \"tool_calls\":"
           "                      [{\"id\": \"c\", \"function\": {\"name\": \"f\"}}]}}]}\n\n"
           "data: {\"type\": \"response.output_item.added\", \"output_index\": 0}\n\n"
           "data: {\"type\": \"response.output_text.delta\", \"delta\": \"one\"}\n\n"
           "data: {\"type\": \"response.output_item.done\", \"output_index\": 0, \"item\": "
           "{\"type\":"
           " \"message\", \"content\": [{\"type\": \"output_text\", \"text\": \"one two\"}]}}\n\n"
           "data: {\"type\": \"message_delta\", \"delta\": {\"stop_reason\": \"end_turn\"},"
           "       \"choices\": [{\"finish_reason\": \"stop\"}]}\n\n"
           "data: {\"type\": \"message_stop\"}\n\n"
           "data: {\"type\": \"response.completed\", \"response\": {}}\n\n"
           "data: [DONE]\n\n";
}

static bool keep_text(sn_value *event, void *shown) {
    const char *piece = sn_as_text(sn_field(event, "text"));
    strncat(shown, piece, MAX_MESSAGE_BYTES - 1 - strlen(shown));
    return true;
}

static bool leave_at_once(sn_value *event, void *unused) {
    (void)event;
    (void)unused;
    return false;
}

static sn_value *stream_to(const conversation_setup *setup, sn_event_handler *handler, void *data) {
    sn_value *settings = sn_build("{s:s, s:s, s:i}", "base_url", setup->server->url, "api_key", "",
                                  "retries", (int64_t)0);
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_value *request = sn_build("{s:[{s:s, s:s}], s:s}", "messages", "role", "user", "content",
                                 "?", "model", setup->model);
    sn_value *params = sn_build("{s:b}", "details", true);
    sn_ir *ir = sn_ir_of(sn_prim_find("lm_call"), request, params);
    sn_value *no_arguments = sn_build("()");
    sn_value *reply = sn_stream(runtime, ir, no_arguments, NULL, handler, data);
    sn_release(no_arguments);
    sn_release(ir);
    sn_release(params);
    sn_release(request);
    sn_release(runtime);
    sn_release(settings);
    return reply;
}

static sn_value *stream(const void *setup) {
    char shown[MAX_MESSAGE_BYTES] = "";
    sn_value *reply = stream_to(setup, keep_text, shown);
    if (!sn_failed(reply))
        assert_string_equal(shown, "one two");
    return reply;
}

static void streams(void **state) {
    const char *models[] = {"openai/m", "openai/responses/m", "anthropic/m"};
    loopback *server = *state;
    server->answer = answer_in_pieces;
    for (size_t i = 0; i < COUNT_OF(models); i++) {
        conversation_setup setup = {.server = server, .model = models[i]};
        sweep(stream, &setup);
        expect(stream_to(&setup, leave_at_once, NULL), "cancelled");
    }
    server->answer = NULL;
}

/* ---- Studies and the report ---- */

static const char studied_program[] =
    "sennit 1 param guide = \"g\" program(%x: text) {"
    "  %a: text = lm_call {\"messages\": [{\"role\": \"system\", \"content\": $guide},"
    "                                     {\"role\": \"user\", \"content\": %x}],"
    "                      \"model\": \"openai/m\"} with enum=[\"a.\", \"b.\"]"
    "  return %a }";

static sn_value *answer_stage(void *unused, const sn_stage *stage) {
    (void)unused;
    sn_exec *exec = sn_session_exec(sn_job_session(stage->job));
    while (true) {
        sn_request *request = sn_job_next(stage->job);
        if (request == NULL)
            return sn_none();
        if (request->kind == SN_REQUEST_MODEL)
            answer_as_model(exec, request);
        else
            sn_exec_reply(exec, request, NULL);
    }
}

static const sn_study_hooks study_hooks = {.work = answer_stage, .flags = SN_RUN_OWN_MODELS};

/* Takes `value`, and returns settings with one more of this name. One row has a blank label. */
static sn_value *study_settings(const char *name, sn_value *value) {
    sn_value *rows = sn_build("[{s:s, s:s}, {s:s, s:s}, {s:s, s:s}]", "x", "a", "y", "b.", "x", "b",
                              "y", "b. c", "x", "c", "y", "");
    return sn_build("{s:o, s:s, s:{s:s}, s:o}", "rows", rows, "label", "y", "metric", "kind", "f1",
                    name, value);
}

/* Takes a study's result. Returns one field of it, and a drawing of the program, as text. A row or
 * a candidate may have failed for want of memory, which then shows in that text. */
static sn_value *describe_study(sn_ir *ir, sn_value *result, const char *field) {
    if (sn_failed(result))
        return result;
    sn_value *text = sn_build("(ov)", sn_ir_dot(ir), sn_field(result, field));
    replace(&text, sn_repr(text));
    sn_release(result);

    if (mentions_memory(sn_as_text(text)))
        replace(&text, lack_of_memory());
    return text;
}

static sn_value *evaluate(const void *unused) {
    (void)unused;
    sn_ir *ir = parse(studied_program);
    sn_value *settings = study_settings("against", sn_retain(ir));
    sn_value *result = sn_evaluate(NULL, ir, settings, &study_hooks);
    sn_value *description = describe_study(ir, result, "summary");
    sn_release(settings);
    sn_release(ir);
    return description;
}

/* Its labels are nested, and `metric` is the JSON of a built-in metric. */
static sn_value *evaluate_fields(const void *metric) {
    sn_ir *ir =
        parse("sennit 1 program(%x: text) { return {\"y\": {\"a\": %x, \"b\": [%x, %x]}} }");
    const char *first = "{\"a\": \"1,000\", \"b\": [\"z\", \"1000\"]}";
    const char *second = "{\"a\": \"z\", \"b\": [\"z\", \"Z\"]}";
    sn_value *rows =
        sn_build("[{s:s, s:s}, {s:s, s:s}]", "x", "1e3", "y", first, "x", "z", "y", second);
    sn_value *settings = sn_build("{s:o, s:s, s:o}", "rows", rows, "label", "y", "metric",
                                  sn_from_json(metric, strlen(metric)));
    sn_value *result = sn_evaluate(NULL, ir, settings, &study_hooks);
    sn_value *description = describe_study(ir, result, "summary");
    sn_release(settings);
    sn_release(ir);
    return description;
}

static sn_value *optimize(const void *unused) {
    (void)unused;
    enum { MAX_CALLS = 8 };
    sn_ir *ir = parse(studied_program);
    sn_value *settings = study_settings("max_calls", sn_int(MAX_CALLS));
    sn_value *result = sn_optimize(NULL, ir, settings, &study_hooks);
    sn_value *description = describe_study(ir, result, "candidates");
    sn_release(settings);
    sn_release(ir);
    return description;
}

static sn_value *evaluate_with_pool(const void *unused) {
    (void)unused;
    sn_value *params = sn_build("{s:[{s:s, s:s}, {s:s, s:s}]}", "call_1_examples_pool", "question",
                                "a", "answer", "a.", "question", "b c", "answer", "b.");
    sn_ir *plain = parse(studied_program);
    sn_ir *ir = sn_ir_with_params(plain, params);
    sn_value *settings = study_settings("against", sn_none());
    sn_value *result = sn_evaluate(NULL, ir, settings, &study_hooks);
    sn_value *description = describe_study(plain, result, "summary");
    sn_release(settings);
    sn_release(ir);
    sn_release(plain);
    sn_release(params);
    return description;
}

static sn_value *retrieve(const void *unused) {
    (void)unused;
    const int64_t max_calls = 8;
    sn_ir *ir = parse(studied_program);
    sn_value *rows = sn_build("[{s:s, s:s}, {s:s, s:s}, {s:s, s:s}]", "x", "a", "y", "b.", "x", "b",
                              "y", "b.", "x", "c", "y", "b.");
    sn_value *settings = sn_build("{s:o, s:s, s:i, s:[s]}", "rows", rows, "label", "y", "max_calls",
                                  max_calls, "moves", "retrieve");
    sn_value *result = sn_optimize(NULL, ir, settings, &study_hooks);
    sn_value *description = describe_study(ir, result, "candidates");
    sn_release(settings);
    sn_release(ir);
    return description;
}

static void studies(void **state) {
    (void)state;
    enum { OPTIMIZE_STRIDE = 17 }; /* It has too many allocations to try each. */
    sweep(evaluate, NULL);
    sweep(evaluate_fields, "{\"kind\": \"exact\", \"ordered\": false}");
    sweep(evaluate_fields, "{\"kind\": \"contains\"}");
    sweep_by(OPTIMIZE_STRIDE, optimize, NULL);
    sweep(evaluate_with_pool, NULL);
    sweep_by(OPTIMIZE_STRIDE, retrieve, NULL);
}

static sn_value *report(const void *unused) {
    (void)unused;
    return sn_report("journal", NULL, "A");
}

static void a_report(void **state) {
    job_setup setup = {.server = *state, .ir = parse(sample_program)};
    sn_release(run_job_twice(&setup));
    sn_release(setup.ir);
    sweep(report, NULL);
}

/* ---- A batch, which one runtime submits and the next collects ---- */

static _Atomic bool batch_is_known;

/* Is Anthropic's batch endpoint, for one batch of one request. */
static const char *answer_about_batch(const char *request) {
    static const char id_start[] = "\"custom_id\":\"";
    static char results[MAX_MESSAGE_BYTES / 2];
    const char *id = strstr(request, id_start);
    if (id != NULL) {
        id += strlen(id_start);
        snprintf(results, sizeof results,
                 "{\"custom_id\": \"%.*s\", \"result\": {\"type\": \"succeeded\", \"message\":"
                 " {\"content\": [{\"type\": \"text\", \"text\": \"okay.\"}]}}}",
                 (int)strcspn(id, "\""), id);
        return "{\"id\": \"b\"}";
    }
    if (strstr(request, "?limit=") != NULL)
        return "{\"data\": []}";
    if (strstr(request, "/results") != NULL)
        return results;
    return batch_is_known ? "{\"id\": \"b\", \"processing_status\": \"ended\"}" : "{}";
}

static sn_value *ask_in_batch(const loopback *server) {
    sn_value *settings =
        sn_build("{s:s, s:s, s:s, s:i, s:b}", "base_url", server->url, "api_key", "", "journal",
                 "journal", "retries", (int64_t)0, "batch_api", true);
    sn_runtime *runtime = sn_runtime_new(settings);
    sn_release(settings);
    if (sn_failed(runtime))
        return runtime;
    sn_value *messages = sn_build("[{s:s, s:s}]", "role", "user", "content", "Hello.");
    sn_value *reply = ask_model(runtime, "anthropic/m", messages);
    sn_release(runtime);
    return reply;
}

static sn_value *submit_and_collect(const void *server) {
    remove_files();
    batch_is_known = false;
    sn_value *failure = ask_in_batch(server);
    if (strstr(sn_failure_message(failure), "stays in the journal") == NULL)
        return failure;
    sn_release(failure);
    batch_is_known = true;
    return ask_in_batch(server);
}

static void a_batch(void **state) {
    enum { STRIDE = 23 }; /* Each batch waits a moment for more calls. */
    loopback *server = *state;
    server->answer = answer_about_batch;
    sweep_by(STRIDE, submit_and_collect, server);
    server->answer = NULL;
}

/* ---- Extracting, and keeping a history ---- */

static const char extracting_program[] =
    "sennit 1 program() {"
    "  %parts: list[text] = chunks(\"One. Three two four.\", 9, 4)"
    "  %sorted: list[text] = sort(%parts, %parts, true)"
    "  %shares: list[{\"label\": bool, \"probability\": float, \"at_most\": float}] ="
    "    label_probabilities(const [{\"token\": \"{\\\"a\\\":t\", \"logprob\": -0.5}, "
    "                               {\"token\": \"rue}\", \"logprob\": 0.0}],"
    "                        const [[{\"token\": \"{\\\"a\\\":f\", \"logprob\": -2.0}]])"
    "    with labels=[true, false], field=\"a\""
    "  %stored: text = write_history const ["
    "    {\"role\": \"user\", \"content\": [base64(\"image/png\", \"AAAA\")]},"
    "    {\"role\": \"assistant\", \"tool_calls\": [{\"id\": \"1\", \"reasoning_state\": \"s\"}]}]"
    "  %messages: list[any] = read_history %stored"
    "  %again: text = write_history %messages"
    "  return (%sorted, %shares, %again) }";

static sn_value *call_without_arguments(const void *text) {
    sn_ir *ir = parse(text);
    if (sn_failed(ir))
        return ir;
    sn_value *arguments = sn_build("()");
    sn_value *result = sn_call(NULL, ir, arguments, NULL);
    sn_release(arguments);
    sn_release(ir);
    return result;
}

static void extracting(void **state) {
    (void)state;
    sweep(call_without_arguments, extracting_program);
}

int main(void) {
    sn_set_allocator(failing_resize);
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(transforming), cmocka_unit_test(running),  cmocka_unit_test(a_job),
        cmocka_unit_test(studies),      cmocka_unit_test(a_report), cmocka_unit_test(conversations),
        cmocka_unit_test(streams),      cmocka_unit_test(a_batch),  cmocka_unit_test(extracting),
    };
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
