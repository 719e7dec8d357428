/* Primitives that compute nothing, and tell transforms and contexts something. */
#include "prim/array/number.h"
#include <math.h>

static sn_value *same_types(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *types = empty_list();
    for (size_t i = 0; i < eqn->own_count; i++)
        types = list_append(types, sn_type_of(in[i]));
    return failed(types) ? types : releasing(types, eqn_tree(eqn, types->items));
}

/* ---- checkpoint (tree) {key, collection}: tangents and feedback pass through one too ---- */

static void checkpoint_pull(derivation *d) {
    sn_value *types = tree_of(d->b, out_shape_of(d->b, d->eqn), types_of(d->b, d->in, true));
    d->derived = emit_as(d->b, d->eqn, d->given, types);
}

static sn_prim checkpoint_prim = {
    "checkpoint",           EFFECT_CHECKPOINT,         .type = same_types,
    .eval = eqn_tree,       .takes_failed_rows = true, .push = push_same,
    .pull = checkpoint_pull};

static sn_prim stop_gradient_prim = {"stop_gradient", .type = same_types, .eval = eqn_tree,
                                     .takes_failed_rows = true, .passes = passes_nothing};

/* ---- depends (tree, what it waits for) ---- */

/* Takes a pair. */
static sn_value *first_of(sn_value *pair) {
    if (failed(pair))
        return pair;
    return releasing(pair, pair->kind == SN_TUPLE && pair->length == 2
                               ? retain(pair->items[0])
                               : sn_fail(SN_FAULT_TYPE, "expected a value and what it waits for"));
}

static sn_value *depends_type(const sn_eqn *eqn, sn_value *const *in) {
    return first_of(same_types(eqn, in));
}
static sn_value *depends_eval(const sn_eqn *eqn, sn_value *const *in) {
    return first_of(eqn_tree(eqn, in));
}

static passage depends_passes(const sn_eqn *eqn, size_t operand) {
    return operand < eqn->out_count ? PASSES_ALL : PASSES_NOTHING;
}

static void depends_push(derivation *d) {
    primal(d);
    pull_across(d);
}

static sn_prim depends_prim = {"depends",
                               .type = depends_type,
                               .eval = depends_eval,
                               .takes_failed_rows = true,
                               .passes = depends_passes,
                               .push = depends_push,
                               .pull = pull_across};

/* ---- factor (weight) {name} ---- */

static sn_value *factor_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    bool lone = is_numeric(in[0]) && !type_rank(number_type(in[0])) &&
                type_cell(number_type(in[0])) != TYPE_BOOL;
    double weight = lone ? cell_at(in[0], 0, true).real : NAN;
    if (weight >= 0 && isfinite(weight))
        return empty_tuple();
    return sn_fail(SN_FAULT_ASSERT, "a factor must be a finite number of at least 0, not %s",
                   SHOW(in[0]));
}

static sn_value *factor_type(const sn_eqn *eqn, sn_value *const *in) {
    bool possible = in[0]->kind == SN_TRACER && type_fits(TYPE_FLOAT, in[0]->aux);
    return possible ? empty_tuple() : factor_eval(eqn, in);
}

static sn_prim factor_prim = {"factor",
                              EFFECT_FACTOR,
                              .shape = one_operand,
                              .type = factor_type,
                              .eval = factor_eval,
                              .multiplies = &mul_op.prim,
                              .passes = passes_nothing};

/* ---- check (condition, message): true, for what is to wait for it ---- */

static sn_value *check_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_value *failure = wrong_type(in, 0, TYPE_BOOL);
    return failure || (failure = wrong_type(in, 1, TYPE_TEXT)) ? failure : TYPE_BOOL;
}

static sn_value *check_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    bool holds =
        is_numeric(in[0]) && !type_rank(number_type(in[0])) && cell_at(in[0], 0, false).integer;
    return holds ? sn_bool(true) : sn_fail_with(SN_FAULT_ASSERT, sn_as_text(in[1]), NULL);
}

static sn_prim check_prim = {"check",
                             .flags = SN_PRIM_KEPT,
                             .shape = two_operands,
                             .type = check_type,
                             .eval = check_eval,
                             .passes = passes_nothing};

/* ---- note (feedback) {about}: any feedback as prose ---- */

static sn_value *note_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn, (void)in;
    return type_feedback(TYPE_TEXT);
}

static sn_value *note_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    if (in[0]->kind == SN_TEXT || says_nothing(in[0]))
        return in[0]->kind == SN_TEXT ? retain(in[0]) : sn_zero(TYPE_TEXT);
    buffer note = {0};
    buffer_feedback(&note, in[0]);
    return buffer_finish(&note);
}

static sn_prim note_prim = {"note", .shape = one_operand, .type = note_type, .eval = note_eval,
                            NOTE_RULES};

sn_value *emit_note(sn_builder *b, sn_value *feedback) {
    bool is_note = is_zero(feedback) || sn_type_of(feedback) == type_feedback(TYPE_TEXT);
    return is_note ? feedback : emit1(b, &note_prim, VALUES(feedback), NULL);
}

static sn_value *one_note(sn_builder *b, values feedback, bool distinct) {
    values notes = {0};
    for (size_t i = 0; i < feedback.count; i++)
        values_push(b->pool, &notes, emit_note(b, feedback.items[i]));
    return emit_join(b, notes, TYPE_TEXT, distinct);
}

void push_as_note(derivation *d) {
    primal(d);
    values passing = {0};
    for (size_t i = 0; i < d->given.count; i++)
        if (!d->eqn->prim->passes || d->eqn->prim->passes(d->eqn, i) == PASSES_ALL)
            values_push(d->b->pool, &passing, d->given.items[i]);
    d->derived = values_repeat(d->b->pool, one_note(d->b, passing, false), d->out.count);
}

void pull_as_note(derivation *d) {
    sn_value *all =
        d->given.count == 1 ? values_get(d->given, 0) : tree_of(d->b, d->eqn->out_shape, d->given);
    d->given = VALUES(emit_note(d->b, all));
    pull_each(d);
}

sn_value *wrong_type(sn_value *const *in, size_t i, sn_type *type) {
    if (type_fits(type, sn_type_of(in[i])))
        return NULL;
    bool optional = type_is(sn_type_of(in[i]), SN_TYPE_OPTIONAL);
    return sn_fail(SN_FAULT_TYPE, "operand %zu should be %s, but is %s%s", i + 1, SHOW(type),
                   SHOW(in[i]->kind == SN_TRACER ? in[i]->aux : in[i]),
                   optional ? "; give it a default with or_default" : "");
}

sn_prim *const marker_prims[] = {&checkpoint_prim, &stop_gradient_prim, &depends_prim, &factor_prim,
                                 &check_prim,      &note_prim,          NULL};
