/* What the two derivatives of a fixpoint share.
 *
 * The state that a fixpoint gives is taken to solve `state = step(state)`. So its derivative does
 * not depend on the way there, and comes from one more step, taken at the result. That step's own
 * derivative is applied over and over, which is a fixpoint too. A second derivative therefore needs
 * nothing new, and is right even where the first stopped early.
 *
 * Any other result, such as an interpreter's context or a weight, does depend on the way. For those
 * the equation is differentiated as any loop is. The extra step takes the other carries as the loop
 * left them, just as it takes the values that the body closes over.
 *
 * Results are borrowed from the builder's pool, and a failure fails the build. */
#ifndef SN_TRANSFORM_FIXPOINT_H
#define SN_TRANSFORM_FIXPOINT_H

#include "ir/builder.h"

/* Returns the step of a fixpoint: its body without the test. The step takes all the inputs of the
 * body, extras included, as its arguments, and gives only the state. */
sn_ir *fixpoint_step(sn_builder *builder, const sn_eqn *eqn);

/* Returns a value for each argument of the step, from a value for each result and each operand. */
values step_arguments(sn_builder *builder, const sn_eqn *eqn, values results, values operands);

/* Returns how many times a derivative goes round the step, after its first pass. */
int64_t adjoint_iterations(const sn_eqn *eqn);

/* A loop over tangents or feedback, which is being built. */
typedef struct {
    sn_builder *body;
    values first;  /* What the first round starts from. */
    values before; /* The inputs of the body: what any round starts from. */
} derivative_loop;

/* Opens such a loop, with a child of `builder` for its body. */
derivative_loop open_derivative_loop(sn_builder *builder, values first);

/* Ends the body with the values `after` a round, and records the loop, which stops when they repeat
 * or after `max_iters` rounds. Returns the last values. `eqn` is the original fixpoint. */
values emit_derivative_loop(sn_builder *builder, const sn_eqn *eqn, const derivative_loop *loop,
                            values after, int64_t max_iters);

/* Ends `inner`, a child of `builder` that has no inputs, and records a run of it. Returns what
 * stands for its `outputs`. If it would call a model or the host, it runs only if the tangents or
 * the feedback in `cause` say something, and otherwise gives zeros. */
values emit_unless_silent(sn_builder *builder, values cause, sn_builder *inner, values outputs);

#endif
