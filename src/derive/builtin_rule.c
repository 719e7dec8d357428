/* The derivative rules of pack and unpack. Those two primitives belong to ir/, which knows nothing
 * of derivatives, so their records cannot name their rules as all others do. */
#include "derive/builtin_rule.h"
#include "derive/rule.h"

static void pack_pull(derivation *rule) {
    sn_value *shape = in_shape_of(rule->builder, rule->eqn);
    rule->derived = emit_unpack(rule->builder, values_get(rule->given, 0), shape, rule->in);
}

static void unpack_push(derivation *rule) {
    primal(rule);
    sn_value *shape = out_shape_of(rule->builder, rule->eqn);
    rule->derived = emit_unpack(rule->builder, values_get(rule->given, 0), shape, rule->out);
}

static void unpack_pull(derivation *rule) {
    sn_eqn pack = {.prim = &pack_prim, .in_shape = out_shape_of(rule->builder, rule->eqn)};
    sn_type *type = feedback_type_of(values_get(rule->in, 0));
    values packed = emit_as(rule->builder, &pack, rule->given, type);
    values_set(rule->derived, 0, values_get(packed, 0));
}

builtin_rules builtin_rules_of(const sn_prim *prim) {
    if (prim == &pack_prim)
        return (builtin_rules){.push = push_same, .pull = pack_pull};
    if (prim == &unpack_prim)
        return (builtin_rules){.push = unpack_push, .pull = unpack_pull};
    return (builtin_rules){.push = prim->push, .pull = prim->pull};
}
