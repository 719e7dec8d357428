/* Each allocation fails in turn, while programs are transformed and run. */
#include "sweep.h"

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

static void release_boxed(void *boxed) { sn_release(boxed); }

static const sn_host_class box_class = {.name = "box", .release = release_boxed};

static sn_value *open_box(void *unused, sn_builder *builder, sn_value *args, sn_value *params) {
    (void)unused;
    (void)builder;
    (void)params;
    return sn_retain(sn_as_host(sn_item(args, 0), &box_class));
}

static const sn_host_class opener_class = {.name = "opener", .call = open_box};

/* Keeps the equation, and hands the context on in a box. */
static sn_value *keep_context(const sn_interpreter *self, sn_builder *builder, sn_value *context,
                              const sn_eqn *eqn, sn_value *operands) {
    enum { CONTEXT, RESULTS };
    sn_value *kept = sn_interpret_equation(self, builder, context, eqn, operands, NULL);
    if (sn_failed(kept) || sn_kind_of(sn_item(kept, CONTEXT)) == SN_HOST)
        return kept;

    sn_value *box = sn_host(&box_class, sn_retain(sn_item(kept, CONTEXT)));
    sn_value *handled = sn_build("(ov)", box, sn_item(kept, RESULTS));
    sn_release(kept);
    return handled;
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
    sn_interpreter interpreter = {.handle = keep_context, .unbox = sn_host(&opener_class, NULL)};
    sn_ir *ir = parse(text);
    replace(&ir, sn_weighted(ir));
    replace(&ir, sn_reinterpret(ir, &interpreter, sn_bool(true)));
    sn_release(interpreter.unbox);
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
        cmocka_unit_test(transforming),
        cmocka_unit_test(running),
        cmocka_unit_test(extracting),
    };
    return cmocka_run_group_tests(tests, loopback_start, loopback_stop);
}
