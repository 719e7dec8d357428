/* The primitives on lists of rows that batches and backward loops need. */
#include "derive/rule.h"

/* ---- count_rows (lists...): they must be of one length, in one kind of container ---- */

static sn_value *count_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn, (void)in;
    return TYPE_INT;
}

static sn_value *count_eval(const sn_eqn *eqn, sn_value *const *in) {
    const sn_value *first = NULL;
    for (size_t i = 0; i < eqn->in_count; i++) {
        if (!is_container(in[i]))
            continue;
        first = first ? first : in[i];
        if (in[i]->length != first->length)
            return sn_fail(SN_FAULT_ASSERT,
                           "the batch is ragged: one input has %zu rows and another has %zu",
                           first->length, in[i]->length);
        if (is_keyed(in[i]) != is_keyed(first))
            return sn_fail(SN_FAULT_ASSERT,
                           "the rows of one input have keys, and those of another have none");
    }
    return sn_int((int64_t)sn_length(first));
}

sn_prim count_rows_prim = {"count_rows", .type = count_type, .eval = count_eval,
                           .takes_failed_rows = true, .passes = passes_nothing};

/* ---- fill_rows (value, list): the value for each row of the list ---- */

static sn_value *fill_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return type_list(sn_type_of(in[0]));
}

static sn_value *fill_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    const sn_value *like = is_container(in[1]) ? in[1] : NULL;
    size_t count = like ? like->length : in[1]->kind == SN_ARRAY ? type_dim(in[1]->aux, 0) : 0;
    sn_value *rows = container_new(like, count);
    for (size_t i = 0; rows && i < count; i++)
        rows->items[i] = retain(in[0]);
    return container_seal(rows);
}

static void fill_pull(derivation *d) {
    values_set(d->derived, 0,
               emit_join_rows(d->b, values_get(d->given, 0), sn_type_of(values_get(d->in, 0)),
                              false, d->options->distinct));
}

sn_prim fill_rows_prim = {"fill_rows",       .shape = two_operands,     .type = fill_type,
                          .eval = fill_eval, .takes_failed_rows = true, .passes = passes_first,
                          .push = push_same, .pull = fill_pull};

/* ---- last_row (list): a zero if there is none ---- */

static sn_value *last_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *row = type_row(sn_type_of(in[0]));
    return row ? row : sn_fail(SN_FAULT_TYPE, "expected a list, got %s", SHOW(in[0]));
}

static sn_value *last_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *last = sn_item(in[0], sn_length(in[0]) - 1);
    return last ? retain(last) : sn_zero(eqn->code->types[eqn->out]);
}

sn_prim last_row_prim = {"last_row", .shape = one_operand, .type = last_type, .eval = last_eval,
                         .passes = passes_nothing};

/* ---- join_rows (feedback) {about, reverse, distinct}: a failed row has nothing to say ---- */

static sn_value *join_rows_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *rows =
        in[0]->kind == SN_ARRAY ? type_admit(type_list(TYPE_ANY), in[0]) : retain(in[0]);
    if (!is_container(rows))
        return rows;
    sn_value **ordered = (sn_value **)mem_zeroed(rows->length, sizeof(void *));
    bool reverse = flag_of(eqn, "reverse");
    for (size_t i = 0; ordered && i < rows->length; i++)
        ordered[reverse ? rows->length - 1 - i : i] =
            failed(rows->items[i]) ? sn_none() : rows->items[i];
    sn_value *result = ordered ? join_feedback(ordered, rows->length, eqn->code->types[eqn->out],
                                               flag_of(eqn, "distinct"))
                               : out_of_memory();
    mem_free((void *)ordered);
    return releasing(rows, result);
}

static void join_rows_pull(derivation *d) {
    values_set(
        d->derived, 0,
        emit1(d->b, &fill_rows_prim, VALUES(values_get(d->given, 0), values_get(d->in, 0)), NULL));
}

sn_prim join_rows_prim = {"join_rows",
                          .shape = one_operand,
                          .type = feedback_type,
                          .eval = join_rows_eval,
                          .takes_failed_rows = true,
                          .push = push_same,
                          .pull = join_rows_pull};

sn_value *emit_join_rows(sn_builder *b, sn_value *rows, sn_type *about, bool reverse,
                         bool distinct) {
    sn_value *params = builder_take(b, sn_build("{s:v}", "about", type_primal(about)));
    params = reverse ? builder_take(b, record_with(params, "reverse", sn_bool(true))) : params;
    params = distinct ? builder_take(b, record_with(params, "distinct", sn_bool(true))) : params;
    return is_zero(rows) ? sn_zero(about) : emit1(b, &join_rows_prim, VALUES(rows), params);
}
