/* What pushforward and pullback share. */
#ifndef SN_TRANSFORM_DERIVE_H
#define SN_TRANSFORM_DERIVE_H

#include "derive/rule.h"
#include "transform/activity.h"

values zeros_for(sn_builder *b, values v);
sn_type *feedback_on(sn_value *value); /* the type of feedback on a tracer or a constant */
sn_value *pair_shape(sn_builder *b, sn_value *first, sn_value *second);
sn_value *in_shape_of(sn_builder *b, const sn_eqn *eqn); /* never NULL */

/* Copies an equation that nothing is derived from. */
values copy_underived(sn_builder *b, const sn_eqn *eqn, values in, void *unused);
/* The rules of a primitive that is no host's. pack and unpack have theirs here. */
const sn_prim *rules_of(const sn_prim *prim);
bool needs_batch_rule(const sn_eqn *eqn);
bool has_rule(sn_builder *b, const sn_eqn *eqn, sn_rule rule); /* else it fails the build */
/* Records a call of a host's rule for `eqn`, whose operands were `in`. `shape` and `operands`
 * make its argument; `result` and `types` its result. */
typedef struct {
    sn_value *shape;
    values operands;
    sn_value *result;
    values types;
} rule_call;
values emit_rule(sn_builder *b, const sn_eqn *eqn, values in, sn_rule rule, rule_call call);
values result_types(const sn_eqn *eqn);

/* Analyses `*ir`, after tracing the host rules in it that are themselves to be differentiated.
 * `*ir` is borrowed from the pool afterwards. */
activity *analyse_expanded(sn_builder *b, sn_ir **ir, const question *q);

#endif
