/* Computing one built-in primitive at once, without an executor. */
#include "ir/ir.h"
#include "value/sparse.h"

/* Evaluates the one equation of a program that sn_ir_of made. */
static sn_value *eval_only_equation(const sn_ir *program) {
    const code *body = code_of(program);
    const sn_eqn *eqn = &body->eqns[0];
    /* The program's constants are the equation's operands, in order, and nothing else. */
    sn_value *const *operands = body->constants;
    if (body->constant_count > 0 && takes_first_operand(eqn->prim, operands[0]))
        retain(operands[0]);
    for (size_t i = 1; eqn->prim->takes_others && i < body->constant_count; i++)
        retain(operands[i]);
    return made_dense(eqn->prim->eval(eqn, operands));
}

sn_value *sn_compute(sn_prim *prim, sn_value *tree, sn_value *params) {
    if (prim->eval == NULL || (prim->effects & EFFECT_MODEL) != 0)
        return NULL;
    if ((tree->holds & HOLDS_TRACER) != 0)
        return sn_fail(SN_FAULT_TYPE, "%s: a traced value is used outside the trace that made it",
                       prim->name);

    /* Recording the equation checks its operands and prepares its params, as `eval` expects. */
    sn_ir *program = sn_ir_of(prim, tree, params);
    if (failed(program))
        return program;

    sn_value *result;
    if ((tree->holds & HOLDS_FAILURE) != 0 && !prim->takes_failed_rows)
        result = retain(first_failure(tree));
    else
        result = eval_only_equation(program);
    release(program);
    return result;
}
