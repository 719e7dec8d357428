/* The record of a primitive, which holds all of its rules.
 *
 * A built-in primitive is one such record, listed in the table in prim/registry.c. The smallest has
 * a name, a `type` rule for tracing, an `eval` rule for running, and a word on its derivatives:
 *
 *     static sn_value *is_empty_type(const sn_eqn *eqn, sn_value *const *in) {
 *         (void)eqn;
 *         sn_type *given = sn_type_of(in[0]);
 *         if (!type_fits(TYPE_TEXT, given))
 *             return sn_fail(SN_FAULT_TYPE, "expected text, got %s", SHOW(given));
 *         return TYPE_BOOL;
 *     }
 *
 *     static sn_value *is_empty_eval(const sn_eqn *eqn, sn_value *const *in) {
 *         (void)eqn;
 *         return sn_bool(sn_length(in[0]) == 0);
 *     }
 *
 *     sn_prim is_empty_prim = {
 *         .name = "is_empty",
 *         .shape = one_operand,
 *         .type = is_empty_type,
 *         .eval = is_empty_eval,
 *         .passes = passes_nothing,
 *     };
 *
 * Printing, saving, loading and batching need no rule. */
#ifndef SN_IR_PRIMITIVE_H
#define SN_IR_PRIMITIVE_H

#include "value/layout.h"

/* What running a primitive does besides giving its result. A pure primitive has none of these. */
enum {
    EFFECT_HOST = 1,       /* It runs host code, such as a Python function. */
    EFFECT_MODEL = 2,      /* It asks a model. */
    EFFECT_CHECKPOINT = 4, /* Its value can be watched and replaced. */
    EFFECT_FACTOR = 8,     /* It multiplies the weight of the run. */
    EFFECT_ACTS = 16       /* It runs for each row, even if its operands are the same for all. */
};

/* How a primitive runs its sub-programs. ir/control.h gives the signature of each kind. The order
 * matters: the kinds from CONTROL_WHILE on repeat their body, and the last two go row by row. */
typedef enum {
    CONTROL_NONE,
    CONTROL_CALL,
    CONTROL_ONCE,
    CONTROL_ATTEMPT,
    CONTROL_SWITCH,
    CONTROL_WHILE,
    CONTROL_FIXPOINT,
    CONTROL_SCAN,
    CONTROL_MAP
} control;

/* What a derivative carries through one operand of an equation. */
typedef enum {
    /* Tangents go forward through it, and feedback goes back. */
    PASSES_ALL,
    /* It only steers the result, as the operand of a comparison or the key of a switch does. It has
     * no derivative, but notes go back through it on their way to the program's params. */
    PASSES_STEERING,
    /* The result counts as independent of it. */
    PASSES_NOTHING
} passage;

/* What a derivative rule reads and fills in. src/derive defines it. */
typedef struct derivation derivation;

/* What an `eval_column` rule reads and fills in. ir/column.h defines it. */
typedef struct column_step column_step;

/* Each rule borrows its arguments, and returns a value for its caller to own, or a failure. `in`
 * has `eqn->in_count` operands. A field that does not apply is left zero. */
struct sn_prim {
    const char *name;       /* As the text form writes it. Saved programs depend on it. */
    unsigned effects;       /* EFFECT_ flags. */
    _Atomic unsigned flags; /* sn_prim_flag flags. */
    control control;

    /* ---- Tracing. These run in this order whenever an equation is recorded or loaded. ----
     *
     * The builder puts the primitive's name before the message of their failures. The equation is
     * not part of a program yet, so of its fields they may read only `prim`, `params`, `subs`,
     * `in_shape`, the two counts of operands and, once it is set, `prepared`. */

    /* Optional. Returns the shape that the tree of operands must have. Whatever lies at a hole is
     * one operand, even a list. Without this rule any tree will do, and each leaf is an operand. */
    sn_value *(*shape)(sn_value *params);

    /* Optional. Checks the params, and returns what the other rules find at `eqn->prepared`, such
     * as a parsed template. It saves `eval` from doing that work on each run. */
    sn_value *(*prepare)(const sn_eqn *eqn);

    /* Returns the type of the result, or a tree of types for several results. Each operand is a
     * tracer or a constant, and sn_type_of gives the type of either. It must check all that the
     * other rules rely on, the number of operands included: a program's text may say anything.
     * check_operand_count in ir/equation.h and wrong_type in prim/operand.h word those failures. */
    sn_value *(*type)(const sn_eqn *eqn, sn_value *const *in);

    /* ---- Running. A control primitive has no rule here, since the executor runs it. ---- */

