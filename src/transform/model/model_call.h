/* Finding the parts of a model call's request among the operands of its equation. */
#ifndef SN_TRANSFORM_MODEL_MODEL_CALL_H
#define SN_TRANSFORM_MODEL_MODEL_CALL_H

#include "ir/ir.h"
#include "prim/model/model.h"

/* Whether an equation asks a model itself, and not only in a sub-program. */
static inline bool is_model_call(const sn_eqn *eqn) {
    return (eqn->prim->effects & EFFECT_MODEL) != 0;
}

/* Whether an equation is a model call that asks for an embedding. */
static inline bool is_embedding_call(const sn_eqn *eqn) { return eqn->prim == &embed_prim; }

/* Whether an equation is a model call, or has one in a sub-program. */
static inline bool reaches_model_call(const sn_eqn *eqn) {
    return (eqn->effects & EFFECT_MODEL) != 0;
}

/* Returns true after setting `*operand` to the index of the operand that is this field of a model
 * call's request. It returns false for any other equation, and if the field is not one operand. */
static inline bool find_request_operand(const sn_eqn *eqn, const char *field, size_t *operand) {
    if (!is_model_call(eqn))
        return false;
    const sn_value *hole = sn_field(eqn->in_shape, field);
    if (hole == NULL || hole->kind != SN_HOLE)
        return false;
    *operand = (size_t)sn_as_int(hole);
    return true;
}

#endif
