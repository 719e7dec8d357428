/* Attaches reasoning state to the ids of tool calls, and reads it from them. An attachment is the
 * JSON of {state, index}. */
#include "model/reasoning_state.h"
#include "value/value.h"

NEVER_NULL static sn_value *call_with_state(sn_value *tool_call, sn_value *state, size_t index) {
    sn_value *carried = sn_build("{s:v, s:i}", "state", state, "index", (int64_t)index);
    sn_value *json = sn_to_json(carried);
    sn_value *id = sn_attach(sn_field(tool_call, "id"), json);
    sn_value *result = record_with(tool_call, "id", id);
    release(id);
    release(json);
    release(carried);
    return result;
}

sn_value *tool_calls_with_state(sn_value *tool_calls, sn_value *state) {
    if (state == NULL || state->kind == SN_NONE || failed(tool_calls))
        return tool_calls;

    sn_value *result = empty_list();
    for (size_t i = 0; i < item_count(tool_calls); i++)
        result = list_append(result, call_with_state(tool_calls->items[i], state, i));
    release(tool_calls);
    return result;
}

call_state state_of_call(const sn_value *tool_call, const sn_value *maker) {
    const sn_value *json = sn_attachment(sn_field(tool_call, "id"));
    if (json == NULL || maker == NULL)
        return (call_state){0};
    sn_value *carried = sn_from_json(json->bytes, json->length);
    if (failed_with(carried, SN_FAULT_MEMORY))
        return (call_state){.content = carried};

    call_state found = {0};
    const sn_value *state = sn_field(carried, "state");
    if (sn_equal(sn_field(state, "maker"), maker)) {
        found.content = retain(sn_field(state, "content"));
        found.index = (size_t)sn_as_int(sn_field(carried, "index"));
    }
    release(carried);
    return found;
}

sn_value *state_of_message(const sn_value *message, const sn_value *maker) {
    const sn_value *tool_calls = sn_field(message, "tool_calls");
    for (size_t i = 0; i < item_count(tool_calls); i++) {
        call_state state = state_of_call(tool_calls->items[i], maker);
        if (state.content != NULL)
            return state.content;
    }
    return NULL;
}
