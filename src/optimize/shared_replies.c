/* Keeping replies by their request and its address. */
#include "optimize/shared_replies.h"
#include "exec/memo.h"

sn_value *shared_reply_key(const sn_request *request) {
    /* A model sees only the request, whereas host code sees the equation's params too. */
    sn_value *params = request->params;
    if (request->kind == SN_REQUEST_MODEL)
        params = NULL;

    sn_value *content = memo_key(request->prim, request->args, params);
    sn_value *address = sn_request_order(request);
    return sn_build("(oio)", address, (int64_t)request->rule, content);
}

bool is_shareable_reply(const sn_request *request, const sn_value *reply) {
    if (sn_prim_has_flag(request->prim, SN_PRIM_NO_MEMO))
        return false;
    /* The faults from SN_FAULT_WITHHELD on say that the call was not made, or that the run ended.
     */
    return !failed(reply) || sn_failure_fault(reply) < SN_FAULT_WITHHELD;
}

sn_value *shared_replies_find(const shared_replies *replies, const sn_value *key) {
    if (replies->exhausted)
        return out_of_memory();
    return retain(table_get(&replies->by_key, key));
}

void shared_replies_add(shared_replies *replies, sn_value *key, sn_value *reply) {
    void **slot = NULL;
    if (!failed(key))
        slot = table_slot(&replies->by_key, key);
    if (slot == NULL)
        replies->exhausted = true;
    else if (*slot == NULL)
        *slot = retain(reply);
}

static void release_reply(void *reply) { release(reply); }

void shared_replies_free(shared_replies *replies) { table_free(&replies->by_key, release_reply); }
