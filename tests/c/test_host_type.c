/* A C program extends sennit with a type of its own. examples/c has the other ways. */
#include "support.h"

/* ---- The type: a number of votes, whose feedback is joined by adding ---- */

static sn_value *add_votes(sn_value *feedback);

static const sn_host_class votes_class = {.name = "votes", .release = free, .join = add_votes};

static sn_value *votes(int count) {
    int *object = calloc(1, sizeof *object);
    require_pointer(object);
    *object = count;
    return sn_host(&votes_class, object);
}

static int count_of(const sn_value *value) {
    const int *object = sn_as_host(value, &votes_class);
    require_pointer(object);
    return *object;
}

static sn_value *add_votes(sn_value *feedback) {
    int total = 0;
    for (size_t i = 0; i < sn_length(feedback); i++)
        total += count_of(sn_item(feedback, i));
    return votes(total);
}

/* ---- The test ---- */

static sn_value *use_twice(sn_builder *builder, sn_value *argument) {
    (void)builder;
    return sn_build("(vv)", argument, argument);
}

static void a_type_with_its_own_join(void **state) {
    (void)state;
    sn_ir *ir = trace(use_twice, votes(0));
    sn_ir *pullback = sn_pullback(ir, NULL);

    sn_value *result = call(pullback, sn_build("((o)(oo))", votes(1), votes(2), votes(3)));
    sn_value *feedback_on_arguments = sn_item(result, 1);
    assert_int_equal(count_of(sn_item(feedback_on_arguments, 0)), 2 + 3);
    expect(call(ir, sn_build("(s)", "a")), "argument x: expected host \"votes\"");

    sn_release(result);
    sn_release(pullback);
    sn_release(ir);
}

/* The object is the cause to fail with. */
static sn_type *refuse_a_type(void *cause) {
    return sn_fail_with(SN_FAULT_VALUE, ": it has no type", cause);
}

static void naming_a_wrong_argument_keeps_the_cause(void **state) {
    (void)state;
    static const sn_host_class typeless_class = {.name = "typeless", .type = refuse_a_type};
    sn_ir *ir = trace(use_twice, votes(0));
    sn_value *cause = votes(1);

    sn_value *result = call(ir, sn_build("(o)", sn_host(&typeless_class, cause)));
    assert_string_equal(sn_failure_message(result), "argument x: it has no type");
    assert_ptr_equal(sn_failure_cause(result), cause);

    sn_release(result);
    sn_release(cause);
    sn_release(ir);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_type_with_its_own_join),
                                       cmocka_unit_test(naming_a_wrong_argument_keeps_the_cause)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
