/* Holding what host code gives to the shape and the types of its equation. */
#include "exec/host_result.h"
#include "exec/task.h"

/* Takes a failure, and says before its message whose result it is about. */
static sn_value *blame_result(const task *answered, sn_value *failure) {
    const sn_request *request = &answered->request;
    const sn_prim *prim = request->eqn->prim;
    if (prim->base != NULL)
        prim = prim->base;

    if (request->kind == SN_REQUEST_EQUATION)
        return failure_prefixed(failure, "the answer for %s", prim->name);
    return failure_prefixed(failure, "the %s rule of %s: its result", rule_names[request->rule],
                            prim->name);
}

sn_value *host_result_leaves(const task *answered, sn_value *result) {
    if (failed(result))
        return retain(result);

    /* One zero may stand for a whole subtree. From a backward rule, so may a note or none. */
    const sn_eqn *eqn = answered->request.eqn;
    spread_rule spreads = is_zero;
    if (eqn->prim->role == SN_RULE_PULL_BWD)
        spreads = is_whole_feedback;

    sn_value *leaves = shape_leaves(eqn_out_shape(eqn), result, spreads);
    if (failed(leaves))
        return blame_result(answered, leaves);
    return leaves;
}

sn_value *host_result_admit(task *answered, sn_value *result) {
    sn_value *leaves = host_result_leaves(answered, result);
    if (failed(leaves))
        return leaves;

    sn_value *failure = NULL;
    for (size_t i = 0; i < leaves->length; i++) {
        sn_value *admitted = type_admit(task_result_type(answered, i), leaves->items[i]);
        if (failed(admitted)) {
            failure = failure_at_hole(admitted, eqn_out_shape(answered->request.eqn), i);
            failure = blame_result(answered, failure);
            break;
        }
        answered->results[i] = admitted;
    }
    release(leaves);
    return failure;
}
