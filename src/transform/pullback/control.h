/* A pullback through control flow: calls, attempts, switches, loops and maps.
 *
 * Each sub-program becomes two. Its forward program gives what it gave before, and also its
 * residuals: the values computed inside it that its backward program needs. The backward program
 * takes those and the feedback, and gives feedback on the operands. So no equation of the original
 * runs twice, and no model is asked the same question again. */
#ifndef SN_TRANSFORM_PULLBACK_CONTROL_H
#define SN_TRANSFORM_PULLBACK_CONTROL_H

#include "transform/pullback/tape.h"

/* What the forward pass leaves for a control equation.
 *
 * The backward program of a branch takes the feedback on the active results, and then all the
 * `residuals`. That of a loop's body takes the feedback on the active carries, a row of each of the
 * `residuals`, and then a row of the feedback on each other active result. That of a loop's
 * condition takes a note on its decision, and then a row of each of the `condition_residuals`. */
typedef struct saved_control {
    values backward; /* A program for each sub-program. */
    /* Those of all the branches, or those of a loop's body. For a loop, each is a list with a row
     * for each step, and the first is there only to count the steps. */
    values residuals;
    /* Those of a while loop's condition, as lists too. The first has the condition's decisions. */
    values condition_residuals;
} saved_control;

/* Whether the backward program of sub-program `sub` has an output for the feedback on this operand.
 * Its outputs are in the order of the operands. */
bool backward_gives_feedback(const activity *active, const sn_eqn *eqn, size_t sub, size_t operand);

/* Records an active control equation on the operands in `entry`, and fills in the rest of that. */
void save_control(sn_builder *builder, const pull_tape *tape, const sn_eqn *eqn, tape_entry *entry);

/* The `pull` rule of every equation that is entered, but for the state of a fixpoint. */
void pull_control(derivation *rule, const activity *active, const saved_control *saved);

/* The `pull` rule of a fixpoint. `saved` is NULL unless feedback also goes through its body. */
void pull_fixpoint(derivation *rule, const activity *active, const saved_control *saved);

#endif
