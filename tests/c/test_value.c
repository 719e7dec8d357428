/* Values, their text, JSON, types and trees, through the public header. */
#include "support.h"
#include <math.h>

#define TYPE(tag) sn_type_new(SN_TYPE_##tag, NULL)

/* ---- Assertions. Each takes its value. ---- */

static void assert_text(sn_value *text, const char *expected) {
    if (sn_failed(text))
        fail_msg("expected %s, but: %s", expected, sn_failure_message(text));
    assert_string_equal(sn_as_text(text), expected);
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

/* `part` must be in the failure's message. */
static void assert_fails(sn_value *value, sn_fault fault, const char *part) {
    assert_true(sn_failed(value));
    if (strstr(sn_failure_message(value), part) == NULL)
        fail_msg("\"%s\" lacks \"%s\"", sn_failure_message(value), part);
    assert_int_equal(sn_failure_fault(value), fault);
    sn_release(value);
}

/* ---- Values to test with ---- */

/* Takes `detail`. */
static sn_type *type_from(sn_type_tag tag, sn_value *detail) {
    sn_type *type = sn_type_new(tag, detail);
    sn_release(detail);
    return type;
}

static sn_value *from_json(const char *json) { return sn_from_json(json, strlen(json)); }

static sn_value *matrix(void) {
    sn_type *type = type_from(SN_TYPE_ARRAY, sn_build("(vii)", TYPE(INT), (int64_t)2, (int64_t)2));
    sn_cell cells[] = {{.integer = 1}, {.integer = 2}, {.integer = 3}, {.integer = 4}};
    return sn_array(type, cells);
}

static sn_value *host_value(void) {
    static const sn_host_class socket_class = {.name = "socket"};
    return sn_host(&socket_class, NULL);
}

/* Returns a list of values of different kinds, several of which might be taken for each other. */
static sn_value *look_alikes(void) {
    sn_value *bytes = sn_bytes("1", 1, NULL);
    return sn_build("[i f b s [] () {} n o]", (int64_t)1, 1.0, true, "1", bytes);
}

/* ---- Text and reprs ---- */

static void text_is_utf8_and_may_hold_nul(void **state) {
    (void)state;
    assert_repr(sn_text("a\0é😀", 8), "\"a\\u0000é😀\"");

    const char *broken[] = {
        "a\xff",             /* No character starts so. */
        "a\xc0\x80",         /* A longer form than is needed. */
        "a\xed\xa0\x80",     /* A surrogate. */
        "a\xf4\x90\x80\x80", /* Beyond the last character. */
        "a\xe2\x82",         /* Cut short. */
    };
    for (size_t i = 0; i < COUNT_OF(broken); i++)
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
    assert_repr(host_value(), "<socket>");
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
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_repr(sn_float(strtod(texts[i], NULL)), texts[i]);
}

static void floats_read_back_exactly(void **state) {
    (void)state;
    enum { FLOATS_TRIED = 20000 };
    uint64_t bits = 1;
    for (int i = 0; i < FLOATS_TRIED; i++) {
        bits = next_random_state(bits);
        sn_cell cell = {.integer = (int64_t)bits};
        sn_value *number = sn_float(cell.real);
        sn_value *text = sn_repr(number);
        assert_true(isnan(cell.real) || strtod(sn_as_text(text), NULL) == cell.real);
        sn_release(number);
        sn_release(text);
    }
}

/* ---- Equality, failures and limits ---- */

static void equality_is_exact(void **state) {
    (void)state;
    sn_value *first = look_alikes();
    sn_value *second = look_alikes();
    for (size_t i = 0; i < sn_length(first); i++) {
        for (size_t j = 0; j < sn_length(second); j++)
            assert_int_equal(sn_equal(sn_item(first, i), sn_item(second, j)), i == j);
    }
    sn_release(first);
    sn_release(second);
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
}

/* ---- JSON ---- */

/* Reads `opened` opening brackets and then `closed` closing ones. */
static sn_value *from_brackets(size_t opened, size_t closed) {
    char *json = calloc(opened + closed, 1);
    require_pointer(json);
    memset(json, '[', opened);
    memset(json + opened, ']', closed);
    sn_value *value = sn_from_json(json, opened + closed);
    free(json);
    return value;
}

static void nesting_in_json_is_limited(void **state) {
    (void)state;
    enum { TOO_DEEP = SN_MAX_DEPTH + 1, FAR_TOO_DEEP = 100000 };
    assert_fails(from_brackets(FAR_TOO_DEEP, 0), SN_FAULT_VALUE, "more than 200 deep");
    assert_fails(from_brackets(TOO_DEEP, TOO_DEEP), SN_FAULT_VALUE, "more than 200 deep");

    sn_value *deepest = from_brackets(SN_MAX_DEPTH, SN_MAX_DEPTH);
    assert_int_equal(sn_kind_of(deepest), SN_LIST);
    sn_release(deepest);
}

static void json_keeps_order_and_kinds(void **state) {
    (void)state;
    const char *json = "{\"z\":[1,1.0,true,null],\"a\":\"é\\u0000\\n\\\"\",\"\":{}}";
    assert_json(from_json(json), json);
    assert_repr(from_json("\xef\xbb\xbf 7 "), "7");
}

/* Long texts are searched for escapes in blocks, so each character is tried at each place. */
static void escapes_are_found_at_every_place(void **state) {
    (void)state;
    static const struct {
        const char *character;
        const char *in_json;
        const char *in_repr;
    } cases[] = {{"\"", "\\\"", "\\\""},
                 {"\\", "\\\\", "\\\\"},
                 {"\n", "\\n", "\\n"},
                 {"\x1f", "\\u001f", "\\u001f"},
                 {"\x7f", "\x7f", "\\u007f"},
                 {"\xe2\x80\xa8", "\xe2\x80\xa8", "\\u2028"},
                 {"é", "é", "é"}};
    const char *plain = "~ !#[]0123456789 abcdefghijklmnopqrstuvwxyz ABCDEFG";

    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (int place = 0; place <= (int)strlen(plain); place++) {
            const char *rest = plain + place;
            char text[80];
            char expected[80];
            snprintf(text, sizeof text, "%.*s%s%s", place, plain, cases[i].character, rest);
            snprintf(expected, sizeof expected, "\"%.*s%s%s\"", place, plain, cases[i].in_json,
                     rest);
            assert_json(sn_string(text), expected);
            snprintf(expected, sizeof expected, "\"%.*s%s%s\"", place, plain, cases[i].in_repr,
                     rest);
            assert_repr(sn_string(text), expected);
        }
    }
}

