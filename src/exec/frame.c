/* The life of a frame: its variables, its failure and its place in the queue. advance.c runs it. */
#include "exec/frame.h"
#include "exec/task.h"
#include "exec/waits.h"
#include <string.h>

/* Returns the gate of the innermost map around the frames of `owner`, or NULL. */
static gate *gate_inside(task *owner) {
    if (owner->frame == NULL)
        return NULL;
    if (owner->request.prim == &map_prim || owner->request.prim == &once_prim)
        return &owner->gate;
    return owner->frame->gate;
}

frame *frame_new(const code *frame_code, task *owner, size_t sub, size_t index) {
    /* Each row of a batch has a frame, so a frame is one allocation: the struct, then its slots,
     * its scratch room and its counts of uses. */
    size_t slots_size = frame_code->var_count * sizeof(sn_value *);
    size_t scratch_size = frame_code->widest * sizeof(sn_value *);
    size_t uses_size = frame_code->var_count * sizeof(uint32_t);
    frame *self = mem_alloc(sizeof *self + slots_size + scratch_size + uses_size);
    if (self == NULL)
        return NULL;

    sn_value **scratch = self->slots + frame_code->var_count;
    *self = (frame){.code = frame_code,
                    .run = owner->request.run,
                    .owner = owner,
                    .gate = gate_inside(owner),
                    .index = index,
                    .sub = sub,
                    .scratch = scratch,
                    .uses_left = (uint32_t *)(void *)(scratch + frame_code->widest)};
    memset((void *)self->slots, 0, slots_size);
    memcpy(self->uses_left, frame_code->uses, uses_size);

    /* The fuel is paid here for all the equations. A frame without any costs some too. */
    self->run->exec->fuel -= (long)frame_code->eqn_count + 1;
    return self;
}

void frame_free(frame *self) {
    for (size_t i = 0; i < self->code->var_count; i++)
        release(self->slots[i]);
    release(self->failure);
    mem_free(self->waits);
    mem_free(self);
}

void frame_set(frame *self, uint32_t variable, sn_value *value) {
    if (self->uses_left[variable] == 0) {
        release(value);
        return;
    }

    self->slots[variable] = as_variable(self->code, variable, value);
    if (self->waits != NULL)
        waits_variable_set(self->waits, variable);
}

/* ---- The end of an equation ---- */

void frame_finish_eqn(frame *self, uint32_t eqn_index) {
    if (self->waits != NULL)
        waits_eqn_finished(self->waits, eqn_index);
}

static bool has_failed_before(const frame *self, uint32_t eqn_index) {
    return self->failure != NULL && self->failed_eqn < eqn_index;
}

void frame_fail(frame *self, uint32_t eqn_index, sn_value *failure) {
    sn_run *run = self->run;
    if (failure != skipped()) {
        run->exec->setbacks++;
        failure = failure_at_eqn(failure, &self->code->eqns[eqn_index]);
        if (ends_run(failure) && run->stopped == NULL)
            run->stopped = retain(failure);
    }

    if (has_failed_before(self, eqn_index)) {
        release(failure);
        return;
    }
    replace_value(&self->failure, failure);
    self->failed_eqn = eqn_index;
}

/* Sets the results of an equation to the leaves of `tree`. Returns NULL, or a failure if the tree
 * has the wrong shape. */
static sn_value *set_from_tree(frame *self, const sn_eqn *eqn, sn_value *tree, sn_value **leaves) {
    sn_value *failure = shape_match(eqn->out_shape, tree, leaves, is_whole_feedback);
    if (failure != NULL)
        return failure_prefixed(failure, "%s: the result", eqn->prim->name);

    for (uint32_t i = 0; i < eqn->out_count; i++)
        frame_set(self, eqn->out + i, retain(leaves[i]));
    return NULL;
}

void frame_store_result(frame *self, uint32_t eqn_index, sn_value *result, sn_value **leaves) {
    if (failed(result)) {
        frame_fail(self, eqn_index, result);
        return;
    }

    const sn_eqn *eqn = &self->code->eqns[eqn_index];
    if (eqn->out_shape == NULL) {
        frame_set(self, eqn->out, result);
        frame_finish_eqn(self, eqn_index);
        return;
    }

    sn_value *failure = set_from_tree(self, eqn, result, leaves);
    release(result);
    if (failure != NULL)
        frame_fail(self, eqn_index, failure);
    else
        frame_finish_eqn(self, eqn_index);
}

bool frame_is_doomed(const frame *self, uint32_t eqn_index) {
    if (self->run->stopped != NULL)
        return true;

    for (;;) {
        if (has_failed_before(self, eqn_index))
            return true;
        if (frame_is_outermost(self))
            return false;

        const task *owner = self->owner;
        if (owner->failure != NULL && owner->failed_index < self->index)
            return true;
        self = owner->frame;
        eqn_index = task_eqn_index(owner);
    }
}

void frame_skip_if_doomed(frame *self) {
    bool failed_at_start = self->failure != NULL && self->failed_eqn == 0;
    if (failed_at_start || !frame_is_doomed(self, 0))
        return;
    replace_value(&self->failure, skipped());
    self->failed_eqn = 0;
}

/* ---- The executor's queue ---- */

void frame_enqueue(frame *self) {
    if (self->is_queued)
        return;
    self->is_queued = true;
    self->next_queued = NULL;

    sn_exec *exec = self->run->exec;
    if (exec->first_queued == NULL)
        exec->first_queued = self;
    else
        exec->last_queued->next_queued = self;
    exec->last_queued = self;
}

frame *frame_dequeue(sn_exec *exec) {
    frame *first = exec->first_queued;
    exec->first_queued = first->next_queued;
    first->is_queued = false;
    return first;
}
