/* Sharing the result of a request with equal ones, through a memo and the table of leaders. */
#include "exec/sharing.h"
#include "exec/gate.h"
#include "exec/memo.h"
#include "exec/task.h"

/* A shared key is a tuple of these. It includes the memo because one table has the leaders of all
 * the executor's runs, and only runs with the same memo share results. */
enum { SHARED_KEY_MEMO, SHARED_KEY_CALL };

sn_value *sharing_recall(task *asking, sn_value *tree) {
    const sn_request *request = &asking->request;
    sn_value *memo = request->run->options.memo;
    if (memo == NULL || (request->prim->flags & SN_PRIM_NO_MEMO) != 0)
        return NULL;

    sn_value *call_key = memo_key(request->eqn->prim, tree, request->params);
    sn_value *shared_key = sn_build("(vo)", memo, call_key);
    if (failed(shared_key))
        return shared_key;

    sn_value *known = memo_find(memo, shared_key->items[SHARED_KEY_CALL]);
    if (known != NULL) {
        release(shared_key);
        return known;
    }
    asking->shared_key = shared_key;
    return NULL;
}

bool sharing_follow(task *asking) {
    if (asking->shared_key == NULL)
        return false;

    /* A table that cannot grow only saves less. */
    void **slot = table_slot(&task_exec(asking)->leaders, asking->shared_key);
    if (slot == NULL)
        return false;
    if (*slot == NULL) {
        *slot = asking;
        return false;
    }

    task *leader = *slot;
    asking->next = leader->followers;
    leader->followers = asking;
    replace_value(&asking->shared_key, NULL);
    gates_add_busy(asking->request.run, asking->frame->gate);
    return true;
}

void sharing_record(task *leader, sn_value *result) {
    sn_value *shared_key = leader->shared_key;
    if (shared_key == NULL)
        return;

    /* A request that was held at a gate has a key, but another may be the leader for it. */
    table *leaders = &task_exec(leader)->leaders;
    if (table_get(leaders, shared_key) == leader)
        table_remove(leaders, shared_key);

    if (failed(result))
        return;
    sn_value *memo = shared_key->items[SHARED_KEY_MEMO];
    sn_value *failure = memo_store(memo, shared_key->items[SHARED_KEY_CALL], result);
    release(failure); /* A memo that cannot grow only saves less. */
}
