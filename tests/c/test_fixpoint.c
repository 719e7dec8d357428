/* A fixpoint, traced, run and differentiated from C. */
#include "support.h"

enum { MAX_ITERS = 100, ADJ_ITERS = 2 };

/* Returns the body of a loop that solves x = x / 2 + offset. It closes over the offset. */
static sn_ir *trace_body(sn_value *offset) {
    sn_builder *builder = sn_builder_new();
    require_pointer(builder);
    sn_value *before = sn_builder_input(builder, "x", sn_type_new(SN_TYPE_FLOAT, NULL), NULL);
    sn_value *half = apply(builder, "div", sn_build("(vf)", before, 2.0), NULL);
    sn_value *after = apply(builder, "add", sn_build("(ov)", half, offset), NULL);
    sn_value *settled = apply(builder, "match", sn_build("(ov)", before, after), NULL);

    sn_value *outputs = sn_build("(oo)", after, settled);
    sn_ir *body = sn_builder_finish(builder, outputs);
    sn_release(outputs);
    return body;
}

static sn_value *solve(sn_builder *builder, sn_value *offset) {
    sn_value *params = sn_build("{s:o, s:i, s:i}", "body", trace_body(offset), "max_iters",
                                (int64_t)MAX_ITERS, "adj_iters", (int64_t)ADJ_ITERS);
    sn_value *results = apply(builder, "fixpoint", sn_build("(f)", 0.0), params);
    if (sn_failed(results))
        return results;
    sn_value *state = sn_retain(sn_item(results, 0));
    sn_release(results);
    return state;
}

static void it_settles_and_has_a_term_of_the_derivative_for_each_pass(void **state) {
    (void)state;
    sn_ir *ir = trace(solve, sn_float(0));
    expect(call(ir, sn_build("(f)", 1.0)), "2.0");

    sn_ir *pullback = sn_pullback(ir, NULL);
    expect(call(pullback, sn_build("((f)f)", 1.0, 1.0)), "(2.0, (1.75,))");
    sn_ir *pushforward = sn_pushforward(ir);
    expect(call(pushforward, sn_build("((f)(f))", 1.0, 1.0)), "(2.0, 1.75)");

    sn_release(pushforward);
    sn_release(pullback);
    sn_release(ir);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_settles_and_has_a_term_of_the_derivative_for_each_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
