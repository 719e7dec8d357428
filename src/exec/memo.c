/* Results by primitive, tree and params. */
#include "exec/machine.h"
#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    table results;
} memo_table;

static void release_result(void *result) { release(result); }

static void release_memo(void *object) {
    memo_table *m = object;
    table_free(&m->results, release_result);
    pthread_mutex_destroy(&m->lock);
    mem_free(m);
}

static const sn_host_class memo_class = {"memo", release_memo};

sn_value *sn_memo_new(void) {
    memo_table *m = mem_zeroed(1, sizeof *m);
    if (!m)
        return out_of_memory();
    pthread_mutex_init(&m->lock, NULL);
    return sn_host(&memo_class, m);
}

sn_value *memo_key(sn_prim *prim, sn_value *tree, sn_value *params) {
    return sn_build("(ivv)", (int64_t)(intptr_t)prim, tree, params ? params : empty_record());
}

sn_value *memo_find(sn_value *memo, sn_value *key) {
    memo_table *m = sn_as_host(memo, &memo_class);
    if (!m || failed(key))
        return NULL;
    pthread_mutex_lock(&m->lock);
    sn_value *result = retain(table_get(&m->results, key));
    pthread_mutex_unlock(&m->lock);
    return result;
}

sn_value *memo_store(sn_value *memo, sn_value *key, sn_value *result) {
    memo_table *m = sn_as_host(memo, &memo_class);
    if (failed(key) || failed(result))
        return retain(failed(key) ? key : result);
    if (!m)
        return sn_fail(SN_FAULT_TYPE, "%s is not a memo", SHOW(memo));
    pthread_mutex_lock(&m->lock);
    void **slot = table_slot(&m->results, key);
    if (slot && !*slot)
        *slot = retain(result);
    pthread_mutex_unlock(&m->lock);
    return slot ? sn_none() : out_of_memory();
}

sn_value *sn_memo_get(sn_value *memo, sn_prim *prim, sn_value *tree, sn_value *params) {
    sn_value *key = memo_key(prim, tree, params);
    return releasing(key, memo_find(memo, key));
}

sn_value *sn_memo_put(sn_value *memo, sn_prim *prim, sn_value *tree, sn_value *params,
                      sn_value *result) {
    sn_value *key = memo_key(prim, tree, params);
    return releasing(key, memo_store(memo, key, result));
}
