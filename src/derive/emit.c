/* Emitting the equations that join feedback, or change its form. */
#include "derive/emit.h"
#include "derive/primitives.h"
#include "derive/types.h"

sn_value *about_params(sn_builder *builder, sn_type *about) {
    return builder_take(builder, sn_build("{s:v}", "about", type_primal(about)));
}

/* Returns the params with a flag set. A flag that is not set is left out of the program's text. */
static sn_value *params_with_flag(sn_builder *builder, sn_value *params, const char *name) {
    return builder_take(builder, record_with(params, name, sn_bool(true)));
}

sn_value *emit_join(sn_builder *builder, values feedback, sn_type *about, bool distinct) {
    values nonzero = {0};
    for (size_t i = 0; i < feedback.count; i++) {
        if (!is_zero(feedback.items[i]))
            values_push(builder->pool, &nonzero, feedback.items[i]);
    }
    if (nonzero.count == 0)
        return sn_zero(about);
    if (nonzero.count == 1)
        return nonzero.items[0];

    sn_value *params = about_params(builder, about);
    if (distinct)
        params = params_with_flag(builder, params, "distinct");
    return emit_one(builder, &join_prim, nonzero, params);
}

sn_value *emit_join_rows(sn_builder *builder, sn_value *rows, sn_type *about, bool reverse,
                         bool distinct) {
    if (is_zero(rows))
        return sn_zero(about);

    sn_value *params = about_params(builder, about);
    if (reverse)
        params = params_with_flag(builder, params, "reverse");
    if (distinct)
        params = params_with_flag(builder, params, "distinct");
    return emit_one(builder, &join_rows_prim, VALUES(rows), params);
}

sn_value *emit_retyped(sn_builder *builder, sn_value *feedback, sn_type *about) {
    if (is_zero(feedback))
        return sn_zero(about);
    if (sn_type_of(feedback) == type_feedback(about))
        return feedback;
    /* A join of one piece only converts it. */
    return emit_one(builder, &join_prim, VALUES(feedback), about_params(builder, about));
}

sn_value *emit_presented(sn_builder *builder, sn_value *feedback, sn_value *value) {
    sn_type *about = type_primal(sn_type_of(value));
    if (!type_is(about, SN_TYPE_LIST) && !type_is(about, SN_TYPE_TREE))
        return emit_retyped(builder, feedback, about);
    return emit_one(builder, &spread_prim, VALUES(feedback, value), about_params(builder, about));
}

sn_value *emit_lined_up(sn_builder *builder, sn_value *feedback, sn_value *list) {
    sn_type *about = type_primal(sn_type_of(list));
    if (!type_is(about, SN_TYPE_LIST))
        return emit_presented(builder, feedback, list);
    sn_value *params = params_with_flag(builder, about_params(builder, about), "shallow");
    return emit_one(builder, &spread_prim, VALUES(feedback, list), params);
}

sn_value *emit_fitted(sn_builder *builder, sn_value *feedback, sn_value *value) {
    sn_type *about = type_primal(sn_type_of(value));
    sn_type *present = type_present(about);
    bool may_hold_list = type_is(present, SN_TYPE_LIST) || type_is(present, SN_TYPE_TREE) ||
                         type_is(present, SN_TYPE_ANY);
    if (is_zero(feedback) || !may_hold_list)
        return emit_retyped(builder, feedback, about);

    sn_value *params = params_with_flag(builder, about_params(builder, about), "whole");
    return emit_one(builder, &spread_prim, VALUES(feedback, value), params);
}

values emit_unpack(sn_builder *builder, sn_value *feedback, sn_value *shape, values leaves) {
    sn_value *types = tree_of(builder, shape, feedback_types_of(builder, leaves));
    sn_value *params = builder_take(builder, sn_build("{s:v}", "types", types));
    return emit(builder, &unpack_prim, VALUES(feedback), params);
}