    /* Returns the result, in the tree that `type` gave. Two kinds of operand get past `type`: any
     * operand may be a zero, and one whose type is open (see type_is_open) may be any value.
     * Its failures get the traced line, but not the primitive's name.
     *
     * With EFFECT_MODEL it returns the request instead, or NULL to make none. */
    sn_value *(*eval)(const sn_eqn *eqn, sn_value *const *in);

    /* Optional. Does what `eval` does for a block of rows at once, which makes a batch of pure
     * equations several times quicker. ir/column.h has a ready rule, eval_each_row. */
    void (*eval_column)(const column_step *step);

    /* With EFFECT_MODEL: returns the result from the reply, which is NULL if there was no request.
     */
    sn_value *(*finish)(const sn_eqn *eqn, sn_value *reply);

    /* With EFFECT_FACTOR: the primitive that makes one weight of two. */
    sn_prim *multiplies;

    /* `eval` takes `in[0]`, and must release or return it. That lets it grow a text or a list in
     * place when nobody else holds it. */
    bool takes_first;

    /* Like `takes_first`, but only if that operand is_long_text. Owning has a cost, which a
     * primitive that is mostly given short texts is spared. */
    bool takes_long_text;

    /* With `takes_first`: `eval` takes all the other operands too. */
    bool takes_others;

    /* `eval` accepts sparse feedback in the operands that have PASSES_ALL. Otherwise it gets the
     * dense form. See value/sparse.h. */
    bool takes_sparse;

    /* `eval` accepts an operand that has a failed row in it. Otherwise the equation fails with that
     * row's failure, and `eval` is not called. */
    bool takes_failed_rows;

    /* ---- Derivatives. These rules compute nothing: they emit equations. ----
     *
     * src/derive has ready ones, such as passes_nothing, push_same and pull_each. Without `push`
     * the results' tangents are zero, and without `pull` so is the feedback on the operands. */

    /* Optional. Says what passes through an operand. Without it, each has PASSES_ALL. */
    passage (*passes)(const sn_eqn *eqn, size_t operand);

    /* Forward mode: emits the equation itself, and its results' tangents from its operands'. */
    void (*push)(derivation *rule);

    /* Optional. Emits the forward pass of reverse mode, for a `pull` that needs more than the
     * operands and the results. Without it, the equation is copied as it is. */
    void (*save)(derivation *rule);

    /* Reverse mode: emits the feedback on the operands from that on the results. */
    void (*pull)(derivation *rule);

    /* ---- Only for a host primitive, which sn_prim_new makes. ----
     *
     * Its rules are host functions. A transform cannot call those while it builds, so it emits an
     * equation of a derived primitive, such as "NAME.push", which calls one at run time. */

    sn_value *rules[SN_RULE_COUNT];  /* The host's functions, or NULL for those that it lacks. */
    sn_value *keeper;                /* See sn_prim_set_keeper. It may be NULL. */
    sn_prim *derived[SN_RULE_COUNT]; /* The derived primitive for each rule of a derivative. */
    sn_prim *base;                   /* In a derived primitive: the one that it is derived from. */
    sn_rule role;                    /* In a derived primitive: the rule of `base` that it runs. */
};

/* The name of each sn_rule, as messages and the text form write it. */
extern const char *const rule_names[SN_RULE_COUNT];

/* Whether a primitive is a host's, or is derived from one. */
static inline bool is_host(const sn_prim *prim) {
    return prim->base != NULL || prim->derived[SN_RULE_PUSH] != NULL;
}

/* Whether a value is a text that is quicker to add to than to copy. */
static inline bool is_long_text(const sn_value *value) {
    enum { SHORTEST_LONG_TEXT = 1024 };
    return value->kind == SN_TEXT && value->length >= SHORTEST_LONG_TEXT;
}

/* Whether a primitive's `eval` takes this first operand. */
static inline bool takes_first_operand(const sn_prim *prim, const sn_value *first) {
    return prim->takes_first || (prim->takes_long_text && is_long_text(first));
}

/* ---- For `shape` rules ---- */

/* Ready rules: one value on its own, a tuple of two, and a tuple of three. */
NEVER_NULL sn_value *one_operand(sn_value *params);
NEVER_NULL sn_value *two_operands(sn_value *params);
NEVER_NULL sn_value *three_operands(sn_value *params);

/* Takes a tree, and returns its shape. A leaf that is a hole already is numbered anew, so shapes
 * may be put together in a tree and passed here. A failure comes back as it is. */
NEVER_NULL sn_value *shape_of(sn_value *tree);

#endif
