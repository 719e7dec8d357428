/* Which models a program asks, and making it ask another.
 *
 * A model's name is an operand of its call, and may come from outside the loop or the branch that
 * the call is in. The walker follows it there, so even listing the names is done with a walk. */
#include "transform/model/models.h"
#include "ir/builder.h"
#include "transform/model/model_call.h"

/* Returns the name that a call's operand stands for, borrowed: a param's default, or the operand.
 */
static sn_value *model_name(sn_value *operand) {
    sn_value *name = param_default(operand);
    if (name == NULL)
        return operand;
    return name;
}

static bool calls_primitive(const sn_ir *ir, const sn_prim *prim) {
    if (ir == NULL || ir->kind != SN_PROGRAM || (code_of(ir)->effects & EFFECT_MODEL) == 0)
        return false;
    for (size_t i = 0; i < code_of(ir)->eqn_count; i++) {
        const sn_eqn *eqn = &code_of(ir)->eqns[i];
        if (eqn->prim == prim)
            return true;
        for (size_t sub = 0; sub < sub_count(eqn); sub++) {
            if (calls_primitive(sub_of(eqn, sub), prim))
                return true;
        }
    }
    return false;
}

bool program_embeds(const sn_ir *ir) { return calls_primitive(ir, &embed_prim); }

/* ---- Replacing ---- */

typedef struct {
    sn_value *from; /* NULL for any model. */
    sn_value *to;
    bool spares_embeddings;
} model_change;

static values replace_model(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    const model_change *change = state;
    if (!reaches_model_call(eqn) || (change->spares_embeddings && is_embedding_call(eqn)))
        return emit_copy(builder, eqn, operands);

    size_t model;
    if (find_request_operand(eqn, "model", &model)) {
        const sn_value *name = model_name(values_get(operands, model));
        if (change->from == NULL || sn_equal(name, change->from))
            values_set(operands, model, change->to);
    }
    return rebuild(builder, eqn, operands, replace_model, state);
}

sn_ir *sn_replace_model(sn_ir *ir, const char *from, const char *to) {
    model_change change = {.spares_embeddings = from == NULL && calls_primitive(ir, &lm_call_prim)};
    if (from != NULL)
        change.from = sn_string(from);
    if (failed(change.from))
        return change.from;
    change.to = sn_string(to);

    sn_ir *changed = rewrite(ir, replace_model, &change);
    release(change.from);
    release(change.to);
    return changed;
}

/* ---- Listing ---- */

/* Adds a model's name to the list, if it is new and is a constant or the default of a param. */
static void add_model_name(sn_value **names, sn_value *operand) {
    sn_value *name = model_name(operand);
    if (name->kind == SN_TEXT && !has_item(*names, name))
        *names = list_append(*names, retain(name));
}

typedef struct {
    sn_value *names; /* The list so far. */
    bool skips_embeddings;
} model_listing;

static values list_model(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    model_listing *listing = state;
    if (!reaches_model_call(eqn) || (listing->skips_embeddings && is_embedding_call(eqn)))
        return emit_copy(builder, eqn, operands);

    size_t model;
    if (find_request_operand(eqn, "model", &model))
        add_model_name(&listing->names, values_get(operands, model));
    return rebuild(builder, eqn, operands, list_model, state);
}

static sn_value *list_models(sn_ir *ir, model_listing listing) {
    sn_ir *copy = rewrite(ir, list_model, &listing);
    if (failed(copy)) {
        release(listing.names);
        return copy;
    }
    release(copy);
    return listing.names;
}

sn_value *sn_ir_models(sn_ir *ir) {
    return list_models(ir, (model_listing){.names = empty_list()});
}

sn_value *chat_models_of(sn_ir *ir) {
    return list_models(ir, (model_listing){.names = empty_list(), .skips_embeddings = true});
}