/* Short keys are shared, until there are too many. Each is read twice, to be made and then found.
 */
static void each_of_many_keys_stays_itself(void **state) {
    (void)state;
    enum { KEY_COUNT = 3000, LONGEST_KEY = 40 };
    assert_fails(sn_build("{s:n}", "\xff"), SN_FAULT_VALUE, "not valid UTF-8");
    for (int i = 0; i < 2 * KEY_COUNT; i++) {
        int number = i % KEY_COUNT;
        char json[80];
        snprintf(json, sizeof json, "{\"%0*d\":%d}", number % LONGEST_KEY, number, i);
        assert_json(from_json(json), json);
    }
}

static void json_writes_what_it_has_no_word_for(void **state) {
    (void)state;
    assert_json(matrix(), "[[1,2],[3,4]]");
    assert_json(sn_build("{i:(f), n:o}", (int64_t)1, NAN, sn_bytes("hi", 2, "text/plain")),
                "{\"1\":[null],\"null\":\"data:text/plain;base64,aGk=\"}");
    sn_value *host = sn_build("[o]", host_value());
    assert_fails(sn_to_json(host), SN_FAULT_TYPE, "<socket> cannot be written as JSON");
    sn_release(host);
}

static void json_loses_no_digit_and_mends_half_a_pair(void **state) {
    (void)state;
    assert_repr(from_json("[-12345678901234567890123, 1000000000000000001]"),
                "[\"-12345678901234567890123\", 1000000000000000001]");
    assert_repr(from_json("[12345678901234567890123, 5, \"\\ud83d!\", \"\\ud83d\\ude00\"]"),
                "[\"12345678901234567890123\", 5, \"\xef\xbf\xbd!\", \"😀\"]");
}

