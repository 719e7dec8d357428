/* Tells a runtime's hook of each call of a model or a tool. See sn_runtime_on_call.
 *
 * The hook is called when the executor makes a result of the call's reply. Every reply passes
 * there, whoever gave it and however it travelled, and by then it is in the journal. All of this
 * runs on the session's thread. */
#ifndef SN_RUNTIME_CALL_HOOK_H
#define SN_RUNTIME_CALL_HOOK_H

#include "runtime/call_tally.h"

/* It is all zero if there is no hook. */
typedef struct {
    sn_call_handler *handler;
    void *data;
} call_hook;

/* Has the hook told of the end of a request that the executor has just handed out, if that is for a
 * model or a tool. It returns false when memory runs out. */
bool call_hook_follow(call_hook hook, sn_request *request);

/* Says what the runtime has done for a model request that is about to get its reply. It does
 * nothing if no hook follows the request. */
void call_hook_note_tally(const sn_request *request, const call_tally *tally);

#endif
