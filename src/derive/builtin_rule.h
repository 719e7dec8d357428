/* Finding the derivative rules of a primitive that is not a host's. */
#ifndef SN_DERIVE_BUILTIN_RULE_H
#define SN_DERIVE_BUILTIN_RULE_H

#include "ir/ir.h"

/* Each is NULL if the primitive has no such rule. */
typedef struct {
    void (*push)(derivation *rule);
    void (*pull)(derivation *rule);
} builtin_rules;

/* Returns the rules of a primitive. Use this and not its fields, which pack and unpack lack. */
builtin_rules builtin_rules_of(const sn_prim *prim);

#endif
