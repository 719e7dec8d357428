/* Running the equations of one frame, each as soon as its operands exist.
 *
 * This is the engine's hottest code. A pure equation is computed on the spot. Only a request or
 * control flow becomes a task, and only a frame that goes on past a task gets a table of waits. */
#include "exec/advance.h"
#include "exec/control.h"
#include "exec/frame.h"
#include "exec/request.h"
#include "exec/task.h"
#include "exec/waits.h"
#include "value/sparse.h"

/* ---- Operands ---- */

/* Borrows the operands into `scratch`, in a frame where nothing waits, so that all of them exist.
 * Returns whether any has a failed row or sparse feedback, which not every primitive takes. */
static inline bool load_operands(frame *self, const sn_eqn *eqn) {
    unsigned holds = 0;
    for (uint32_t i = 0; i < eqn->in_count; i++) {
        sn_value *operand = frame_read(self, eqn->in[i]);
        self->scratch[i] = operand;
        holds |= operand->holds;
    }
    return (holds & (HOLDS_FAILURE | HOLDS_SPARSE)) != 0;
}

/* Borrows the operands into `scratch` and returns true, or else makes the equation wait. */
static bool load_operands_or_wait(frame *self, const sn_eqn *eqn, uint32_t eqn_index) {
    wait_table *waits = self->waits;
    if (waits == NULL) {
        load_operands(self, eqn);
        return true;
    }

    /* The last operand tends to be the last one set. Waiting for it first spares an equation with
     * many operands from waking for each. */
    for (uint32_t i = eqn->in_count; i > 0; i--) {
        atom operand = eqn->in[i - 1];
        sn_value *value = frame_read(self, operand);
        if (value == NULL) {
            waits_await_variable(waits, eqn_index, (uint32_t)operand);
            return false;
        }
        self->scratch[i - 1] = value;
    }

    bool is_ordered = (eqn->ordered & self->run->ordered_effects) != 0;
    if (is_ordered && !waits_has_turn(waits, eqn_index)) {
        waits_await_turn(waits, eqn_index);
        return false;
    }
    return true;
}

/* Control flow hands sparse feedback on, unless it goes through its rows. */
static bool may_stay_sparse(const frame *self, const sn_eqn *eqn, size_t operand) {
    const sn_prim *prim = eqn->prim;
    if (eqn_needs_request(self, eqn))
        return false;
    if (prim->control == CONTROL_SCAN || prim->control == CONTROL_MAP)
        return operand < carry_count(eqn) || operand >= eqn->own_count;
    if (prim->control != CONTROL_NONE)
        return true;
    return prim->takes_sparse && (prim->passes == NULL || prim->passes(eqn, operand) == PASSES_ALL);
}

/* Gives the operands in `scratch` their dense form where the equation needs it. The frame keeps
 * that form for later uses. Returns NULL, or a failure. */
static sn_value *make_operands_dense(frame *self, const sn_eqn *eqn) {
    bool has_changed = false;
    for (uint32_t i = 0; i < eqn->in_count; i++) {
        sn_value *operand = frame_read(self, eqn->in[i]);
        if (!holds_sparse(operand) || may_stay_sparse(self, eqn, i))
            continue;
        sn_value *dense = made_dense(retain(operand));
        if (failed(dense))
            return dense;
        replace_value(&self->slots[eqn->in[i]], dense); /* No constant is sparse. */
        has_changed = true;
    }
    if (has_changed)
        load_operands(self, eqn);
    return NULL;
}

/* Returns the first failed row in the operands, if that fails the equation, or else NULL. */
static sn_value *failure_among_operands(const sn_eqn *eqn, sn_value *const *operands) {
    if (eqn->prim->takes_failed_rows || eqn->prim->control != CONTROL_NONE)
        return NULL;
    for (uint32_t i = 0; i < eqn->in_count; i++) {
        if ((operands[i]->holds & HOLDS_FAILURE) == 0)
            continue;
        sn_value *dense = made_dense(retain(operands[i]));
        sn_value *failure = retain(first_failure(dense));
        release(dense);
        return failure;
    }
    return NULL;
}

/* Counts one use of each operand, and releases those that have no use left. */
static void consume_operands(frame *self, const sn_eqn *eqn) {
    for (uint32_t i = 0; i < eqn->in_count; i++) {
        atom operand = eqn->in[i];
        if (atom_is_constant(operand))
            continue;
        self->uses_left[operand]--;
        if (self->uses_left[operand] == 0) {
            release(self->slots[operand]);
            self->slots[operand] = NULL;
        }
    }
}

/* ---- Pure equations ---- */

/* Makes the primitive an owner of an operand. At the operand's last use the frame gives up its own
 * share, so that the primitive can change the value in place. */
static inline void hand_over_operand(frame *self, const sn_eqn *eqn, uint32_t position) {
    atom operand = eqn->in[position];
    if (!atom_is_constant(operand) && self->uses_left[operand] == 1)
        self->slots[operand] = NULL;
    else
        retain(self->scratch[position]);
}

