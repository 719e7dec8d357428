/* Equations, programs and the primitive record.
 *
 * Code is flat and in SSA form: each variable is defined once, before its uses, and finished code
 * never changes. Its inputs are the leaves of its arguments and then its extras: params, and the
 * outer values that it closes over. A program is code plus a default for each extra.
 *
 * An equation's sub-programs are the programs among its params, in order. Its operands are its
 * own and then, for each sub-program, a value for each extra; so any program can be a
 * sub-program as it is, and there its defaults count for nothing. */
#ifndef SN_IR_IR_H
#define SN_IR_IR_H

#include "value/repr.h"
#include "value/tree.h"
#include "value/type.h"

typedef int32_t atom; /* a variable, or the complement of a constant's index */

enum {
    EFFECT_HOST = 1,       /* runs host code */
    EFFECT_MODEL = 2,      /* asks a model */
    EFFECT_CHECKPOINT = 4, /* can be watched and replaced */
    EFFECT_FACTOR = 8,     /* weighs the run */
    EFFECT_ACTS = 16       /* is never shared between rows */
};

/* How a primitive runs its sub-programs. ir/control.c gives their signatures. */
typedef enum {
    CONTROL_NONE,
    CONTROL_CALL,    /* (args) {body} */
    CONTROL_ONCE,    /* (row count, args) {body}: a call on behalf of all rows of a batch */
    CONTROL_ATTEMPT, /* (args) {body} -> (ok, error, result) */
    CONTROL_SWITCH,  /* (key, args) {branches} */
    CONTROL_WHILE,   /* (state) {cond_ir, body_ir, max_iters} */
    CONTROL_SCAN,    /* (carries, lists) {body, carries, length, reverse} */
    CONTROL_MAP      /* (lists) {body, rows} */
} control;

/* What passes through an operand. */
typedef enum {
    PASSES_ALL,      /* tangents and feedback */
    PASSES_STEERING, /* only notes on their way to params: a comparison, a switch's key */
    PASSES_NOTHING
} passage;

typedef struct derivation derivation; /* transform/rule.h */

struct sn_prim {
    const char *name;
    unsigned effects;
    _Atomic unsigned flags;
    control control;

    /* Optional. The shape that the operand tree must have; what lies at a hole is one operand.
     * By default each leaf is one. */
    sn_value *(*shape)(sn_value *params);
    /* Optional. Checks the params, and gives what `eval` finds at eqn->prepared. */
    sn_value *(*prepare)(const sn_eqn *eqn);
    /* The result's type, or a tree of types, from operands that are tracers or constants. It
     * must check all that the other rules rely on: a program's text may say anything. */
    sn_value *(*type)(const sn_eqn *eqn, sn_value *const *in);
    /* The result, shaped as `type` said. An operand whose type is open may be anything, and any
     * operand may be a zero. With EFFECT_MODEL it gives the request, or NULL to make none. */
    sn_value *(*eval)(const sn_eqn *eqn, sn_value *const *in);
    /* With EFFECT_MODEL: the result from a reply, which is NULL if no request was made. */
    sn_value *(*finish)(const sn_eqn *eqn, sn_value *reply);
    sn_prim *multiplies;    /* with EFFECT_FACTOR: makes one weight of two */
    bool takes_first;       /* `eval` owns in[0], so that it can grow it in place */
    bool takes_failed_rows; /* else an operand with a failed row fails the equation */

    passage (*passes)(const sn_eqn *eqn, size_t operand); /* by default PASSES_ALL */
    void (*push)(derivation *d);
    void (*save)(derivation *d); /* optional: emits the forward pass that `pull` needs */
    void (*pull)(derivation *d);

    /* A host primitive's functions. A transform calls one through a derived primitive, which
     * has a `base` and runs rule `role` of it. */
    sn_value *rules[SN_RULE_COUNT];
    sn_prim *derived[SN_RULE_COUNT], *base;
    sn_rule role;
};

extern const char *const rule_names[SN_RULE_COUNT];

typedef struct code code;

struct sn_eqn {
    sn_prim *prim;
    const atom *in;
    uint32_t in_count, own_count; /* all operands, and those before the sub-programs' extras */
    uint32_t out, out_count;      /* its results are consecutive variables */
    sn_value *in_shape;           /* of the own operands; NULL for a flat tuple */
    sn_value *out_shape;          /* NULL for a lone value */
    sn_value *params;             /* a record */
    sn_value *prepared;
    sn_value *subs;        /* a list, or NULL */
    sn_value *tags, *file; /* a tuple and a text, or NULL */
    const code *code;      /* NULL until it is part of a program */
    int line;
    uint8_t effects; /* its sub-programs' too */
    uint8_t ordered; /* the effects that sn_sched has not set free */
    bool overlaps;   /* sn_sched chose it */
    bool rowwise;    /* a host call in a derivative, which needs no batch rule */
};

typedef struct {
    uint32_t var;
    sn_value *fixed; /* the value of a static leaf, or NULL */
    sn_value *name;  /* a param's, or NULL */
} input;

