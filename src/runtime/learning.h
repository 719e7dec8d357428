/* How a route learns what its model does not take.
 *
 * An error only suggests a change, and it may have been the row's text that was refused. So the
 * change is tried on that one call. If a reply follows, the change is all that can have helped, and
 * the route makes it from then on. Only the loop's thread may use these functions, and it must not
 * hold the core's lock. */
#ifndef SN_RUNTIME_LEARNING_H
#define SN_RUNTIME_LEARNING_H

#include "provider/adaptation.h"
#include "runtime/runtime_core.h"

/* Returns the quirks to write a call's next attempt for: those of its route and its schema, with
 * the changes that the call is trying. */
unsigned quirks_for_call(const model_call *call);

/* Has a call try a change from its next attempt on. It returns false if the call has tried that
 * one already, or too many. */
bool try_adaptation(model_call *call, const adaptation *change);

/* Teaches a route the changes with which a call has just got a reply. Each new one has a notice. */
void learn_adaptations(runtime_core *core, const model_call *call);

#endif
