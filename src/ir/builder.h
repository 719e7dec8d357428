/* Building programs from inside the engine.
 *
 * Everything here is borrowed from a pool, which a builder shares with its children and which
 * lasts until that builder is freed. The pool also keeps the first failure. After one, each call
 * does nothing harmful and gives failures, so that a transform checks once, when it finishes. */
#ifndef SN_IR_BUILDER_H
#define SN_IR_BUILDER_H

#include "ir/builder_state.h"

/* ---- The pool ---- */

/* Does what pool_take does for the builder's pool, and gives a failure the current source line. */
sn_value *builder_take(sn_builder *b, sn_value *value);
sn_value *build_failure(const sn_builder *b); /* or NULL */
sn_value *tuple_of(sn_builder *b, values v);
values leaves_of(sn_builder *b, sn_value *tree, sn_value **shape); /* `shape` may be NULL */
/* The tree with `v` at the holes of `shape`; a flat tuple if `shape` is NULL. */
sn_value *tree_of(sn_builder *b, sn_value *shape, values v);

/* ---- Inputs and ends ---- */

/* A builder for a sub-program, which the pool frees. It never gives NULL. */
sn_builder *builder_child(sn_builder *b);
sn_value *add_input(sn_builder *b, sn_type *type);
sn_value *add_static(sn_builder *b, sn_value *value);
sn_value *add_param(sn_builder *b, sn_value *name, sn_value *value);
/* Turns the tracers of `owner` that `b` has closed over into inputs. Lists them, and appends the
 * inputs that stand for them to `inputs`. */
values captures_to_inputs(sn_builder *b, const sn_builder *owner, values *inputs);
void order_inputs(sn_builder *b, values inputs); /* all those of the arguments, in a new order */
sn_value *param_default(const sn_value *value);  /* of a param's tracer; else NULL */
static inline bool is_owned(const sn_value *value, const sn_builder *b) {
    return value->kind == SN_TRACER && value->owner == b;
}

typedef struct {
    sn_value *names;     /* NULL for none */
    sn_value *in_shape;  /* a tuple; NULL for a flat one */
    sn_value *out_shape; /* NULL for a flat tuple */
} signature;
static inline signature signature_of(const code *c) {
    return (signature){c->names, c->in_shape, c->out_shape};
}
/* Ends a builder, and gives its program. */
sn_ir *builder_end(sn_builder *b, signature s, values out);
/* Frees a builder from sn_builder_new. Gives the caller `result`, or the build's failure. */
sn_value *builder_free(sn_builder *b, sn_value *result);

/* ---- Equations ---- */

/* Records `prim` on a tree, as sn_bind does, and gives its results flat. `params` may be NULL. */
values emit_tree(sn_builder *b, sn_prim *prim, sn_value *tree, sn_value *params);
/* The same for a flat tuple of operands. */
values emit(sn_builder *b, sn_prim *prim, values in, sn_value *params);
static inline sn_value *emit1(sn_builder *b, sn_prim *prim, values in, sn_value *params) {
    return values_get(emit(b, prim, in, params), 0);
}
/* Records an equation with the prim, params, in_shape and `overlaps` of `like`, on its own
 * operands `in`. Its sub-programs' extras get their defaults. `types` is a tree of the results'
 * types, or NULL to ask the primitive. */
values emit_as(sn_builder *b, const sn_eqn *like, values in, sn_value *types);
/* Records an equation of another program as it is, on other values for all its operands. */
values emit_copy(sn_builder *b, const sn_eqn *eqn, values in);
/* Records an equation whose results have the tree of `types`, if the primitive agrees. It runs no
 * host code. */
values emit_checked(sn_builder *b, const sn_eqn *like, sn_value *tree, sn_value *types);
/* Records a control equation like `like`, with other sub-programs. Only a scan uses `carries`. */
values emit_control(sn_builder *b, const sn_eqn *like, values in, values subs, size_t carries);
/* Records a switch that gives one of two sequences of values. */
values emit_choice(sn_builder *b, sn_value *flag, values if_false, values if_true);
/* Makes the equations that follow take this one's source line and tags. */
void builder_follow(sn_builder *b, const sn_eqn *eqn);

sn_value *bind_traced(sn_builder *b, sn_prim *prim, sn_value *tree, sn_value *params);

/* ---- The walker ---- */

/* Gives the values of an equation's results, from those of its operands. */
typedef values (*handler)(sn_builder *b, const sn_eqn *eqn, values in, void *state);
/* Hands each equation in turn to `handle`, and gives the values of the outputs. `in` has a value
 * for each input, extras included. */
values walk(sn_builder *b, const code *c, values in, handler handle, void *state);
values copy_equation(sn_builder *b, const sn_eqn *eqn, values in, void *unused);
/* Adds inputs like those of the arguments of `c`. */
values inputs_like(sn_builder *b, const code *c);
/* The values of a program's extras: params of `b`, and what it closes over. */
values extras_of(sn_builder *b, sn_ir *ir);
/* The values for a program's arguments in the tuple `args`, checked against its inputs. */
values traced_arguments(sn_builder *b, const code *c, sn_value *args);
/* The operands, among `in`, that are the extras of sub-program `sub`. */
values sub_extras(const sn_eqn *eqn, size_t sub, values in);

/* A sub-program that is being built anew: its builder, and values for the old one's inputs. */
typedef struct {
    sn_builder *b;
    const code *c;
    values args, in; /* `in` has the extras too */
} opened;
opened open_sub(sn_builder *b, const sn_eqn *eqn, size_t sub, values in);
/* The same for a whole program, with a builder of its own. Gives NULL or a failure. */
sn_value *open_program(opened *o, sn_ir *ir);
/* Records a control equation again, with its sub-programs walked by `handle`. */
values rebuild(sn_builder *b, const sn_eqn *eqn, values in, handler handle, void *state);
sn_ir *rewrite(sn_ir *ir, handler handle, void *state); /* the caller releases it */

#endif
