/* What the records of many primitives share. */
#include "ir/primitive.h"
#include "value/tree.h"

const char *const rule_names[SN_RULE_COUNT] = {
    [SN_RULE_IMPL] = "impl", [SN_RULE_ABSTRACT] = "abstract", [SN_RULE_BATCH] = "batch",
    [SN_RULE_PUSH] = "push", [SN_RULE_PULL_FWD] = "pull_fwd", [SN_RULE_PULL_BWD] = "pull_bwd",
};

sn_value *one_operand(sn_value *params) {
    (void)params;
    return hole_new(0, NULL);
}

sn_value *two_operands(sn_value *params) {
    (void)params;
    return flat_shape(2);
}

sn_value *three_operands(sn_value *params) {
    (void)params;
    return flat_shape(3);
}

sn_value *shape_of(sn_value *tree) {
    sn_value *shape_and_leaves = sn_flatten(tree);
    release(tree);
    if (failed(shape_and_leaves))
        return shape_and_leaves;

    sn_value *shape = retain(shape_and_leaves->items[0]);
    release(shape_and_leaves);
    return shape;
}
