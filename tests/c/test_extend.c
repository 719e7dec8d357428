/* A C program extends sennit through sennit.h: a primitive, a custom rule, a type, a context. */
#include "support.h"

typedef struct {
    sn_value *(*run)(sn_builder *b, sn_value *args);
} rule;

static sn_value *call_rule(void *object, sn_builder *b, sn_value *args, sn_value *params) {
    (void)params;
    return ((const rule *)object)->run(b, args);
}

static const sn_host_class rule_class = {"rule", .call = call_rule};

static void set_rule(sn_prim *prim, sn_rule role, const rule *r) {
    sn_value *function = sn_host(&rule_class, (void *)r);
    expect(after(function, sn_prim_set_rule(prim, role, function)), "none");
}

/* These take their values. */
static sn_value *bound(sn_builder *b, const char *name, sn_value *tree, sn_value *params) {
    return after(tree, after(params, sn_bind(b, sn_prim_find(name), tree, params)));
}

static sn_value *called(sn_ir *ir, sn_value *args) {
    return after(ir, after(args, sn_call(NULL, ir, args, NULL)));
}

static sn_ir *traced(sn_value *(*function)(sn_builder *b, sn_value *x), sn_value *example) {
    sn_builder *b = sn_builder_new();
    sn_value *x = after(example, sn_builder_input(b, "x", example, NULL)),
             *result = after(x, function(b, x));
    return after(result, sn_builder_finish(b, result));
}

/* ---- A primitive ---- */

static sn_value *look_up(sn_builder *b, sn_value *x) {
    return sn_bind(b, sn_prim_find("look_up"), x, NULL);
}
static sn_value *impl(sn_builder *b, sn_value *x) {
    return bound(b, "concat", sn_build("(sv)", "found ", x), NULL);
}
static sn_value *forward(sn_builder *b, sn_value *x) { return sn_build("(ov)", look_up(b, x), x); }
static sn_value *backward(sn_builder *b, sn_value *pair) {
    return sn_bind(b, sn_prim_find("concat"), pair, NULL);
}

static sn_value *same_type(sn_builder *b, sn_value *type) {
    (void)b;
    return sn_retain(type);
}

static sn_value *all_rows(sn_builder *b, sn_value *triple) {
    return sn_build("(ob)", bound(b, "join_texts", sn_build("(vs)", sn_item(triple, 2), "+"), NULL),
                    false);
}

static void a_primitive_with_its_rules(void **state) {
    (void)state;
    static const rule rules[] = {{impl}, {same_type}, {all_rows}, {NULL}, {forward}, {backward}};
    sn_prim *prim = sn_prim_new("look_up");
    for (sn_rule role = 0; role < SN_RULE_COUNT; role++)
        if (rules[role].run)
            set_rule(prim, role, &rules[role]);
    sn_ir *ir = traced(look_up, sn_string("")), *pulled = sn_pullback(ir, NULL);
    expect(called(sn_retain(ir), sn_build("(s)", "a")), "\"found a\"");
    expect(called(sn_batch(ir, NULL), sn_build("([ss])", "a", "b")), "[\"a+b\", \"a+b\"]");
    expect(called(sn_retain(pulled), sn_build("((s)s)", "a", "?")), "(\"found a\", (\"a?\",))");
    expect(called(sn_pullback(pulled, NULL), sn_build("(((s)s)(n(s)))", "a", "?", "!")),
           "((\"found a\", (\"a?\",)), ((\"!\",), \"!\"))");
    expect(sn_pushforward(ir), "look_up has no push rule");
    sn_release(after(ir, pulled));
}

/* ---- A custom rule ---- */

static sn_value *bracket(sn_builder *b, sn_value *x) {
    return bound(b, "bracket", sn_build("(v)", x),
                 sn_build("{s:o}", "body", traced(impl, sn_string(""))));
}

static sn_value *quote_output(sn_builder *b, sn_value *pair) {
    return sn_build(
        "(o)",
        bound(b, "concat", sn_build("(vv)", sn_item(pair, 1), sn_item(sn_item(pair, 0), 1)), NULL));
}

static void a_custom_function_uses_its_body_where_it_has_no_rule(void **state) {
    (void)state;
    static const rule hook = {quote_output};
    sn_prim *prim = sn_prim_new("bracket");
    sn_prim_set_flag(prim, SN_PRIM_CUSTOM);
    set_rule(prim, SN_RULE_PULL_BWD, &hook);
    sn_ir *ir = traced(bracket, sn_string(""));
    expect(called(sn_pullback(ir, NULL), sn_build("((s)s)", "a", "on: ")),
           "(\"found a\", (\"on: found a\",))");
    expect(called(sn_pushforward(ir), sn_build("((s)(s))", "a", "d")), "(\"found a\", \"d\")");
    sn_release(ir);
}

/* ---- A type ---- */

static sn_value *votes(int count);
static sn_value *add_votes(sn_value *feedback);
static const sn_host_class votes_class = {"votes", free, .join = add_votes};

static sn_value *votes(int count) {
    int *object = malloc(sizeof *object);
    assert_non_null(object);
    *object = count;
    return sn_host(&votes_class, object);
}

static sn_value *add_votes(sn_value *feedback) {
    int total = 0;
    for (size_t i = 0; i < sn_length(feedback); i++)
        total += *(int *)sn_as_host(sn_item(feedback, i), &votes_class);
    return votes(total);
}

static sn_value *twice(sn_builder *b, sn_value *x) {
    (void)b;
    return sn_build("(vv)", x, x);
}

static void a_type_with_its_own_join(void **state) {
    (void)state;
    sn_ir *ir = traced(twice, votes(0));
    sn_value *out =
        called(sn_pullback(ir, NULL), sn_build("((o)(oo))", votes(1), votes(2), votes(3)));
    assert_int_equal(*(int *)sn_as_host(sn_item(sn_item(out, 1), 0), &votes_class), 5);
    expect(called(after(out, ir), sn_build("(s)", "a")), "argument x: expected host \"votes\"");
}

/* ---- A context ---- */

static sn_value *count_concats(const sn_interpreter *self, sn_builder *b, sn_value *count,
                               const sn_eqn *eqn, sn_value *in) {
    count = sn_eqn_prim(eqn) == sn_prim_find("concat")
                ? bound(b, "add", sn_build("(vi)", count, (int64_t)1), NULL)
                : sn_retain(count);
    return after(count, sn_interpret_equation(self, b, count, eqn, in, NULL));
}

static void a_context_goes_through_a_loop(void **state) {
    (void)state;
    sn_ir *ir = parsed("sennit 1 program(%x: text) {"
                       "  (%y: text,) = scan(%x) with carries=1, length=3, body=program(%s: text) {"
                       "    %t: text = concat(%s, \"!\") return (%t,) }"
                       "  return %y }");
    ir = after(
        ir, sn_reinterpret(ir, &(sn_interpreter){count_concats}, sn_type_new(SN_TYPE_INT, NULL)));
    expect(called(ir, sn_build("(is)", (int64_t)10, "a")), "(\"a!!!\", 13)");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_primitive_with_its_rules),
        cmocka_unit_test(a_custom_function_uses_its_body_where_it_has_no_rule),
        cmocka_unit_test(a_type_with_its_own_join),
        cmocka_unit_test(a_context_goes_through_a_loop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
