/* The memo: results by primitive, operands and params. Runs on any threads may share one. */
#include "exec/memo.h"
#include "value/repr.h"
#include <pthread.h>

typedef struct {
    pthread_mutex_t lock;
    table results; /* The memo owns the items. */
} memo_table;

static void release_result(void *result) { release(result); }

static void release_memo(void *object) {
    memo_table *store = object;
    table_free(&store->results, release_result);
    pthread_mutex_destroy(&store->lock);
    mem_free(store);
}

static const sn_host_class memo_class = {.name = "memo", .release = release_memo};

sn_value *sn_memo_new(void) {
    memo_table *store = mem_zeroed(1, sizeof *store);
    if (store == NULL)
        return out_of_memory();
    pthread_mutex_init(&store->lock, NULL);
    return sn_host(&memo_class, store);
}

sn_value *memo_key(sn_prim *prim, sn_value *tree, sn_value *params) {
    if (params == NULL)
        params = empty_record();
    return sn_build("(ivv)", (int64_t)(intptr_t)prim, tree, params);
}

sn_value *memo_find(sn_value *memo, sn_value *key) {
    memo_table *store = sn_as_host(memo, &memo_class);
    if (store == NULL || failed(key))
        return NULL;

    pthread_mutex_lock(&store->lock);
    sn_value *result = retain(table_get(&store->results, key));
    pthread_mutex_unlock(&store->lock);
    return result;
}

sn_value *memo_store(sn_value *memo, sn_value *key, sn_value *result) {
    if (failed(key))
        return retain(key);
    if (failed(result))
        return retain(result);
    memo_table *store = sn_as_host(memo, &memo_class);
    if (store == NULL)
        return sn_fail(SN_FAULT_TYPE, "%s is not a memo", SHOW(memo));

    pthread_mutex_lock(&store->lock);
    void **slot = table_slot(&store->results, key);
    if (slot != NULL && *slot == NULL)
        *slot = retain(result);
    pthread_mutex_unlock(&store->lock);

    if (slot == NULL)
        return out_of_memory();
    return NULL;
}

sn_value *sn_memo_get(sn_value *memo, sn_prim *prim, sn_value *tree, sn_value *params) {
    sn_value *key = memo_key(prim, tree, params);
    sn_value *result = memo_find(memo, key);
    release(key);
    return result;
}

sn_value *sn_memo_put(sn_value *memo, sn_prim *prim, sn_value *tree, sn_value *params,
                      sn_value *result) {
    sn_value *key = memo_key(prim, tree, params);
    sn_value *failure = memo_store(memo, key, result);
    release(key);
    if (failure != NULL)
        return failure;
    return sn_none();
}
