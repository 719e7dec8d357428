/* Putting off a model request until those before it in its row have been made.
 *
 * Requests come as soon as their operands exist, which need not be in program order. That matters
 * only to a driver that shares out stored replies among equal requests by their order. */
#ifndef SN_EXEC_DEFERRAL_H
#define SN_EXEC_DEFERRAL_H

#include "value/value.h"

/* Whether a model request that has been handed out may be deferred: some call before it in its
 * innermost row has yet to be made, and it has not been deferred before. */
bool request_is_early(const sn_request *request);

/* Takes back such a request in place of a reply. It comes again when it is no longer early, or when
 * nothing else can move. */
void request_defer(sn_request *request);

/* ---- For the executor's main loop ---- */

/* Notes that a model request is being handed out. */
void deferral_note_made(const sn_request *request);

/* Makes ready the deferred requests whose time has come, and returns whether there are any. */
bool deferral_release(sn_exec *exec);

#endif
