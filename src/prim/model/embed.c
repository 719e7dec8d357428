/* embed {input, model} {dimensions, details, name}: the vector that a model gives for a text.
 *
 * An array's type has its length, so without `dimensions` only the run can tell the result's type.
 * With `details` the result is {value, usage}. A vector has no derivative with respect to its text,
 * so the text only steers it. */
#include "model/embedding.h"
#include "model/reply.h"
#include "prim/model/model.h"
#include "prim/note.h"
#include "value/repr.h"

enum { INPUT, MODEL };
enum { MAX_DIMENSIONS = 1 << 20 };

static sn_value *embed_shape(sn_value *params) {
    (void)params;
    return shape_of(sn_build("{s:i, s:i}", "input", (int64_t)INPUT, "model", (int64_t)MODEL));
}

/* Returns the type of the vector. */
static sn_value *embed_prepare(const sn_eqn *eqn) {
    const sn_value *dimensions = eqn_param(eqn, "dimensions");
    if (dimensions == NULL)
        return TYPE_ANY;
    int64_t count = sn_as_int(dimensions);
    if (dimensions->kind != SN_INT || count < 1 || count > MAX_DIMENSIONS)
        return sn_fail(SN_FAULT_VALUE, "dimensions must be a fixed int from 1 to %d, not %s",
                       MAX_DIMENSIONS, SHOW(dimensions));
    size_t length = (size_t)count;
    return type_array(TYPE_FLOAT, &length, 1);
}

static sn_value *not_a_text(const sn_value *input) {
    const char *advice = "";
    if (type_row(sn_type_of((sn_value *)input)) != NULL)
        advice = "; map embeds each text of a list";
    return sn_fail(SN_FAULT_TYPE, "expected one text, got %s%s", SHOW(input), advice);
}

static sn_value *not_a_model(const sn_value *model) {
    return sn_fail(SN_FAULT_TYPE, "model should be text, but is %s", SHOW(model));
}

static sn_value *embed_type(const sn_eqn *eqn, sn_value *const *in) {
    if (!type_fits(TYPE_TEXT, sn_type_of(in[INPUT])))
        return not_a_text(in[INPUT]);
    if (!type_fits(TYPE_TEXT, sn_type_of(in[MODEL])))
        return not_a_model(in[MODEL]);
    if (!eqn_flag(eqn, "details"))
        return eqn->prepared;
    return sn_build("{s:v, s:{s:v, s:v}}", "value", eqn->prepared, "usage", "input", TYPE_INT,
                    "output", TYPE_INT);
}

/* The journal finds a reply by the text of this record, so its order must never change. */
static sn_value *embed_eval(const sn_eqn *eqn, sn_value *const *in) {
    if (in[MODEL]->kind != SN_TEXT)
        return failure_prefixed(not_a_model(in[MODEL]), "embed: ");
    if (in[INPUT]->kind != SN_TEXT && !is_zero(in[INPUT]))
        return failure_prefixed(not_a_text(in[INPUT]), "embed: ");
    if (sn_length(in[INPUT]) == 0)
        return sn_fail(SN_FAULT_VALUE, "embed: an empty text has no embedding");

    sn_value *dimensions = eqn_param(eqn, "dimensions");
    if (dimensions == NULL)
        return sn_build("{s:v, s:v}", "input", in[INPUT], "model", in[MODEL]);
    return sn_build("{s:v, s:v, s:v}", "input", in[INPUT], "model", in[MODEL], "dimensions",
                    dimensions);
}

static sn_value *embed_finish(const sn_eqn *eqn, sn_value *reply) {
    sn_value *vector = embedding_of_reply(reply);
    if (failed(vector))
        return vector;
    sn_value *failure =
        check_embedding_length(vector, eqn_param(eqn, "dimensions"), SN_FAULT_MODEL);
    if (failure != NULL) {
        release(vector);
        return failure;
    }

    if (!eqn_flag(eqn, "details"))
        return vector;
    int64_t tokens = model_reply_of(reply).input_tokens;
    return sn_build("{s:o, s:{s:i, s:i}}", "value", vector, "usage", "input", tokens, "output",
                    (int64_t)0);
}

static passage embed_passes(const sn_eqn *eqn, size_t operand) {
    (void)eqn;
    return operand == INPUT ? PASSES_STEERING : PASSES_NOTHING;
}

/* As for any operand that steers a number, scaling by a zero lets a note pass and no derivative. */
static void embed_pull(derivation *rule) {
    sn_value *feedback = values_get(rule->given, 0);
    if (!rule->wanted[INPUT] || is_zero(feedback))
        return;
    sn_value *flat = sn_zero(TYPE_FLOAT);
    sn_value *params = about_params(rule->builder, TYPE_FLOAT);
    sn_value *said = emit_one(rule->builder, sn_prim_find("scale"), VALUES(feedback, flat), params);
    rule->derived.items[INPUT] = emit_note(rule->builder, said);
}

sn_prim embed_prim = {.name = "embed",
                      .effects = EFFECT_MODEL,
                      .shape = embed_shape,
                      .prepare = embed_prepare,
                      .type = embed_type,
                      .eval = embed_eval,
                      .finish = embed_finish,
                      .passes = embed_passes,
                      .pull = embed_pull};
