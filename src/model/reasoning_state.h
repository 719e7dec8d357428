/* How a model's reasoning gets from its reply to the request that brings the tools' results.
 *
 * A reply that calls tools may have a "state": {maker, content}. The maker names the model, the
 * server and the protocol. The content is whatever that protocol must send back.
 *
 * Every tool loop has to copy a call's id into its history. So the state travels as the attachment
 * of that id, which no type, prompt, output or journal key shows. It goes wherever the id goes and
 * nowhere else, and a reply from the journal attaches it anew. */
#ifndef SN_MODEL_REASONING_STATE_H
#define SN_MODEL_REASONING_STATE_H

#include "value/layout.h"

/* Takes a reply's list of tool calls, or a failure, and returns it with `state` attached to each
 * id. If `state` is NULL or none, it returns the list as it is. */
NEVER_NULL sn_value *tool_calls_with_state(sn_value *tool_calls, sn_value *state);

typedef struct {
    /* Owned. It is NULL if there is no state for this maker, and may be the failure for memory. */
    sn_value *content;
    size_t index; /* The place that the call had among those of its reply. */
} call_state;

/* Returns the state that a tool call of a message carries, if `maker` made it. */
call_state state_of_call(const sn_value *tool_call, const sn_value *maker);

/* Returns the content of the first such state among a message's tool calls, or NULL. It fails only
 * for memory. */
sn_value *state_of_message(const sn_value *message, const sn_value *maker);

#endif
