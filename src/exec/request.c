/* The course of a request: what it asks for, when it is sent, and what its reply becomes. */
#include "exec/request.h"
#include "exec/batch_barrier.h"
#include "exec/gate.h"
#include "exec/host_result.h"
#include "exec/observer.h"
#include "exec/sharing.h"
#include "exec/task.h"

/* Whether the run's flags ask for this equation to come as an SN_REQUEST_EQUATION. */
static bool is_intercepted(const frame *home, const sn_eqn *eqn) {
    const sn_run *run = home->run;
    if (run_has_flag(run, SN_RUN_CHECKPOINTS) && (eqn->prim->effects & EFFECT_CHECKPOINT) != 0)
        return true;
    if (!run_has_flag(run, SN_RUN_EQUATIONS) || eqn->prim == &map_prim || eqn->prim == &once_prim)
        return false;
    return !(run_has_flag(run, SN_RUN_INNER) && frame_is_outermost(home));
}

bool eqn_needs_request(const frame *home, const sn_eqn *eqn) {
    if (eqn->effects == 0 && !run_has_flag(home->run, SN_RUN_EQUATIONS))
        return false;
    if ((eqn->prim->effects & (EFFECT_HOST | EFFECT_MODEL)) != 0)
        return true;
    return batch_barrier_applies(home, eqn) || is_intercepted(home, eqn);
}

bool sn_request_needed(const sn_request *request) {
    if (!request_has_equation(request))
        return true;

    const task *leader = task_of_request(request);
    if (!task_is_doomed(leader))
        return true;
    for (const task *follower = leader->followers; follower != NULL; follower = follower->next) {
        if (!task_is_doomed(follower))
            return true;
    }
    return false;
}

sn_value *sn_request_tags(const sn_request *request) {
    sn_value *tags = empty_list();
    if (!request_has_equation(request))
        return tags;

    for (const task *at = task_of_request(request); at->frame != NULL; at = at->frame->owner) {
        const sn_value *own = at->request.eqn->tags;
        for (size_t i = 0; own != NULL && i < own->length; i++)
            tags = list_append(tags, retain(own->items[i]));
    }
    return tags;
}

void request_send(task *self) {
    gates_add_busy(self->request.run, self->frame->gate);
    task_list_append(&task_exec(self)->ready, self);
}

/* ---- Finishing ---- */

static void tell_of_result(const task *self, sn_value *result) {
    if (self->watcher != NULL)
        self->watcher->settled(self->watcher, &self->request, self->reply, result);

    request_observer *observer = observer_of(&self->request);
    if (observer != NULL)
        observer->finished(observer, &self->request, self->reply, result);
}

/* Takes `result`, and finishes the task with it. The result of a model call was made by the
 * engine's own primitive, and any other must be checked. */
static void deliver_result(task *self, sn_value *result) {
    if (self->request.kind == SN_REQUEST_MODEL) {
        tell_of_result(self, result);
        task_finish_with(self, result);
        return;
    }
    self->failure = host_result_admit(self, result);
    tell_of_result(self, self->failure != NULL ? self->failure : result);
    release(result);
    task_finish(self);
}

static sn_value *result_of_reply(const task *self) {
    const sn_request *request = &self->request;
    if (request->kind == SN_REQUEST_MODEL && !failed(self->reply))
        return request->prim->finish(request->eqn, self->reply);
    return retain(self->reply);
}

void request_settle(task *self) {
    gates_drop_busy(self->request.run, self->frame->gate);
    if (self->is_batched) {
        batch_barrier_settle(self);
        return;
    }

    sn_value *result = result_of_reply(self);
    sharing_record(self, result);

    task *follower = self->followers;
    while (follower != NULL) {
        task *next = follower->next;
        gates_drop_busy(follower->request.run, follower->frame->gate);
        deliver_result(follower, retain(result));
        follower = next;
    }
    deliver_result(self, result);
}

/* ---- Filling in a request ----
 *
 * Each of these returns NULL when the request is ready to be made. If none is called for, it
 * returns the equation's result or failure instead. */

