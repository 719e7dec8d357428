#include "optimize/meter.h"
#include "exec/machine.h"
#include <pthread.h>

typedef struct {
    request_hook request_hook;
    pthread_mutex_t lock;
    table replies;
    size_t budget, spent;
    bool refused, exhausted; /* the latter: a reply could not be kept */
    sn_value *log;           /* NULL unless it is watching */
    sn_value *(*pretend)(void *data, uint64_t row, const sn_value *site, sn_value *request);
    void *data;
} meter;

static sn_value *key_of(const sn_request *r) {
    return sn_build("(oio)", sn_request_order(r), (int64_t)r->rule,
                    memo_key(r->prim, r->args, r->kind == SN_REQUEST_MODEL ? NULL : r->params));
}

static sn_value *site_of(const meter *m, const sn_request *r) {
    return m->log && r->kind == SN_REQUEST_MODEL && r->run->options.row ? param_of(r->eqn, "site")
                                                                        : NULL;
}

static void write_log(meter *m, const sn_request *r, sn_value *reply) {
    if (site_of(m, r) && !failed(reply))
        m->log = list_append(m->log, sn_build("(ivovv)", (int64_t)r->run->options.row,
                                              site_of(m, r), sn_request_order(r), r->args, reply));
}

static sn_value *asked(request_hook *self, const sn_request *r) {
    meter *m = (meter *)self;
    sn_value *key = key_of(r);
    if (failed(key))
        return key;
    pthread_mutex_lock(&m->lock);
    sn_value *reply = site_of(m, r) && m->pretend
                          ? m->pretend(m->data, r->run->options.row, site_of(m, r), r->args)
                          : NULL;
    reply = reply ? reply : m->exhausted ? out_of_memory() : retain(table_get(&m->replies, key));
    if (reply) {
        write_log(m, r, reply);
    } else if (r->kind == SN_REQUEST_MODEL) {
        m->refused |= m->spent == m->budget;
        m->spent += !m->refused;
        reply = m->refused ? sn_fail(SN_FAULT_WITHHELD, "the budget is spent") : NULL;
    }
    pthread_mutex_unlock(&m->lock);
    return releasing(key, reply);
}

static void answered(request_hook *self, const sn_request *r, sn_value *reply) {
    meter *m = (meter *)self;
    if ((failed(reply) && reply->detail >= SN_FAULT_WITHHELD) || r->prim->flags & SN_PRIM_NO_MEMO)
        return;
    sn_value *key = key_of(r);
    pthread_mutex_lock(&m->lock);
    void **slot = failed(key) ? NULL : table_slot(&m->replies, key);
    m->exhausted |= !slot;
    if (slot && !*slot)
        *slot = retain(reply);
    write_log(m, r, reply);
    pthread_mutex_unlock(&m->lock);
    release(key);
}

static void release_reply(void *reply) { release(reply); }

static void release_meter(request_hook *self) {
    meter *m = (meter *)self;
    table_free(&m->replies, release_reply);
    release(m->log);
    pthread_mutex_destroy(&m->lock);
    mem_free(m);
}

sn_value *meter_new(size_t budget) {
    meter *m = mem_zeroed(1, sizeof *m);
    if (!m)
        return out_of_memory();
    *m = (meter){{asked, answered, release_meter}, .budget = budget};
    pthread_mutex_init(&m->lock, NULL);
    return sn_host(&request_hook_class, m);
}

static meter *locked(sn_value *value) {
    meter *m = value->object;
    pthread_mutex_lock(&m->lock);
    return m;
}

size_t meter_spent(sn_value *value) {
    meter *m = locked(value);
    size_t spent = m->spent;
    return pthread_mutex_unlock(&m->lock), spent;
}

bool meter_refused(sn_value *value) {
    meter *m = locked(value);
    bool refused = m->refused;
    return pthread_mutex_unlock(&m->lock), refused;
}

void meter_watch(sn_value *value,
                 sn_value *(*pretend)(void *data, uint64_t row, const sn_value *site,
                                      sn_value *request),
                 void *data) {
    meter *m = locked(value);
    m->log = empty_list();
    m->pretend = pretend;
    m->data = data;
    pthread_mutex_unlock(&m->lock);
}

sn_value *meter_log(sn_value *value) {
    meter *m = locked(value);
    sn_value *log = m->log;
    m->log = NULL;
    return pthread_mutex_unlock(&m->lock), log;
}
