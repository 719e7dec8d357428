/* A batch of pure equations, which runs by columns and may be gathered in pieces. */
#include "sweep.h"

enum { MANY_ROWS = 20000, ROWS_PER_ZERO = 17, LONG_TEXT_SIZE = 2000 };

/* A row whose number is 0 fails. */
static const char row_program[] =
    "sennit 1\n"
    "program(%x: text, %n: int) {\n"
    "  %framed: text = format((%x,), ()) with template=\"<{}>\", keys=()\n"
    "  %big: bool = gt(%n, 5)\n"
    "  %chosen: text = switch(%big, (%framed,)) with branches=(\n"
    "    program(%a: text) {\n"
    "      %upper: text = upper(%a)\n"
    "      return %upper\n"
    "    },\n"
    "    program(%b: text) {\n"
    "      %twice: text = concat(%b, %b)\n"
    "      return %twice\n"
    "    })\n"
    "  %share: int = floordiv(100, %n)\n"
    "  return (%chosen, %share, %x)\n"
    "}\n";

typedef struct {
    sn_ir *ir;
    sn_value *args;
    sn_run_options options;
} batch_call;

/* The second row is too long for a column. */
static sn_value *row_text(size_t row) {
    char text[LONG_TEXT_SIZE];
    if (row != 1)
        return sn_text(text, (size_t)snprintf(text, sizeof text, "row %zu", row));
    memset(text, 'x', sizeof text);
    return sn_text(text, sizeof text);
}

static sn_value *row_number(size_t row) { return sn_int((int64_t)((row + 1) % ROWS_PER_ZERO)); }

static sn_value *list_of(sn_value *(*make)(size_t row), size_t count) {
    static sn_value *items[MANY_ROWS];
    for (size_t row = 0; row < count; row++)
        items[row] = make(row);
    sn_value *list = sn_list(items, count);
    for (size_t row = 0; row < count; row++)
        sn_release(items[row]);
    return list;
}

static batch_call batch_call_new(size_t row_count) {
    sn_ir *row_ir = parse(row_program);
    batch_call call = {.ir = sn_batch(row_ir, NULL)};
    call.args = sn_build("(oo)", list_of(row_text, row_count), list_of(row_number, row_count));
    sn_release(row_ir);
    return call;
}

static void batch_call_free(batch_call call) {
    sn_release(call.ir);
    sn_release(call.args);
}

static sn_value *call_batch(const void *data) {
    const batch_call *call = data;
    return sn_call(NULL, call->ir, call->args, &call->options);
}

/* ---- Functions that gather ---- */

static int piece_count;

static sn_value *gather_totals(sn_value *gathered, sn_value *lists) {
    enum { LIST_COUNT = 3 };
    assert_int_equal(sn_length(lists), LIST_COUNT);
    piece_count++;

    int64_t totals[LIST_COUNT];
    for (size_t i = 0; i < LIST_COUNT; i++) {
        totals[i] = sn_as_int(sn_item(gathered, i));
        const sn_value *list = sn_item(lists, i);
        for (size_t row = 0; row < sn_length(list); row++) {
            size_t size = 0;
            const sn_value *item = sn_items(list)[row];
            sn_as_plain_text(item, &size);
            totals[i] += (int64_t)size + sn_as_int(item);
        }
    }
    return sn_build("(iii)", totals[0], totals[1], totals[2]);
}

static sn_value *gather_one_piece(sn_value *gathered, sn_value *lists) {
    if (gathered != NULL)
        return sn_fail(SN_FAULT_HOST, "one piece is enough");
    return gather_totals(gathered, lists);
}

static sn_value *gather_too_few(sn_value *gathered, sn_value *lists) {
    (void)gathered;
    (void)lists;
    return sn_build("(n)");
}

/* ---- Tests ---- */

static void pieces_add_up_to_the_whole_result(void **state) {
    (void)state;
    batch_call call = batch_call_new(MANY_ROWS);
    call.options.flags = SN_RUN_KEEP;
    sn_value *whole = call_batch(&call);
    sn_value *expected = gather_totals(NULL, whole);

    piece_count = 0;
    call.options.gather = gather_totals;
    sn_value *totals = call_batch(&call);
    assert_true(sn_equal(totals, expected));
    assert_true(piece_count > 1);

    sn_release(totals);
    sn_release(expected);
    sn_release(whole);
    batch_call_free(call);
}

static void a_row_or_the_function_can_fail_the_run(void **state) {
    (void)state;
    batch_call call = batch_call_new(MANY_ROWS);
    call.options.gather = gather_one_piece;
    expect(call_batch(&call), "by zero");
    call.options.flags = SN_RUN_KEEP;
    expect(call_batch(&call), "one piece is enough");
    call.options.gather = gather_too_few;
    expect(call_batch(&call), "gather must return a value for each of its 3 lists");
    batch_call_free(call);
}

static void each_allocation_fails_in_turn(void **state) {
    (void)state;
    batch_call call = batch_call_new(ROWS_PER_ZERO - 1);
    sweep(call_batch, &call);
    call.options.gather = gather_totals;
    sweep(call_batch, &call);
    batch_call_free(call);
}

int main(void) {
    sn_set_allocator(failing_resize);
    const struct CMUnitTest tests[] = {cmocka_unit_test(pieces_add_up_to_the_whole_result),
                                       cmocka_unit_test(a_row_or_the_function_can_fail_the_run),
                                       cmocka_unit_test(each_allocation_fails_in_turn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