static sn_value *compose_model_request(task *self) {
    sn_request *request = &self->request;
    request->kind = SN_REQUEST_MODEL;
    request->args = request->prim->eval(request->eqn, self->operands);
    if (request->args == NULL)
        return request->prim->finish(request->eqn, NULL);
    if (failed(request->args))
        return retain(request->args);
    return NULL;
}

static bool has_only_zeros(const sn_value *tree) {
    if (!is_container(tree))
        return is_zero(tree) || tree->kind == SN_NONE;
    for (size_t i = 0; i < tree->length; i++) {
        if (!has_only_zeros(tree->items[i]))
            return false;
    }
    return true;
}

/* Whether this is a call of a backward rule with no feedback, which has none to pass on either. */
static bool pulls_no_feedback(const sn_prim *prim, const sn_value *tree) {
    enum { BACKWARD_RESIDUALS, BACKWARD_FEEDBACK };
    if (prim->role != SN_RULE_PULL_BWD)
        return false;
    const sn_value *feedback = sn_item(tree, BACKWARD_FEEDBACK);
    return feedback != NULL && has_only_zeros(feedback);
}

static sn_value *compose_host_request(task *self, sn_value *tree) {
    sn_request *request = &self->request;
    sn_prim *prim = request->prim;
    if (pulls_no_feedback(prim, tree))
        return sn_none();

    /* A derived primitive stands for one rule of the host's own. */
    request->rule = prim->role;
    if (prim->base != NULL)
        request->prim = prim->base;
    request->function = retain(request->prim->rules[request->rule]);
    if (request->function == NULL)
        return sn_fail(SN_FAULT_KEY, "%s has no %s rule", request->prim->name,
                       rule_names[request->rule]);
    request->args = retain(tree);
    return NULL;
}

static sn_value *compose_request(task *self, sn_value *tree) {
    sn_request *request = &self->request;
    if (is_intercepted(self->frame, request->eqn)) {
        request->kind = SN_REQUEST_EQUATION;
        request->args = retain(tree);
        return NULL;
    }
    if ((request->prim->effects & EFFECT_MODEL) != 0)
        return compose_model_request(self);
    return compose_host_request(self, tree);
}

/* ---- Starting ---- */

/* Returns the tree of a task's operands. A plain model call reads them where they lie, so it is
 * spared the allocation and gets none. */
static sn_value *operand_tree(const task *self) {
    const sn_request *request = &self->request;
    bool is_plain_model_call = (request->prim->effects & EFFECT_MODEL) != 0 &&
                               request->run->options.memo == NULL &&
                               !run_has_flag(request->run, SN_RUN_EQUATIONS);
    if (is_plain_model_call)
        return sn_none();
    return eqn_tree(request->eqn, self->operands);
}

/* Fills in the request, and returns NULL. If there is no need to ask, it returns the equation's
 * result or failure instead. */
static sn_value *prepare_request(task *self) {
    sn_value *tree = operand_tree(self);
    if (failed(tree))
        return tree;

    sn_value *result = compose_request(self, tree);
    if (result == NULL && self->request.kind != SN_REQUEST_EQUATION)
        result = sharing_recall(self, tree);
    release(tree);
    return result;
}

static bool comes_one_at_a_time(const sn_request *request) {
    if (run_has_flag(request->run, SN_RUN_SERIAL))
        return true;
    return request->kind == SN_REQUEST_EQUATION && run_has_flag(request->run, SN_RUN_SEQUENTIAL);
}

void request_start(task *self) {
    sn_request *request = &self->request;
    request->params = closed_params(request->eqn, self->operands);
    if (failed(request->params)) {
        task_finish_with(self, retain(request->params));
        return;
    }
    if (batch_barrier_applies(self->frame, request->eqn)) {
        batch_barrier_wait(self);
        return;
    }

    sn_value *result = prepare_request(self);
    request_observer *observer = observer_of(request);
    if (observer != NULL && request->args != NULL)
        observer->started(observer, request);

    if (result != NULL)
        deliver_result(self, result);
    else if (comes_one_at_a_time(request))
        gate_hold(&request->run->gate, self);
    else if (!sharing_follow(self))
        request_send(self);
}
