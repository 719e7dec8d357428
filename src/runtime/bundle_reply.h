/* The end of a bundle: each member gets its own part of what came back. Only the loop's thread may
 * use these functions. Each takes a carrier that is in no queue or list. */
#ifndef SN_RUNTIME_BUNDLE_REPLY_H
#define SN_RUNTIME_BUNDLE_REPLY_H

#include "provider/response.h"
#include "runtime/runtime_core.h"

/* Ends a carrier's last attempt. A reply is staged text by text, each with its share of the tokens
 * and the cost. A request that was refused is sent again in halves, so that only the text at fault
 * fails. */
void settle_bundle(runtime_core *core, model_call *carrier, const response_outcome *outcome,
                   double now);

/* Finishes all the members with `result`, which it takes. */
void finish_bundle(runtime_core *core, model_call *carrier, sn_value *result);

#endif