static void bad_json_is_located(void **state) {
    (void)state;
    assert_fails(from_json("{\"a\": 1,\n  oops}"), SN_FAULT_VALUE, "line 2");
    assert_fails(from_json("[123456789012345678901234, NaN]"), SN_FAULT_VALUE, "column 30");
    assert_fails(from_json("[1] 2"), SN_FAULT_VALUE, "line 1, column 5");
    assert_fails(from_json("\"\xff\""), SN_FAULT_VALUE, "invalid JSON");
    assert_fails(from_json("{12345678901234567890123: 1}"), SN_FAULT_VALUE, "invalid JSON");
    assert_fails(sn_from_json(NULL, 0), SN_FAULT_VALUE, "invalid JSON");
}

/* ---- Types and trees ---- */

static void equal_types_are_one_pointer(void **state) {
    (void)state;
    sn_value *first = from_json("{\"k\": [1, \"x\"]}");
    sn_value *second = from_json("{\"k\": [2, \"y\"]}");
    assert_ptr_equal(sn_type_of(first), sn_type_of(second));

    assert_repr(sn_type_new(SN_TYPE_LIST, sn_type_of(first)), "list[{\"k\": [int, text]}]");
    sn_type *optional_int = sn_type_new(SN_TYPE_OPTIONAL, TYPE(INT));
    assert_repr(sn_type_new(SN_TYPE_FEEDBACK, optional_int), "~optional[int]");

    assert_fails(sn_type_new(SN_TYPE_LIST, first), SN_FAULT_TYPE, "does not describe a type");
    sn_type *array_of_text = type_from(SN_TYPE_ARRAY, sn_build("(vi)", TYPE(TEXT), (int64_t)2));
    assert_fails(array_of_text, SN_FAULT_TYPE, "does not describe a type");
    sn_release(first);
    sn_release(second);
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
    sn_value *tree = from_json("{\"z\": [1, null], \"a\": 2}");
    sn_value *flat = sn_flatten(tree);
    sn_value *shape = sn_item(flat, 0);
    sn_value *leaves = sn_item(flat, 1);
    assert_repr(sn_retain(leaves), "[2, 1]");
    assert_repr(sn_unflatten(shape, leaves), "{\"z\": [1, none], \"a\": 2}");

    sn_value *alike = from_json("{\"a\": [7], \"z\": [8, null]}");
    assert_repr(sn_flatten_as(shape, alike), "[[7], 8]");
    assert_fails(sn_unflatten(shape, sn_field(alike, "a")), SN_FAULT_VALUE, "2 leaves, not 1");

    sn_value *unlike = from_json("{\"a\": 1, \"z\": [1]}");
    assert_fails(sn_flatten_as(shape, unlike), SN_FAULT_VALUE, "tree[\"z\"]: expected");

    sn_release(unlike);
    sn_release(alike);
    sn_release(flat);
    sn_release(tree);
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
        cmocka_unit_test(nesting_in_json_is_limited),
        cmocka_unit_test(json_keeps_order_and_kinds),
        cmocka_unit_test(escapes_are_found_at_every_place),
        cmocka_unit_test(each_of_many_keys_stays_itself),
        cmocka_unit_test(json_writes_what_it_has_no_word_for),
        cmocka_unit_test(json_loses_no_digit_and_mends_half_a_pair),
        cmocka_unit_test(bad_json_is_located),
        cmocka_unit_test(equal_types_are_one_pointer),
        cmocka_unit_test(zeros_materialize),
        cmocka_unit_test(records_flatten_sorted_and_come_back_as_written),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
