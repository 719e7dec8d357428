/* The types, zeros and shapes that go with the values of a program that is being built. */
#include "derive/types.h"

sn_value *zero_for(sn_value *value) {
    if (failed(value))
        return value;
    return sn_zero(sn_type_of(value));
}

values zeros_for(sn_builder *builder, values primals) {
    values zeros = values_repeat(builder->pool, NULL, primals.count);
    for (size_t i = 0; i < zeros.count; i++)
        zeros.items[i] = zero_for(values_get(primals, i));
    return zeros;
}

bool are_all_zero(values feedback) {
    for (size_t i = 0; i < feedback.count; i++) {
        if (!is_zero(feedback.items[i]))
            return false;
    }
    return true;
}

sn_type *feedback_type_of(sn_value *value) { return type_feedback(sn_type_of(value)); }

values feedback_types_of(sn_builder *builder, values primals) {
    values types = values_repeat(builder->pool, NULL, primals.count);
    for (size_t i = 0; i < types.count; i++)
        types.items[i] = feedback_type_of(values_get(primals, i));
    return types;
}

sn_value *in_shape_of(sn_builder *builder, const sn_eqn *eqn) {
    if (eqn->in_shape != NULL)
        return eqn->in_shape;
    return builder_take(builder, flat_shape(eqn->own_count));
}

sn_value *out_shape_of(sn_builder *builder, const sn_eqn *eqn) {
    if (eqn->out_shape != NULL)
        return eqn->out_shape;
    return builder_take(builder, hole_new(0, NULL));
}

sn_value *pair_shape(sn_builder *builder, sn_value *first, sn_value *second) {
    sn_value *pair = sn_build("(vv)", first, second);
    return builder_take(builder, shape_of(pair));
}
