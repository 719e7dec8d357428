/* A C program extends sennit with a type of its own. examples/c has the other ways. */
#include "support.h"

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

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_type_with_its_own_join)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
