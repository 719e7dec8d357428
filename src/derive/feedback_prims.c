/* The primitives on feedback that derivatives emit: join, spread, steer and same_feedback. */
#include "derive/rule.h"
#include "ir/column.h"

sn_value *feedback_type(const sn_eqn *eqn, sn_value *const *operands) {
    (void)operands;
    sn_value *about = sn_field(eqn->params, "about");
    if (about == NULL || about->kind != SN_TYPE)
        return sn_fail(SN_FAULT_TYPE, "its parameter about must be a type");
    return type_feedback(about);
}

/* Returns the type that the equation's result is feedback on. */
static sn_type *result_about(const sn_eqn *eqn) { return type_primal(eqn_result_type(eqn, 0)); }

/* ---- join ---- */

/* Most joins have no param but "about", and are spared the search for another. */
static bool joins_distinct_notes(const sn_eqn *eqn) {
    return eqn->params->length > 1 && eqn_flag(eqn, "distinct");
}

/* Takes its operands. The result grows out of one of them where it can, so that joining along a
 * chain of equations, or in a loop, takes linear time. */
static sn_value *join_eval(const sn_eqn *eqn, sn_value *const *pieces) {
    size_t count = eqn->in_count;
    bool distinct = joins_distinct_notes(eqn);
    if (count <= 1 || distinct || !are_all_text(pieces, count))
        return join_taken_feedback(pieces, count, result_about(eqn), distinct);

    sn_value *joined = text_append(pieces[0], pieces + 1, count - 1);
    for (size_t i = 1; i < count; i++)
        release(pieces[i]);
    return joined;
}

static void join_column(const column_step *step) {
    size_t count = step->eqn->in_count;
    if (count <= 1 || joins_distinct_notes(step->eqn))
        eval_each_row(step);
    else
        paste_columns(step, step->in, count);
}

sn_prim join_prim = {
    .name = "join",
    .type = feedback_type,
    .eval = join_eval,
    .eval_column = join_column,
    .takes_first = true,
    .takes_others = true,
    .takes_sparse = true,
    .takes_failed_rows = true,
    .push = push_same,
    .pull = pull_each,
};

/* ---- spread ---- */

/* Returns `feedback` in the shape of `value`, whose type is `about`. Failed rows stay failed. */
static sn_value *spread_over(sn_value *feedback, sn_value *value, sn_type *about, bool whole) {
    if (failed(value))
        return retain(value);
    if (failed(feedback) || (whole && !is_container(feedback)))
        return retain(feedback);

    /* In a second derivative the value is feedback itself, and may stand for a whole tree. */
    if (is_container(feedback) && (value->kind == SN_TEXT || is_zero(value)))
        return join_feedback_leaves(feedback, false);

    if (!is_container(value) || type_is(about, SN_TYPE_HOST) || feedback->kind == SN_ARRAY) {
        if (is_zero(feedback) && about != TYPE_ANY)
            return sn_zero(about);
        return retain(feedback);
    }

    sn_value *spread = container_new(value, value->length);
    if (spread == NULL)
        return out_of_memory();
    for (size_t i = 0; i < value->length; i++) {
        sn_value *item_feedback = feedback_part_for(feedback, value, i);
        if (item_feedback == NULL)
            item_feedback = sn_zero(TYPE_ANY);
        sn_type *item_about = type_primal(type_of_item_in(about, value, i));
        spread->items[i] = spread_over(item_feedback, value->items[i], item_about, whole);
    }
    return container_seal_rows(spread);
}

static sn_value *spread_eval(const sn_eqn *eqn, sn_value *const *operands) {
    sn_value *feedback = operands[0];
    sn_value *value = operands[1];
    if (feedback->kind == SN_LIST && value->kind == SN_LIST && feedback->length == value->length &&
        eqn_flag(eqn, "shallow"))
        return retain(feedback);
    return spread_over(feedback, value, result_about(eqn), eqn_flag(eqn, "whole"));
}

sn_prim spread_prim = {
    .name = "spread",
    .shape = two_operands,
    .type = feedback_type,
    .eval = spread_eval,
    .eval_column = eval_each_row,
    .takes_failed_rows = true,
    .passes = passes_first,
    .push = push_same,
    .pull = pull_each,
};

/* ---- steer ---- */

static sn_value *steer_type(const sn_eqn *eqn, sn_value *const *operands) {
    if (eqn->in_count == 0)
        return check_operand_count(eqn, 1);
    return feedback_type(eqn, operands);
}

/* Returns a list of the pieces that have words in them. A decision has no derivative, so feedback
 * that is only numbers says nothing about it. */
static sn_value *pieces_with_words(sn_value *const *pieces, size_t count) {
    sn_value *worded = empty_list();
    for (size_t i = 0; i < count; i++) {
        if (!says_nothing(pieces[i]) && !holds_only_derivatives(pieces[i]))
            worded = list_append(worded, retain(pieces[i]));
    }
    return worded;
}

static void write_decision(buffer *out, const sn_eqn *eqn, const sn_value *decision) {
    if (!eqn_flag(eqn, "loop")) {
        buffer_printf(
            out, "This chose the branch %s. The feedback on what came of it: ", SHOW(decision));
        return;
    }

    /* This is the loop's last decision. If it was to go on, only the limit ended the loop. */
    const char *action = "stop";
    if (sn_as_int(decision) != 0)
        action = "go on, until it ran out of steps";
    buffer_printf(
        out, "This decided that a loop should %s. The feedback on the loop's result: ", action);
}

static sn_value *steer_eval(const sn_eqn *eqn, sn_value *const *operands) {
    const sn_value *decision = operands[0];
    sn_value *worded = pieces_with_words(operands + 1, eqn->in_count - 1);
    if (failed(worded))
        return worded;
    if (worded->length == 0 || is_zero(decision)) {
        release(worded);
        return sn_zero(result_about(eqn));
    }

    sn_value *feedback = join_distinct_notes(worded->items, worded->length);
    release(worded);
    if (failed(feedback))
        return feedback;

    buffer note = {0};
    write_decision(&note, eqn, decision);
    buffer_feedback(&note, feedback);
    release(feedback);
    return buffer_finish(&note);
}

sn_prim steer_prim = {
    .name = "steer",
    .type = steer_type,
    .eval = steer_eval,
    .passes = passes_nothing,
};

/* ---- same_feedback ---- */

static sn_value *same_feedback_type(const sn_eqn *eqn, sn_value *const *operands) {
    (void)operands;
    if (eqn->in_count % 2 != 0)
        return check_operand_count(eqn, eqn->in_count + 1);
    return TYPE_BOOL;
}

static sn_value *same_feedback_eval(const sn_eqn *eqn, sn_value *const *operands) {
    size_t half = eqn->in_count / 2;
    for (size_t i = 0; i < half; i++) {
        if (!says_the_same(operands[i], operands[half + i]))
            return sn_bool(false);
    }
    return sn_bool(true);
}

sn_prim same_feedback_prim = {
    .name = "same_feedback",
    .type = same_feedback_type,
    .eval = same_feedback_eval,
    .takes_failed_rows = true,
    .passes = passes_nothing,
};
