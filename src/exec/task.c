/* Making tasks, ending them, and keeping them on lists. */
#include "exec/task.h"

task *task_new(frame *home, const sn_eqn *eqn, sn_value *const *operands) {
    size_t value_count = (size_t)eqn->in_count + eqn->out_count;
    task *self = mem_zeroed(1, sizeof *self + value_count * sizeof(sn_value *));
    if (self == NULL)
        return NULL;

    /* The flags come from the task above and not from the run, since an attempt adds one. */
    const sn_request *above = &home->owner->request;
    self->request = (sn_request){.kind = SN_REQUEST_HOST,
                                 .run = home->run,
                                 .tag = above->tag,
                                 .flags = above->flags,
                                 .eqn = eqn,
                                 .prim = eqn->prim,
                                 .overlaps = eqn->overlaps};
    self->frame = home;
    self->results = self->operands + eqn->in_count;
    for (uint32_t i = 0; i < eqn->in_count; i++)
        self->operands[i] = retain(operands[i]);

    home->running_tasks++;
    return self;
}

/* Frees a task that has given away its results and its failure, and lets its frame go on. */
static void task_retire(task *self) {
    frame *home = self->frame;
    for (uint32_t i = 0; i < self->request.eqn->in_count; i++)
        release(self->operands[i]);
    release(self->request.function);
    release(self->request.args);
    release(self->request.params);
    release(self->order);
    release(self->shared_key);
    release(self->reply);
    mem_free((void *)self->gate.held);
    mem_free(self->names);
    mem_free(self);

    home->running_tasks--;
    frame_enqueue(home);
}

void task_finish(task *self) {
    const sn_eqn *eqn = self->request.eqn;
    for (uint32_t i = 0; i < eqn->out_count && self->failure == NULL; i++) {
        if (failed(self->results[i]))
            self->failure = retain(self->results[i]);
    }

    if (self->failure != NULL) {
        for (uint32_t i = 0; i < eqn->out_count; i++)
            release(self->results[i]);
        frame_fail(self->frame, task_eqn_index(self), self->failure);
    } else {
        for (uint32_t i = 0; i < eqn->out_count; i++)
            frame_set(self->frame, eqn->out + i, self->results[i]);
        frame_finish_eqn(self->frame, task_eqn_index(self));
    }
    task_retire(self);
}

void task_finish_with(task *self, sn_value *result) {
    frame_store_result(self->frame, task_eqn_index(self), result, self->results);
    task_retire(self);
}

/* ---- Lists ---- */

void task_list_append(task_list *list, task *added) {
    added->previous = list->last;
    added->next = NULL;
    if (list->last != NULL)
        list->last->next = added;
    else
        list->first = added;
    list->last = added;
}

void task_list_remove(task_list *list, task *removed) {
    if (removed->previous != NULL)
        removed->previous->next = removed->next;
    else
        list->first = removed->next;

    if (removed->next != NULL)
        removed->next->previous = removed->previous;
    else
        list->last = removed->previous;
}
