/* Which variables and equations a transform has to care about, sub-programs' included. */
#ifndef SN_TRANSFORM_ACTIVITY_H
#define SN_TRANSFORM_ACTIVITY_H

#include "ir/builder.h"

typedef enum { FROM_NOTHING, FROM_ARGUMENT, FROM_PARAM } origin;

typedef struct {
    /* SN_RULE_PUSH or SN_RULE_PULL_BWD: what lies between the origins and the outputs, where a
     * custom function with that rule is a black box. SN_RULE_IMPL: what the outputs need. */
    sn_rule rule;
    const origin *origins; /* by input */
    const bool *outputs;   /* NULL for all */
} question;

/* The answer for one piece of code, at one place. It lives in the builder's pool. */
typedef struct activity activity;
struct activity {
    const code *c;
    struct graph *graph;
    size_t first_node;
    activity ***subs; /* by equation and sub-program; NULL for one that is not entered */
};

activity *analyse(sn_builder *b, const code *c, const question *q); /* NULL if the build fails */
bool is_active(const activity *a, atom value);
bool is_steered(const activity *a, atom value); /* notes on it reach a param */
bool equation_is_active(const activity *a, const sn_eqn *eqn);
static inline activity **subs_of(const activity *a, const sn_eqn *eqn) {
    return a->subs[eqn - a->c->eqns];
}
/* Whether those of an entered equation are active inside it. A carry is, if it is at any step. */
bool result_is_active(const activity *a, const sn_eqn *eqn, size_t result);
bool operand_is_active(const activity *a, const sn_eqn *eqn, size_t operand);

#endif
