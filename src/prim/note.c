/* note (feedback): any feedback as prose. The rules that pass feedback on as a note emit it. */
#include "prim/note.h"
#include "ir/column.h"

enum { FEEDBACK };

static sn_value *note_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    (void)in;
    return type_feedback(TYPE_TEXT);
}

static sn_value *note_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *feedback = in[FEEDBACK];
    if (feedback->kind == SN_TEXT)
        return retain(feedback);
    if (says_nothing(feedback))
        return sn_zero(TYPE_TEXT);

    buffer note = {0};
    buffer_feedback(&note, feedback);
    return buffer_finish(&note);
}

sn_prim note_prim = {
    .name = "note",
    .shape = one_operand,
    .type = note_type,
    .eval = note_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};

/* ---- The rules ---- */

sn_value *emit_note(sn_builder *builder, sn_value *feedback) {
    if (is_zero(feedback) || sn_type_of(feedback) == type_feedback(TYPE_TEXT))
        return feedback;
    return emit_one(builder, &note_prim, VALUES(feedback), NULL);
}

static bool passes_tangent(const sn_eqn *eqn, size_t operand) {
    return eqn->prim->passes == NULL || eqn->prim->passes(eqn, operand) == PASSES_ALL;
}

void push_as_note(derivation *rule) {
    primal(rule);

    values notes = {0};
    for (size_t i = 0; i < rule->given.count; i++) {
        if (!passes_tangent(rule->eqn, i))
            continue;
        sn_value *note = emit_note(rule->builder, rule->given.items[i]);
        values_push(rule->builder->pool, &notes, note);
    }
    sn_value *joined = emit_join(rule->builder, notes, TYPE_TEXT, false);
    rule->derived = values_repeat(rule->builder->pool, joined, rule->out.count);
}

/* Returns the feedback on all the results as one value. */
static sn_value *whole_feedback(derivation *rule) {
    if (rule->given.count == 1)
        return values_get(rule->given, 0);
    return tree_of(rule->builder, rule->eqn->out_shape, rule->given);
}

void pull_as_note(derivation *rule) {
    sn_value *note = emit_note(rule->builder, whole_feedback(rule));
    for (size_t i = 0; i < rule->derived.count; i++) {
        if (rule->wanted[i])
            rule->derived.items[i] = note;
    }
}
