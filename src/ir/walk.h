/* The walker, on which inlining and the transforms are built. ir/builder.h says who owns what, and
 * how failures are kept.
 *
 * A walk interprets old code into a builder. It keeps a new value for each old variable, and asks a
 * handler what each equation gives. The handler may emit any equations, or none. This is a whole
 * transform, which takes each equation of one primitive out, at every depth:
 *
 *     static values skip_equation(sn_builder *builder, const sn_eqn *eqn, values in, void *prim) {
 *         if (eqn->prim == prim)
 *             return in;
 *         return rebuild(builder, eqn, in, skip_equation, prim);
 *     }
 *
 *     sn_ir *changed = rewrite(ir, skip_equation, sn_prim_find("checkpoint"));
 *
 * A transform that changes the inputs or the outputs takes the steps of rewrite itself:
 * open_program, walk, builder_end and builder_free. For a sub-program they are open_sub, walk and
 * builder_end, and then emit_control. */
#ifndef SN_IR_WALK_H
#define SN_IR_WALK_H

#include "ir/program.h"
#include "value/pool.h"

/* Returns a new value for each result of the old equation `eqn`. `in` has the new value of each
 * operand, the extras of its sub-programs included, and the handler may overwrite it. `state` is
 * what was passed to the walk. To fail, a handler gives a failure to builder_take. */
typedef values (*eqn_handler)(sn_builder *builder, const sn_eqn *eqn, values in, void *state);

/* Passes each equation of `program` in turn to `handle`, and returns the new values of the outputs.
 * `inputs` has a value for each input, extras included. What the handler emits gets the source line
 * and the tags of the old equation. The walk stops at the first failure, and it does not enter
 * sub-programs: that is up to the handler. */
values walk(sn_builder *builder, const code *program, values inputs, eqn_handler handle,
            void *state);

/* The handler that changes nothing. A walk with it inlines the code. */
values copy_equation(sn_builder *builder, const sn_eqn *eqn, values in, void *unused);

/* For a handler: records `eqn` again, with each of its sub-programs walked by `handle`. An equation
 * that is not a control primitive's is just copied. */
values rebuild(sn_builder *builder, const sn_eqn *eqn, values in, eqn_handler handle, void *state);

/* Returns a program with the signature of `ir`, made by a walk with `handle`, or a failure. The
 * caller owns the result. */
sn_ir *rewrite(sn_ir *ir, eqn_handler handle, void *state);

/* ---- The steps of a rewrite ---- */

/* Old code, and a new builder that has inputs like its own. It is ready for a walk. */
typedef struct {
    sn_builder *builder;
    const code *code; /* The old code. */
    values args;      /* The new value of each leaf of its arguments. */
    values inputs;    /* `args`, and then a value for each extra. */
} opened_program;

/* Opens a whole program, with a builder of its own. Returns NULL after filling `whole`, whose
 * builder the caller must pass to builder_free, or else a failure for the caller to own. */
sn_value *open_program(opened_program *whole, sn_ir *ir);

/* Opens sub-program `sub` of `eqn`, with a child of `builder`. `in` is as a handler gets it. The
 * new sub-program closes over the values for the old one's extras, and has no static leaf. */
opened_program open_sub(sn_builder *builder, const sn_eqn *eqn, size_t sub, values in);

/* Walks what was opened, and ends its builder with the old signature. Returns the new program. */
sn_ir *walk_to_end(const opened_program *old, eqn_handler handle, void *state);

/* Returns the values, among all the operands `in`, for the extras of sub-program `sub`. */
values sub_extras(const sn_eqn *eqn, size_t sub, values in);

#endif
