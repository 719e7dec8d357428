/* Which equations of a frame wait, and for what.
 *
 * A frame looks at its equations in order, once each. One that lacks an operand waits for that
 * variable. One with an ordered effect waits for its turn, which comes when all before it have
 * finished. When the wait ends the equation is ready, and the frame looks at it again. */
#ifndef SN_EXEC_WAITS_H
#define SN_EXEC_WAITS_H

#include "exec/machine.h"

/* Returns a table for mem_free, or NULL when memory runs out. Each equation before
 * `first_unfinished` has finished, and none from there on has. */
wait_table *waits_new(const code *frame_code, uint32_t first_unfinished);

/* Makes an equation wait until `variable` is set. */
void waits_await_variable(wait_table *waits, uint32_t eqn_index, uint32_t variable);

/* Makes ready the equations that wait for `variable`. */
void waits_variable_set(wait_table *waits, uint32_t variable);

/* Whether each equation before this one has finished. */
bool waits_has_turn(const wait_table *waits, uint32_t eqn_index);

/* Makes an equation wait until it has its turn. */
void waits_await_turn(wait_table *waits, uint32_t eqn_index);

/* Notes whether the driver has the request of an equation that is a model call. */
void waits_set_asking(wait_table *waits, uint32_t eqn_index, bool is_asking);

/* Whether an equation before this one may have a model request that the driver has yet to get. */
bool waits_has_calls_before(const wait_table *waits, const code *frame_code, uint32_t eqn_index);

/* Notes that an equation has finished. If that gives a waiting one its turn, it becomes ready. */
void waits_eqn_finished(wait_table *waits, uint32_t eqn_index);

/* Takes the equation that became ready last. It returns false if none is ready. */
bool waits_take_ready(wait_table *waits, uint32_t *eqn_index);

#endif
