/* Values, their text, JSON, types and trees, through the public header. */
#include <math.h>
#include <sennit.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define TYPE(tag) sn_type_new(SN_TYPE_##tag, NULL)

/* Each of these takes its value. */

static void assert_text(sn_value *text, const char *expected) {
    assert_string_equal(sn_failed(text) ? sn_failure_message(text) : sn_as_text(text), expected);
    assert_false(sn_failed(text));
    sn_release(text);
}

static void assert_repr(sn_value *value, const char *expected) {
    assert_text(sn_repr(value), expected);
    sn_release(value);
}

static void assert_json(sn_value *value, const char *expected) {
    assert_text(sn_to_json(value), expected);
    sn_release(value);
}

static void assert_fails(sn_value *value, sn_fault fault, const char *part) {
    assert_true(sn_failed(value));
    if (!strstr(sn_failure_message(value), part))
        fail_msg("\"%s\" lacks \"%s\"", sn_failure_message(value), part);
    assert_int_equal(sn_failure_fault(value), fault);
    sn_release(value);
}

static sn_type *type_from(sn_type_tag tag, sn_value *detail) {
    sn_type *type = sn_type_new(tag, detail);
    sn_release(detail);
    return type;
}

static sn_value *from_json(const char *json) { return sn_from_json(json, strlen(json)); }

static sn_value *matrix(void) {
    sn_type *type = type_from(SN_TYPE_ARRAY, sn_build("(vii)", TYPE(INT), (int64_t)2, (int64_t)2));
    return sn_array(type, (sn_cell[]){{1}, {2}, {3}, {4}});
}

static void text_is_utf8_and_may_hold_nul(void **state) {
    (void)state;
    assert_repr(sn_text("a\0é😀", 8), "\"a\\u0000é😀\"");
    const char *broken[] = {"a\xff", "a\xc0\x80", "a\xed\xa0\x80", "a\xf4\x90\x80\x80",
                            "a\xe2\x82"};
    for (size_t i = 0; i < sizeof broken / sizeof *broken; i++)
        assert_fails(sn_string(broken[i]), SN_FAULT_VALUE, "at byte 1");
}

static void repr_shows_what_cannot_be_seen(void **state) {
    (void)state;
    assert_repr(sn_string("\"\\\n\r\t\x7f\xe2\x80\x8b"), "\"\\\"\\\\\\n\\r\\t\\u007f\\u200b\"");
}

static void repr_writes_each_kind(void **state) {
    (void)state;
    assert_repr(sn_build("[n b i (s) () {i:f}]", true, INT64_MIN, "x", (int64_t)1, 2.0),
                "[none, true, -9223372036854775808, (\"x\",), (), {1: 2.0}]");
    assert_repr(sn_bytes("\xff\0ab", 4, "image/png"), "base64(\"image/png\", \"/wBhYg==\")");
    assert_repr(matrix(), "array(int[2,2], 1, 2, 3, 4)");
    assert_repr(sn_zero(TYPE(TEXT)), "zero(text)");
    assert_repr(sn_host(&(sn_host_class){.name = "socket"}, NULL), "<socket>");
}

static void floats_are_written_as_python_writes_them(void **state) {
    (void)state;
    const char *texts[] = {"0.1",    "-0.0",
                           "1e+16",  "1000000000000000.0",
                           "0.0001", "1e-05",
                           "5e-324", "0.30000000000000004",
                           "1e+23",  "123.456",
                           "-inf",   "1.7976931348623157e+308",
                           "nan",    "2.2250738585072014e-308"};
    for (size_t i = 0; i < sizeof texts / sizeof *texts; i++)
        assert_repr(sn_float(strtod(texts[i], NULL)), texts[i]);
}

static void floats_read_back_exactly(void **state) {
    (void)state;
    sn_cell cell = {1};
    for (int i = 0; i < 20000; i++) {
        cell.integer =
            (int64_t)((uint64_t)cell.integer * 6364136223846793005U + 1442695040888963407U);
        sn_value *number = sn_float(cell.real), *text = sn_repr(number);
        assert_true(isnan(cell.real) || strtod(sn_as_text(text), NULL) == cell.real);
        sn_release(number);
        sn_release(text);
    }
}

static void equality_is_exact(void **state) {
    (void)state;
    const char *pattern = "[i f b s [] () {} n o]";
    sn_value *a = sn_build(pattern, (int64_t)1, 1.0, true, "1", sn_bytes("1", 1, NULL));
    sn_value *b = sn_build(pattern, (int64_t)1, 1.0, true, "1", sn_bytes("1", 1, NULL));
    for (size_t i = 0; i < sn_length(a); i++)
        for (size_t j = 0; j < sn_length(b); j++)
            assert_int_equal(sn_equal(sn_item(a, i), sn_item(b, j)), i == j);
    sn_release(a);
    sn_release(b);
}

static void a_failure_passes_through_calls(void **state) {
    (void)state;
    sn_value *tree = sn_build("{s:[o]}", "k", sn_fail(SN_FAULT_KEY, "no %d", 7));
    assert_fails(sn_to_json(tree), SN_FAULT_KEY, "no 7");
    assert_fails(sn_flatten(tree), SN_FAULT_KEY, "no 7");
    assert_fails(sn_repr(tree), SN_FAULT_KEY, "no 7");
    sn_release(tree);
}

