/* Calls that linger: they were cancelled in flight, and the journal still wants their replies.
 *
 * Such a call has no place among those in flight, so a server that stalls on it holds up no other.
 * It is paid for all the same, so its cost stays reserved. Only the loop's thread may use these
 * functions. */
#ifndef SN_RUNTIME_LINGERING_H
#define SN_RUNTIME_LINGERING_H

#include "runtime/runtime_core.h"

/* Takes a call out of those in flight, and leaves its request open. */
void start_lingering(runtime_core *core, model_call *call);

/* Takes a call out of those that linger, because its request has ended. */
void stop_lingering(runtime_core *core, model_call *call);

/* Gives up the call that has lingered longest, if no more requests may be open at once. */
void make_room_for_request(runtime_core *core);

/* Gives up all the calls that linger. */
void abort_lingering_calls(runtime_core *core);

#endif
