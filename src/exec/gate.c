/* What a gate holds, and when it may open. */
#include "exec/gate.h"
#include "exec/task.h"

/* ---- Candidates ---- */

void gate_nominate(sn_exec *exec, gate *self) {
    if (self->busy > 0 || self->held_count == 0 || self->is_candidate)
        return;
    self->is_candidate = true;
    self->next_candidate = exec->candidate_gates;
    exec->candidate_gates = self;
}

/* Takes the gate at `link` off the list of candidates, and returns it. */
static gate *unlink_candidate(gate **link) {
    gate *candidate = *link;
    candidate->is_candidate = false;
    *link = candidate->next_candidate;
    return candidate;
}

gate *gate_choose(sn_exec *exec) {
    /* A map's gate goes before a run's. Among the gates of runs, the last on the list has been a
     * candidate for longest. A gate that has become busy again is dropped on the way. */
    gate **chosen = NULL;
    gate **link = &exec->candidate_gates;
    while (*link != NULL) {
        gate *candidate = *link;
        if (candidate->busy > 0) {
            unlink_candidate(link);
            continue;
        }
        chosen = link;
        if (candidate->held[0]->is_batched)
            break;
        link = &candidate->next_candidate;
    }

    if (chosen == NULL)
        return NULL;
    return unlink_candidate(chosen);
}

/* ---- Counting work ---- */

static void add_busy_outwards(gate *innermost) {
    for (gate *around = innermost; around != NULL; around = around->outer)
        around->busy++;
}

static void drop_busy_outwards(sn_exec *exec, gate *innermost) {
    for (gate *around = innermost; around != NULL; around = around->outer) {
        around->busy--;
        gate_nominate(exec, around);
    }
}

void gates_add_busy(sn_run *run, gate *innermost) {
    add_busy_outwards(innermost);
    run->gate.busy++;
}

void gates_drop_busy(sn_run *run, gate *innermost) {
    drop_busy_outwards(run->exec, innermost);
    run->gate.busy--;
    gate_nominate(run->exec, &run->gate);
}

/* Returns the innermost gate that a held request keeps busy, or NULL. It keeps busy the maps whose
 * gate it is not waiting at. It cannot do that to the run's gate, for which those maps may be
 * waiting in turn. */
static gate *first_gate_kept_busy(const task *waiting) {
    gate *innermost = waiting->frame->gate;
    if (waiting->is_batched)
        return innermost->outer;
    return innermost;
}

/* ---- The heap of held requests ---- */

static bool precedes(const task *first, const task *second) {
    return key_compare(first->order, second->order) < 0;
}

/* The heap has room for one more. */
static void heap_push(gate *self, task *added) {
    size_t place = self->held_count;
    self->held_count++;
    while (place > 0) {
        size_t parent = (place - 1) / 2;
        if (!precedes(added, self->held[parent]))
            break;
        self->held[place] = self->held[parent];
        place = parent;
    }
    self->held[place] = added;
}

static task *heap_pop(gate *self) {
    task *first = self->held[0];
    self->held_count--;

    /* The last one fills the gap at the top, and sinks to its place. */
    task *last = self->held[self->held_count];
    size_t place = 0;
    for (;;) {
        size_t child = 2 * place + 1;
        if (child >= self->held_count)
            break;
        if (child + 1 < self->held_count && precedes(self->held[child + 1], self->held[child]))
            child++;
        if (!precedes(self->held[child], last))
            break;
        self->held[place] = self->held[child];
        place = child;
    }
    self->held[place] = last;
    return first;
}

void gate_hold(gate *self, task *waiting) {
    waiting->order = sn_request_order(&waiting->request);
    if (failed(waiting->order) ||
        !mem_reserve((void *)&self->held, &self->held_capacity, self->held_count, sizeof(task *))) {
        task_finish_with(waiting, out_of_memory());
        return;
    }

    heap_push(self, waiting);
    add_busy_outwards(first_gate_kept_busy(waiting));
    gate_nominate(task_exec(waiting), self);
}

task *gate_take_first(gate *self) {
    task *first = heap_pop(self);
    drop_busy_outwards(task_exec(first), first_gate_kept_busy(first));
    return first;
}
