/* Turning equations into requests, and replies into results. */
#include "exec/machine.h"

static bool is_offered(const frame *f, const sn_eqn *eqn) {
    unsigned flags = f->run->options.flags;
    if (flags & SN_RUN_CHECKPOINTS && eqn->prim->effects & EFFECT_CHECKPOINT)
        return true;
    return flags & SN_RUN_EQUATIONS && eqn->prim != &map_prim && eqn->prim != &once_prim &&
           (f->owner->frame || !(flags & SN_RUN_INNER));
}

static bool meets(const frame *f, const sn_eqn *eqn) {
    return eqn->prim->rules[SN_RULE_BATCH] && f->gate &&
           !(f->run->options.flags & SN_RUN_ROW_BY_ROW);
}

bool wants_request(const frame *f, const sn_eqn *eqn) {
    return eqn->prim->effects & (EFFECT_HOST | EFFECT_MODEL) || meets(f, eqn) || is_offered(f, eqn);
}

bool sn_request_needed(const sn_request *request) {
    const task *t = (const task *)request;
    if (request->kind >= SN_REQUEST_TICK || !is_doomed(t->frame, index_of(t)))
        return true;
    for (const task *other = t->followers; other; other = other->next)
        if (!is_doomed(other->frame, index_of(other)))
            return true;
    return false;
}

void request_send(task *t) {
    count_busy(t->frame, t->frame->gate, 1, true);
    list_add(&t->request.run->exec->ready, t);
}

/* ---- Results ---- */

static bool spreads_zero(const sn_value *value) { return is_zero(value); }

sn_value *admit_result(const task *t, sn_value *result, bool rows) {
    static const sn_value lone = {.kind = SN_HOLE};
    if (failed(result))
        return result;
    const sn_eqn *eqn = t->request.eqn;
    const sn_value *shape = eqn->out_shape ? eqn->out_shape : &lone;
    bool backward = eqn->prim->role == SN_RULE_PULL_BWD;
    sn_value *leaves = shape_leaves(shape, result, backward ? is_whole_feedback : spreads_zero);
    for (size_t i = 0; !rows && !failed(leaves) && i < leaves->length; i++) {
        sn_value *leaf = type_admit(eqn->code->types[eqn->out + i], leaves->items[i]);
        if (failed(leaf))
            leaves = releasing(leaves, failure_at_hole(leaf, shape, i));
        else
            leaves->items[i] = releasing(leaves->items[i], leaf);
    }
    const char *name = eqn->prim->base ? eqn->prim->base->name : eqn->prim->name;
    if (t->request.kind == SN_REQUEST_EQUATION)
        return releasing(result, failure_prefixed(leaves, "the answer for %s", name));
    return releasing(result, failure_prefixed(leaves, "the %s rule of %s: its result",
                                              rule_names[t->request.rule], name));
}

/* Takes a result that the program has not made itself. */
static void finish_checked(task *t, sn_value *result) {
    sn_value *leaves = admit_result(t, result, false);
    for (size_t i = 0; !failed(leaves) && i < leaves->length; i++)
        t->out[i] = retain(leaves->items[i]);
    t->failure = failed(leaves) ? retain(leaves) : NULL;
    release(leaves);
    task_finish(t);
}

static void deliver(task *t, sn_value *result) {
    t->request.kind == SN_REQUEST_MODEL ? task_finish_with(t, result) : finish_checked(t, result);
}

void request_settle(task *t) {
    count_busy(t->frame, t->frame->gate, -1, true);
    if (t->meeting) {
        meeting_settle(t);
        return;
    }
    bool answered = t->request.kind == SN_REQUEST_MODEL && !failed(t->reply);
    sn_value *result =
        answered ? t->request.prim->finish(t->request.eqn, t->reply) : retain(t->reply);
    if (t->memo_key) {
        if (table_get(&t->request.run->exec->leaders, t->memo_key) == t)
            table_remove(&t->request.run->exec->leaders, t->memo_key);
        if (!failed(result)) /* a memo that cannot grow only saves less */
            release(memo_store(t->request.run->options.memo, t->memo_key->items[1], result));
    }
    for (task *other = t->followers, *next; other; other = next) {
        next = other->next;
        count_busy(other->frame, other->frame->gate, -1, true);
        deliver(other, retain(result));
    }
    deliver(t, result);
}

