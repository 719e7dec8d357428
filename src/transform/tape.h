/* What the forward pass of a pullback leaves for the backward pass. */
#ifndef SN_TRANSFORM_TAPE_H
#define SN_TRANSFORM_TAPE_H

#include "transform/derive.h"

typedef struct {
    values in, out;
    values saved;    /* a rule's, or the residuals of control flow */
    values backward; /* of control flow: a program for each sub-program */
} step;

typedef struct {
    const activity *a;
    const sn_pullback_options *options;
    step *steps; /* by equation */
} tape;

/* Records the code of t->a, fills in the tape, and gives the outputs. */
values pull_forward(sn_builder *b, tape *t, values in);
/* From feedback on the outputs to feedback on the inputs. `b` may be another builder, which then
 * closes over what it needs of the forward pass. */
values pull_backward(sn_builder *b, const tape *t, values feedback);

/* pull_control.c */
void save_control(sn_builder *b, const tape *t, const sn_eqn *eqn, step *s);
void pull_control(derivation *d, const activity *a, const step *s);

#endif
