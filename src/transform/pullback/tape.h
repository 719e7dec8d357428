/* The two passes of a pullback, and the tape that joins them.
 *
 * The forward pass copies the program, and notes on a tape the operands and results of each active
 * equation. The backward pass reads the tape from its end, and emits the equations that carry
 * feedback from each equation's results to its operands. The tape exists only while building: it
 * holds tracers, and all that is on it is borrowed from the builder's pool. */
#ifndef SN_TRANSFORM_PULLBACK_TAPE_H
#define SN_TRANSFORM_PULLBACK_TAPE_H

#include "transform/activity.h"

/* What the forward pass leaves for one active equation. */
typedef struct {
    values operands;
    values results;
    values saved; /* What its `save` rule or its host's forward rule kept. */
    /* For an equation whose sub-programs save residuals, and otherwise NULL. See control.h. */
    const struct saved_control *control;
} tape_entry;

typedef struct {
    const activity *active; /* Of the program or sub-program that the tape is for. */
    const sn_pullback_options *options;
    tape_entry *entries; /* By equation. pull_forward sets this. */
} pull_tape;

/* Records the tape's program on these inputs, extras included. It fills in the tape, and returns
 * the outputs. */
values pull_forward(sn_builder *builder, pull_tape *tape, values inputs);

/* Returns the feedback on each input, extras included, from that on each output. The builder may be
 * another than the forward pass had, and then closes over what it needs of that pass. */
values pull_backward(sn_builder *builder, const pull_tape *tape, values output_feedback);

#endif
