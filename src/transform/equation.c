/* What several transforms ask of an equation, and the control flow that several of them emit. */
#include "transform/equation.h"

size_t body_result_count(const sn_eqn *eqn) {
    const code *body = code_of(sub_of(eqn, body_index(eqn)));
    return status_count(eqn) + body->output_count;
}

passage operand_passage(const sn_eqn *eqn, size_t operand) {
    if (operand >= eqn->own_count)
        return PASSES_NOTHING;
    if (eqn->prim->passes == NULL)
        return PASSES_ALL;
    return eqn->prim->passes(eqn, operand);
}

sn_ir *end_flat_program(sn_builder *builder, values outputs) {
    return builder_end(builder, (signature){0}, outputs);
}

values emit_reshaped_control(sn_builder *builder, const sn_eqn *eqn, values operands, values subs,
                             size_t carries) {
    sn_eqn like = *eqn;
    if (is_host(eqn->prim))
        like.prim = &call_prim;
    return emit_control(builder, &like, operands, subs, carries);
}
