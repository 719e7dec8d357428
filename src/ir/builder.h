/* Building programs from inside the engine. This header has the builder's life, and includes the
 * rest: ir/inputs.h adds inputs, ir/emit.h records equations, and ir/walk.h makes a new program
 * from an old one.
 *
 * A builder hands out a tracer for each variable. Where a function wants a value, it takes a tracer
 * or a constant. This makes the program that joins a text to itself:
 *
 *     sn_builder *builder = sn_builder_new();
 *     if (builder == NULL)
 *         return out_of_memory();
 *     sn_value *text = add_input(builder, TYPE_TEXT);
 *     values out = emit(builder, sn_prim_find("concat"), VALUES(text, text), NULL);
 *     sn_ir *ir = builder_end(builder, (signature){0}, out);
 *     return builder_free(builder, ir);
 *
 * Ownership differs from the rest of the engine: all that these functions return is borrowed from a
 * pool (see value/pool.h), which a builder shares with its children and which lasts until
 * builder_free. Give the pool any value that you make yourself, with builder_take.
 *
 * The pool also keeps the first failure. After one, each function does nothing harmful, and returns
 * a failure or an empty sequence. So a transform checks nothing along its way, and builder_free
 * reports the failure. It must only read sequences with values_get, since they may be short. */
#ifndef SN_IR_BUILDER_H
#define SN_IR_BUILDER_H

#include "ir/builder_state.h"
#include "ir/emit.h"
#include "ir/inputs.h"
#include "ir/ir.h"
#include "ir/walk.h"

/* ---- The pool ---- */

/* Takes `value`, and returns it borrowed from the pool, as pool_take does. So passing a failure is
 * the way to fail a build. The failure gets the current source line. */
sn_value *builder_take(sn_builder *builder, sn_value *value);

/* Returns the first failure of the build, or NULL. */
sn_value *build_failure(const sn_builder *builder);

/* Returns a tuple of the items. */
sn_value *tuple_of(sn_builder *builder, values items);

/* Returns the tree that has `leaves` at the holes of `shape`, or a flat tuple if that is NULL. */
sn_value *tree_of(sn_builder *builder, sn_value *shape, values leaves);

/* Returns the leaves of a tree, and stores its shape in `*shape`, unless that is NULL. */
values leaves_of(sn_builder *builder, sn_value *tree, sn_value **shape);

/* ---- A builder's life ---- */

/* Returns a builder for a sub-program, which shares the pool and is freed with it. The child may
 * use its parent's tracers, and then closes over them. */
NEVER_NULL sn_builder *builder_child(sn_builder *builder);

/* How a program's flat inputs and outputs look to its callers. Each field may be NULL. */
typedef struct {
    sn_value *names;     /* A tuple with the name of each argument. */
    sn_value *in_shape;  /* A tuple with the shape of each. By default each input is an argument. */
    sn_value *out_shape; /* By default the outputs form a flat tuple. */
} signature;

/* Returns the signature of finished code, borrowed from it. */
static inline signature signature_of(const code *program) {
    return (signature){
        .names = program->names,
        .in_shape = program->in_shape,
        .out_shape = program->out_shape,
    };
}

/* Ends a builder, and returns the program with these outputs, or the build's failure. The builder's
 * tracers are then of no more use, but its pool still is. */
sn_ir *builder_end(sn_builder *builder, signature trees, values outputs);

/* Frees a builder from sn_builder_new, with its children and its pool. The caller gets the build's
 * failure if there is one, and else a share of `result`, which may be borrowed from the pool. */
sn_value *builder_free(sn_builder *builder, sn_value *result);

#endif
