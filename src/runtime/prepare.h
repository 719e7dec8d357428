/* What a session does with a new call on its own thread, before the loop sees it. */
#ifndef SN_RUNTIME_PREPARE_H
#define SN_RUNTIME_PREPARE_H

#include "runtime/view.h"

/* Makes a call that has its route ready to be sent, and returns NULL. If its result is known
 * without asking, it returns that instead: a reply or a failure from the journal, or the failure
 * for a request that cannot be written or may not be sent. A call that `must_wait` gives NULL too,
 * and is not made ready. */
sn_value *prepare_call(const runtime_parts *runtime, model_call *call);

#endif