static inline void hand_over_operands(frame *self, const sn_eqn *eqn) {
    hand_over_operand(self, eqn, 0);
    for (uint32_t i = 1; eqn->prim->takes_others && i < eqn->in_count; i++)
        hand_over_operand(self, eqn, i);
}

/* Whether a result can go straight into its slot: it is one value that is used, is neither a zero
 * nor a failure, and has nothing waiting for it. */
static inline bool can_store_directly(const frame *self, const sn_eqn *eqn,
                                      const sn_value *result) {
    bool is_data = result->kind < SN_ZERO;
    return self->waits == NULL && eqn->out_shape == NULL && is_data &&
           self->uses_left[eqn->out] > 0;
}

/* Evaluates an equation whose operands are in `scratch`. */
static inline void compute_eqn(frame *self, const sn_eqn *eqn, uint32_t eqn_index) {
    if (eqn->in_count > 0 && takes_first_operand(eqn->prim, self->scratch[0]))
        hand_over_operands(self, eqn);
    sn_value *result = eqn->prim->eval(eqn, self->scratch);
    consume_operands(self, eqn);

    if (can_store_directly(self, eqn, result))
        self->slots[eqn->out] = result;
    else
        frame_store_result(self, eqn_index, result, self->scratch);
}

/* Whether compute_pure_stretch may run: nothing waits, and the driver does not ask to see each
 * equation. */
static bool needs_no_bookkeeping(const frame *self) {
    return self->waits == NULL && self->running_tasks == 0 &&
           !run_has_flag(self->run, SN_RUN_EQUATIONS);
}

/* The fast path. It computes equations up to the first that needs the checks of try_eqn. */
static void compute_pure_stretch(frame *self) {
    const code *frame_code = self->code;
    while (self->next_eqn < frame_code->eqn_count && self->failure == NULL) {
        uint32_t eqn_index = self->next_eqn;
        const sn_eqn *eqn = &frame_code->eqns[eqn_index];
        if (eqn->effects != 0 || eqn->subs != NULL)
            return;
        bool needs_checks = load_operands(self, eqn);
        if (needs_checks)
            return;

        self->next_eqn++;
        compute_eqn(self, eqn, eqn_index);
    }
}

/* ---- Any equation ---- */

/* Makes a task of an equation whose operands are in `scratch`, and starts it with `start`. */
static void start_task(frame *self, uint32_t eqn_index, void (*start)(task *started)) {
    const sn_eqn *eqn = &self->code->eqns[eqn_index];
    task *started = task_new(self, eqn, self->scratch);
    if (started == NULL) {
        frame_fail(self, eqn_index, out_of_memory());
        return;
    }
    consume_operands(self, eqn);
    start(started);
}

/* Gives the frame a table of waits, if it is about to go on past a running task for the first time.
 * When memory runs out it fails the frame, and returns false. */
static bool prepare_to_wait(frame *self, uint32_t eqn_index) {
    if (self->running_tasks == 0 || self->waits != NULL)
        return true;

    /* Nothing has waited so far, so the task is that of the equation just before this one. */
    uint32_t running_eqn = eqn_index - 1;
    self->waits = waits_new(self->code, running_eqn);
    if (self->waits == NULL) {
        frame_fail(self, running_eqn, out_of_memory());
        return false;
    }
    return true;
}

/* Computes an equation, starts it, fails it or makes it wait. */
static void try_eqn(frame *self, uint32_t eqn_index) {
    const sn_eqn *eqn = &self->code->eqns[eqn_index];
    if (!prepare_to_wait(self, eqn_index))
        return;
    if (!load_operands_or_wait(self, eqn, eqn_index))
        return;

    sn_value *failure = failure_among_operands(eqn, self->scratch);
    if (failure == NULL)
        failure = make_operands_dense(self, eqn);
    if (failure != NULL)
        frame_fail(self, eqn_index, failure);
    else if (eqn_needs_request(self, eqn))
        start_task(self, eqn_index, request_start);
    else if (eqn->prim->control != CONTROL_NONE)
        start_task(self, eqn_index, control_start);
    else
        compute_eqn(self, eqn, eqn_index);
}

/* Chooses an equation whose wait has ended, or else the next in order. It returns false if there is
 * neither. */
static bool choose_eqn(frame *self, uint32_t *eqn_index) {
    if (self->waits != NULL && waits_take_ready(self->waits, eqn_index))
        return true;
    if (self->next_eqn >= self->code->eqn_count || self->failure != NULL)
        return false;
    *eqn_index = self->next_eqn;
    self->next_eqn++;
    return true;
}

bool frame_advance(frame *self) {
    /* A task that finishes at once need not queue the frame, since this loop goes on by itself. */
    bool was_queued = self->is_queued;
    self->is_queued = true;

    for (;;) {
        if (needs_no_bookkeeping(self))
            compute_pure_stretch(self);

        uint32_t eqn_index;
        if (!choose_eqn(self, &eqn_index))
            break;
        if (self->failure == NULL || eqn_index < self->failed_eqn)
            try_eqn(self, eqn_index);
    }

    self->is_queued = was_queued;
    return self->running_tasks == 0;
}
