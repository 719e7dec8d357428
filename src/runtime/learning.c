/* Trying changes on one call, and keeping those that help. */
#include "runtime/learning.h"
#include "provider/responses_input.h"

/* Returns the quirks that the call's changes flip. */
static unsigned quirks_on_trial(const model_call *call) {
    unsigned on_trial = 0;
    for (size_t i = 0; i < call->adaptation_count; i++)
        on_trial |= call->adaptations[i]->quirk_to_flip;
    return on_trial;
}

static bool is_schema_refused(const model_route *route, const sn_value *schema) {
    if (schema == NULL || route->refused_schemas.count == 0)
        return false;
    return table_get(&route->refused_schemas, schema) != NULL;
}

/* After a resume, the route has not yet learned that the model has moved. */
static bool continues_on_responses(const model_call *call) {
    const model_target *target = &call->route->target;
    return target->responses_url != NULL &&
           carries_responses_state(call->request.messages, target->maker);
}

unsigned quirks_for_call(const model_call *call) {
    unsigned known = call->route->quirks;
    if (is_schema_refused(call->route, call->request.schema))
        known |= QUIRK_NO_SCHEMA;
    if (!(known & QUIRK_RESPONSES) && continues_on_responses(call))
        known |= QUIRK_RESPONSES;
    unsigned on_trial = quirks_on_trial(call);
    return (known & ~on_trial) | (call->trial_quirks & on_trial);
}

bool try_adaptation(model_call *call, const adaptation *change) {
    if (call->adaptation_count == MAX_ADAPTATIONS ||
        (quirks_on_trial(call) & change->quirk_to_flip))
        return false;
    call->adaptations[call->adaptation_count] = change;
    call->adaptation_count++;
    call->trial_quirks = call->quirks ^ change->quirk_to_flip;
    return true;
}

/* The next two return whether the route has learned something new. Another call may have taught it
 * first. */

static bool learn_refused_schema(model_route *route, sn_value *schema) {
    void **slot = table_slot(&route->refused_schemas, schema);
    if (slot == NULL || *slot != NULL)
        return false;
    *slot = route; /* Any pointer but NULL will do. */
    return true;
}

static bool learn_quirk(model_route *route, quirk flipped, unsigned accepted_quirks) {
    if (((route->quirks ^ accepted_quirks) & flipped) == 0)
        return false;
    atomic_fetch_xor(&route->quirks, flipped);
    return true;
}

void learn_adaptations(runtime_core *core, const model_call *call) {
    model_route *route = call->route;
    for (size_t i = 0; i < call->adaptation_count; i++) {
        const adaptation *change = call->adaptations[i];
        bool is_new;
        if (change->is_for_one_schema)
            is_new = learn_refused_schema(route, call->request.schema);
        else
            is_new = learn_quirk(route, change->quirk_to_flip, call->quirks);
        if (!is_new)
            continue;

        buffer notice = {0};
        buffer_printf(&notice, "%s does not take %s, so %s", route->target.name->bytes,
                      change->refused, change->remedy);
        core_add_notice(core, buffer_finish(&notice));
    }
}
