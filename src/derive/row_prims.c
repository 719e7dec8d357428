/* The primitives on lists of rows that batches and backward loops emit. */
#include "derive/rule.h"

/* ---- count_rows ---- */

static sn_value *count_rows_type(const sn_eqn *eqn, sn_value *const *operands) {
    (void)eqn;
    (void)operands;
    return TYPE_INT;
}

static sn_value *count_rows_eval(const sn_eqn *eqn, sn_value *const *lists) {
    const sn_value *first = NULL;
    for (size_t i = 0; i < eqn->in_count; i++) {
        const sn_value *list = lists[i];
        if (!is_container(list))
            continue; /* One note or zero may stand for all the rows. */
        if (first == NULL)
            first = list;

        if (list->length != first->length)
            return sn_fail(SN_FAULT_ASSERT,
                           "the batch is ragged: one input has %zu rows and another has %zu",
                           first->length, list->length);
        if (is_keyed(list) != is_keyed(first))
            return sn_fail(SN_FAULT_ASSERT,
                           "the rows of one input have keys, and those of another have none");
    }
    return sn_int((int64_t)item_count(first));
}

sn_prim count_rows_prim = {
    .name = "count_rows",
    .type = count_rows_type,
    .eval = count_rows_eval,
    .takes_failed_rows = true,
    .passes = passes_nothing,
};

/* ---- fill_rows ---- */

enum { FILL_VALUE, FILL_LIST }; /* Its operands. */

static sn_value *fill_rows_type(const sn_eqn *eqn, sn_value *const *operands) {
    (void)eqn;
    return type_list(sn_type_of(operands[FILL_VALUE]));
}

/* Returns an unfilled container with a place for each row of `list`, or NULL for want of memory. */
static sn_value *container_for_rows(const sn_value *list) {
    if (is_container(list))
        return container_new(list, list->length);
    if (list->kind == SN_ARRAY)
        return container_new(NULL, array_dim(list, 0));
    return container_new(NULL, 0);
}

static sn_value *fill_rows_eval(const sn_eqn *eqn, sn_value *const *operands) {
    (void)eqn;
    sn_value *rows = container_for_rows(operands[FILL_LIST]);
    if (rows == NULL)
        return out_of_memory();
    for (size_t i = 0; i < rows->length; i++)
        rows->items[i] = retain(operands[FILL_VALUE]);
    return container_seal(rows);
}

static void fill_rows_pull(derivation *rule) {
    sn_value *rows = values_get(rule->given, 0);
    sn_type *about = sn_type_of(values_get(rule->in, FILL_VALUE));
    sn_value *joined = emit_join_rows(rule->builder, rows, about, false, rule->options->distinct);
    values_set(rule->derived, FILL_VALUE, joined);
}

sn_prim fill_rows_prim = {
    .name = "fill_rows",
    .shape = two_operands,
    .type = fill_rows_type,
    .eval = fill_rows_eval,
    .takes_failed_rows = true,
    .passes = passes_first,
    .push = push_same,
    .pull = fill_rows_pull,
};

/* ---- last_row ---- */

static sn_value *last_row_type(const sn_eqn *eqn, sn_value *const *operands) {
    (void)eqn;
    sn_type *row = type_row(sn_type_of(operands[0]));
    if (row == NULL)
        return sn_fail(SN_FAULT_TYPE, "expected a list, got %s", SHOW(operands[0]));
    return row;
}

static sn_value *last_row_eval(const sn_eqn *eqn, sn_value *const *operands) {
    const sn_value *list = operands[0];
    size_t count = item_count(list);
    if (count == 0)
        return sn_zero(eqn_result_type(eqn, 0));
    return retain(list->items[count - 1]);
}

sn_prim last_row_prim = {
    .name = "last_row",
    .shape = one_operand,
    .type = last_row_type,
    .eval = last_row_eval,
    .passes = passes_nothing,
};

/* ---- join_rows ---- */

static sn_value *join_container_rows(const sn_eqn *eqn, const sn_value *rows) {
    size_t count = rows->length;
    sn_value **pieces = (sn_value **)mem_zeroed(count, sizeof(sn_value *));
    if (pieces == NULL)
        return out_of_memory();

    bool reverse = eqn_flag(eqn, "reverse");
    for (size_t i = 0; i < count; i++) {
        size_t row = i;
        if (reverse)
            row = count - 1 - i;
        pieces[i] = rows->items[row];
        if (failed(pieces[i]))
            pieces[i] = sn_none(); /* A failed row has nothing to say. */
    }

    sn_type *type = eqn_result_type(eqn, 0);
    sn_value *joined = join_feedback(pieces, count, type, eqn_flag(eqn, "distinct"));
    mem_free((void *)pieces);
    return joined;
}

static sn_value *join_rows_eval(const sn_eqn *eqn, sn_value *const *operands) {
    sn_value *rows = feedback_by_rows(operands[0]);
    if (!is_container(rows))
        return rows; /* One note or zero for all the rows is their join already. */
    sn_value *joined = join_container_rows(eqn, rows);
    release(rows);
    return joined;
}

static void join_rows_pull(derivation *rule) {
    sn_value *feedback = values_get(rule->given, 0);
    sn_value *rows = values_get(rule->in, 0);
    sn_value *on_each_row = emit_one(rule->builder, &fill_rows_prim, VALUES(feedback, rows), NULL);
    values_set(rule->derived, 0, on_each_row);
}

sn_prim join_rows_prim = {
    .name = "join_rows",
    .shape = one_operand,
    .type = feedback_type,
    .eval = join_rows_eval,
    .takes_sparse = true,
    .takes_failed_rows = true,
    .push = push_same,
    .pull = join_rows_pull,
};
