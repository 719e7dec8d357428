/* Primitives whose rules are the host's functions, such as Python's.
 *
 * A transform does not run such a rule. It emits an equation that calls the rule when the program
 * runs. Results are borrowed from the builder's pool, and a failure fails the build. */
#ifndef SN_DERIVE_HOST_RULE_H
#define SN_DERIVE_HOST_RULE_H

#include "ir/builder.h"

/* Whether the host has set any rule of this primitive. */
bool has_host_rules(const sn_prim *prim);

/* Whether this equation cannot be batched for want of a batch rule. */
bool lacks_batch_rule(const sn_eqn *eqn);

/* Returns true if the equation's primitive has this rule. Otherwise it fails the build. */
bool require_host_rule(sn_builder *builder, const sn_eqn *eqn, sn_rule rule);

/* What goes into one call of a host's rule, and what comes out. */
typedef struct {
    sn_value *argument_shape; /* The rule's one argument is a tree of this shape. */
    values argument_leaves;
    sn_value *result_shape;
    values result_types; /* One for each hole of `result_shape`. */
} host_rule_call;

/* Emits a call of a rule of the primitive of `eqn`, and returns the leaves of its result.
 * `operands` are all those of `eqn`, since its sub-programs close over some of them. */
values emit_host_rule(sn_builder *builder, const sn_eqn *eqn, values operands, sn_rule rule,
                      const host_rule_call *call);

/* Copies an equation into a derivative, and returns its results. A host call in the copy is marked
 * to run row by row, so that the derivative can be batched though that call has no batch rule. A
 * test that skips the work on zero feedback becomes false, since a zero may have a derivative. */
values copy_primal(sn_builder *builder, const sn_eqn *eqn, values operands);

#endif
