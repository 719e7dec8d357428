/* What the files of reinterpret share. reinterpret.c explains the whole. */
#ifndef SN_TRANSFORM_REINTERPRET_INTERPRET_H
#define SN_TRANSFORM_REINTERPRET_INTERPRET_H

#include "ir/builder.h"

/* The state of the walk over one program or sub-program. */
typedef struct {
    const sn_interpreter *interpreter;
    sn_value *context; /* As the last handler left it. It is borrowed. */
} interpreter_state;

/* A sub-program that has been walked. Its builder is still open, so that it can gain inputs and
 * outputs for the context. */
typedef struct {
    sn_builder *builder;
    values outputs;
    sn_value *context; /* At its end. */
} interpreted_sub;

/* Passes each equation of a sub-program to the interpreter, starting from `context`. */
interpreted_sub interpret_sub(const sn_interpreter *interpreter, const opened_program *sub,
                              sn_value *context);

/* A control equation that is being entered. */
typedef struct {
    sn_builder *builder;
    interpreter_state *state;
    const sn_eqn *eqn;
    values operands;
    const sn_threading *threading; /* Never NULL. */
} entered_control;

/* Each of these records the equation anew, sets the state's context to the one after it, and
 * returns the equation's own results, borrowed from the pool. A failure fails the build. */

/* For a switch, an `attempt` or a `once`. */
values enter_branches(const entered_control *entered);

/* For a while loop, a fixpoint or a scan. */
values enter_loop(const entered_control *entered);

#endif