/* ---- Starting ---- */

/* Gives true if the run's memo answers the request, now or when an equal one has its reply. */
static bool is_remembered(task *t, sn_value *tree, bool may_follow) {
    sn_value *memo = t->request.run->options.memo;
    if (!memo || t->request.prim->flags & SN_PRIM_NO_MEMO)
        return false;
    sn_value *key = sn_build("(vo)", memo, memo_key(t->request.eqn->prim, tree, t->request.params));
    sn_value *known = failed(key) ? retain(key) : memo_find(memo, key->items[1]);
    void **leader = known || !may_follow ? NULL : table_slot(&t->request.run->exec->leaders, key);
    if (!known && !(leader && *leader)) {
        if (leader)
            *leader = t;
        t->memo_key = key;
        return false;
    }
    release(key);
    if (known) {
        deliver(t, known);
        return true;
    }
    t->next = ((task *)*leader)->followers;
    ((task *)*leader)->followers = t;
    count_busy(t->frame, t->frame->gate, 1, true);
    return true;
}

static bool is_all_zero(const sn_value *tree) {
    for (size_t i = 0; is_container(tree) && i < tree->length; i++)
        if (!is_all_zero(tree->items[i]))
            return false;
    return is_container(tree) || is_zero(tree) || tree->kind == SN_NONE;
}

/* Fills in the request from the operands' tree. Gives the result instead if none is called for. */
static sn_value *compose(task *t, sn_value *tree) {
    sn_request *r = &t->request;
    sn_prim *prim = r->prim;
    if (is_offered(t->frame, r->eqn)) {
        r->kind = SN_REQUEST_EQUATION;
    } else if (prim->effects & EFFECT_MODEL) {
        r->kind = SN_REQUEST_MODEL;
        r->args = prim->eval(r->eqn, t->in);
        return !r->args ? prim->finish(r->eqn, NULL) : failed(r->args) ? retain(r->args) : NULL;
    } else if (prim->role == SN_RULE_PULL_BWD && sn_item(tree, 1) && is_all_zero(tree->items[1])) {
        return sn_none();
    } else {
        r->rule = prim->role;
        r->prim = prim->base ? prim->base : prim;
        r->function = retain(r->prim->rules[r->rule]);
        if (!r->function)
            return sn_fail(SN_FAULT_KEY, "%s has no %s rule", r->prim->name, rule_names[r->rule]);
    }
    r->args = retain(tree);
    return NULL;
}

void request_start(task *t) {
    sn_request *r = &t->request;
    r->params = closed_params(r->eqn, t->in);
    if (!failed(r->params) && meets(t->frame, r->eqn)) {
        t->meeting = true;
        gate_hold(t, t->frame->gate);
        return;
    }
    bool needs_tree =
        r->run->options.memo || !(r->prim->effects & EFFECT_MODEL) || r->flags & SN_RUN_EQUATIONS;
    sn_value *tree = failed(r->params) ? retain(r->params)
                     : needs_tree      ? eqn_tree(r->eqn, t->in)
                                       : sn_none();
    sn_value *result = failed(tree) ? retain(tree) : compose(t, tree);
    bool offered = r->kind == SN_REQUEST_EQUATION;
    bool held = r->flags & SN_RUN_SERIAL || (offered && r->flags & SN_RUN_SEQUENTIAL);
    if (result)
        deliver(t, result);
    else if (offered || !is_remembered(t, tree, !held))
        held ? gate_hold(t, &r->run->gate) : request_send(t);
    release(tree);
}