static void nesting_is_limited(void **state) {
    (void)state;
    sn_value *value = sn_none();
    for (int i = 0; i < SN_MAX_DEPTH; i++)
        value = sn_build("[o]", value);
    assert_false(sn_failed(value));
    assert_fails(sn_build("[o]", value), SN_FAULT_VALUE, "at most 200 deep");
    static char brackets[100000];
    memset(brackets, '[', sizeof brackets);
    assert_fails(sn_from_json(brackets, sizeof brackets), SN_FAULT_VALUE, "more than 200 deep");
    memset(brackets + 201, ']', 201);
    assert_fails(sn_from_json(brackets, 402), SN_FAULT_VALUE, "more than 200 deep");
    value = sn_from_json(brackets + 1, 400);
    assert_int_equal(sn_kind_of(value), SN_LIST);
    sn_release(value);
}

static void json_keeps_order_and_kinds(void **state) {
    (void)state;
    const char *json = "{\"z\":[1,1.0,true,null],\"a\":\"é\\u0000\\n\\\"\",\"\":{}}";
    assert_json(from_json(json), json);
    assert_repr(from_json("\xef\xbb\xbf 7 "), "7");
}

static void json_writes_what_it_has_no_word_for(void **state) {
    (void)state;
    assert_json(matrix(), "[[1,2],[3,4]]");
    assert_json(sn_build("{i:(f), n:o}", (int64_t)1, NAN, sn_bytes("hi", 2, "text/plain")),
                "{\"1\":[null],\"null\":\"data:text/plain;base64,aGk=\"}");
    sn_value *host = sn_build("[o]", sn_host(&(sn_host_class){.name = "socket"}, NULL));
    assert_fails(sn_to_json(host), SN_FAULT_TYPE, "<socket> cannot be written as JSON");
    sn_release(host);
}

static void json_loses_no_digit_and_mends_half_a_pair(void **state) {
    (void)state;
    assert_repr(from_json("[12345678901234567890123, 5, \"\\ud83d!\", \"\\ud83d\\ude00\"]"),
                "[\"12345678901234567890123\", 5, \"\xef\xbf\xbd!\", \"😀\"]");
}

static void bad_json_is_located(void **state) {
    (void)state;
    assert_fails(from_json("{\"a\": 1,\n  oops}"), SN_FAULT_VALUE, "line 2");
    assert_fails(from_json("[1] 2"), SN_FAULT_VALUE, "line 1, column 5");
    assert_fails(from_json("\"\xff\""), SN_FAULT_VALUE, "invalid JSON");
    assert_fails(from_json("{12345678901234567890123: 1}"), SN_FAULT_VALUE, "invalid JSON");
    assert_fails(sn_from_json(NULL, 0), SN_FAULT_VALUE, "invalid JSON");
}

static void equal_types_are_one_pointer(void **state) {
    (void)state;
    sn_value *a = from_json("{\"k\": [1, \"x\"]}"), *b = from_json("{\"k\": [2, \"y\"]}");
    assert_ptr_equal(sn_type_of(a), sn_type_of(b));
    assert_repr(sn_type_new(SN_TYPE_LIST, sn_type_of(a)), "list[{\"k\": [int, text]}]");
    assert_repr(sn_type_new(SN_TYPE_FEEDBACK, sn_type_new(SN_TYPE_OPTIONAL, TYPE(INT))),
                "~optional[int]");
    assert_fails(sn_type_new(SN_TYPE_LIST, a), SN_FAULT_TYPE, "does not describe a type");
    assert_fails(type_from(SN_TYPE_ARRAY, sn_build("(vi)", TYPE(TEXT), (int64_t)2)), SN_FAULT_TYPE,
                 "does not describe a type");
    sn_release(a);
    sn_release(b);
}

static void zeros_materialize(void **state) {
    (void)state;
    sn_value *tree = sn_build("(vvvs)", sn_zero(TYPE(TEXT)), sn_zero(TYPE(FLOAT)),
                              sn_zero(sn_type_new(SN_TYPE_LIST, TYPE(INT))), "kept");
    assert_repr(sn_materialize(tree), "(\"\", 0.0, [], \"kept\")");
    sn_release(tree);
}

static void records_flatten_sorted_and_come_back_as_written(void **state) {
    (void)state;
    sn_value *tree = from_json("{\"z\": [1, null], \"a\": 2}"), *flat = sn_flatten(tree);
    sn_value *shape = sn_item(flat, 0), *other = from_json("{\"a\": [7], \"z\": [8, null]}");
    assert_repr(sn_retain(sn_item(flat, 1)), "[2, 1]");
    assert_repr(sn_unflatten(shape, sn_item(flat, 1)), "{\"z\": [1, none], \"a\": 2}");
    assert_repr(sn_flatten_as(shape, other), "[[7], 8]");
    assert_fails(sn_unflatten(shape, sn_field(other, "a")), SN_FAULT_VALUE, "2 leaves, not 1");
    sn_release(other);
    other = from_json("{\"a\": 1, \"z\": [1]}");
    assert_fails(sn_flatten_as(shape, other), SN_FAULT_VALUE, "tree[\"z\"]: expected");
    sn_release(sn_build("(ooo)", tree, flat, other));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_is_utf8_and_may_hold_nul),
        cmocka_unit_test(repr_shows_what_cannot_be_seen),
        cmocka_unit_test(repr_writes_each_kind),
        cmocka_unit_test(floats_are_written_as_python_writes_them),
        cmocka_unit_test(floats_read_back_exactly),
        cmocka_unit_test(equality_is_exact),
        cmocka_unit_test(a_failure_passes_through_calls),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(json_keeps_order_and_kinds),
        cmocka_unit_test(json_writes_what_it_has_no_word_for),
        cmocka_unit_test(json_loses_no_digit_and_mends_half_a_pair),
        cmocka_unit_test(bad_json_is_located),
        cmocka_unit_test(equal_types_are_one_pointer),
        cmocka_unit_test(zeros_materialize),
        cmocka_unit_test(records_flatten_sorted_and_come_back_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
