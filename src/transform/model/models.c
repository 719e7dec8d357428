/* Which models a program asks, and making it ask another.
 *
 * A model's name is an operand of its call, and may come from outside the loop or the branch that
 * the call is in. The walker follows it there, so even listing the names is done with a walk. */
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

/* ---- Replacing ---- */

typedef struct {
    sn_value *from; /* NULL for any model. */
    sn_value *to;
} model_change;

static values replace_model(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    const model_change *change = state;
    if (!reaches_model_call(eqn))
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
    model_change change = {0};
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

/* `state` is the address of the list so far. */
static values list_model(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    if (!reaches_model_call(eqn))
        return emit_copy(builder, eqn, operands);

    size_t model;
    if (find_request_operand(eqn, "model", &model))
        add_model_name((sn_value **)state, values_get(operands, model));
    return rebuild(builder, eqn, operands, list_model, state);
}

sn_value *sn_ir_models(sn_ir *ir) {
    sn_value *names = empty_list();
    sn_ir *copy = rewrite(ir, list_model, (void *)&names);
    if (failed(copy)) {
        release(names);
        return copy;
    }
    release(copy);
    return names;
}