struct code {
    _Atomic size_t refs;
    sn_eqn *eqns;
    size_t eqn_count;
    input *inputs;
    size_t input_count, arg_count; /* the first `arg_count` are leaves of the arguments */
    atom *outputs;
    size_t output_count;
    sn_type **types; /* by variable */
    uint32_t *uses;  /* by variable: how often it is an operand or an output */
    size_t var_count;
    sn_value **constants;
    size_t constant_count;
    atom *operands;                 /* of all the equations */
    sn_value *names;                /* a tuple, or NULL */
    sn_value *in_shape, *out_shape; /* the first is a tuple */
    size_t widest;                  /* the most operands or results that one equation has */
    size_t nesting;                 /* 0 if it has no sub-program */
    uint8_t effects, ordered;
};

static inline const code *code_of(const sn_ir *ir) { return ir->object; }
static inline size_t extra_count(const code *c) { return c->input_count - c->arg_count; }
static inline sn_type *input_type(const code *c, size_t i) { return c->types[c->inputs[i].var]; }
static inline sn_type *atom_type(const code *c, atom a) {
    return a < 0 ? sn_type_of(c->constants[~a]) : c->types[a];
}
static inline size_t sub_count(const sn_eqn *eqn) { return eqn->subs ? eqn->subs->length : 0; }
static inline sn_ir *sub_of(const sn_eqn *eqn, size_t i) { return eqn->subs->items[i]; }
static inline bool is_host(const sn_prim *prim) {
    return prim->base || prim->derived[SN_RULE_PUSH];
}

/* The operand at which the values for sub-program `sub`'s extras start. */
size_t extras_start(const sn_eqn *eqn, size_t sub);
/* The same code with other defaults: a tuple, one for each extra. */
sn_ir *program_new(const code *c, sn_value *defaults);
/* The same for the params that `record` names, which must exist and keep their types. */
sn_ir *with_defaults(sn_ir *ir, sn_value *record);
void code_release(code *c);
/* The failure to give for something that should be a program and is not; else NULL. */
sn_value *not_a_program(sn_value *value);
/* The tree of an equation's own operands, from their values. */
sn_value *eqn_tree(const sn_eqn *eqn, sn_value *const *in);
/* Its params, with `subs` in place of its sub-programs. */
sn_value *params_with_subs(sn_value *params, sn_value *const *subs);
/* Its params, with the sub-programs closed over the values among `in`. */
sn_value *closed_params(const sn_eqn *eqn, sn_value *const *in);
/* Takes `failure`, and gives it the equation's source line. */
sn_value *failure_at(sn_value *failure, const sn_eqn *eqn);
/* A list of the values for a program's inputs: the leaves of `args`, checked, then its defaults. */
sn_value *program_arguments(sn_ir *ir, sn_value *args);

/* ---- The primitives that give programs their structure ---- */

extern sn_prim call_prim, once_prim, attempt_prim, switch_prim, while_prim, scan_prim, map_prim;
extern sn_prim pack_prim;   /* a tree of operands -> one value */
extern sn_prim unpack_prim; /* (one value) {types} -> that tree, by default its type's own */

sn_value *type_expanded(sn_type *type);  /* a tree of types, none of them a tree's */
sn_value *shape_of(sn_value *tree);      /* takes the tree, whose leaves may be holes */
sn_value *one_operand(sn_value *params); /* `shape` rules: a lone value, and tuples */
sn_value *two_operands(sn_value *params);
sn_value *three_operands(sn_value *params);
/* NULL if the equation has so many operands; else the failure to give. */
sn_value *wrong_count(const sn_eqn *eqn, size_t count);
static inline sn_value *param_of(const sn_eqn *eqn, const char *name) {
    sn_value *value = sn_field(eqn->params, name);
    return value && value->kind != SN_NONE ? value : NULL;
}
static inline bool flag_of(const sn_eqn *eqn, const char *name) {
    return sn_as_int(param_of(eqn, name));
}

/* How many own operands come before those that the sub-programs take. */
static inline size_t key_count(const sn_eqn *eqn) {
    return eqn->prim->control == CONTROL_SWITCH || eqn->prim->control == CONTROL_ONCE;
}
/* How many of a loop's first operands and results go from step to step. */
size_t carry_count(const sn_eqn *eqn);
/* How many results come before those that the sub-programs give. */
static inline size_t verdict_count(const sn_eqn *eqn) {
    return eqn->prim->control == CONTROL_ATTEMPT ? 2 : 0;
}
static inline bool is_repeated(const sn_eqn *eqn) { return eqn->prim->control >= CONTROL_WHILE; }
/* The sub-program that gives its first results: any branch, or a loop's body. */
static inline size_t body_index(const sn_eqn *eqn) { return eqn->prim->control == CONTROL_WHILE; }
/* Which of the equation's operands is input `i` of sub-program `sub`. */
size_t operand_of_input(const sn_eqn *eqn, size_t sub, size_t i);
/* Which of its results is output `i` of `sub`. SIZE_MAX for the verdict of a loop's test. */
size_t result_of_output(const sn_eqn *eqn, size_t sub, size_t i);

#endif
