/* The course of each kind of control flow: which frames it starts, and how it ends. */
#include "exec/control.h"
#include "exec/blocks.h"
#include "exec/gate.h"
#include "exec/gather.h"
#include "exec/rows.h"
#include "exec/subframe.h"
#include "exec/task.h"

/* An iteration of a while loop has a step for each sub-program: its test, and then its body. */
enum { STEPS_PER_ITERATION = WHILE_SUB_COUNT };

/* The results of an attempt. Those of its body follow the first two. */
enum { ATTEMPT_OK, ATTEMPT_ERROR, ATTEMPT_FIRST_OUTPUT };

/* ---- Ending ---- */

/* Returns what an attempt that failed gives for a result: an empty value of the type, such as "" or
 * 0, or a zero if the type has none. */
static sn_value *blank_result(sn_type *type) {
    if (type_is_open(type))
        return sn_zero(type);

    sn_value *blank = sn_materialize(sn_zero(type));
    if (failed(blank) && !ends_run(blank)) {
        release(blank);
        return sn_zero(type);
    }
    return blank;
}

static bool attempt_catches(const sn_value *failure) {
    return !ends_run(failure) && failure->fault != SN_FAULT_WITHHELD;
}

/* Returns what an attempt tells of a failure, which may be NULL. ir/control.h describes it. */
static sn_value *attempt_error(const sn_eqn *eqn, const sn_value *failure) {
    const char *message = sn_failure_message(failure);
    if (!eqn_flag(eqn, "facts"))
        return sn_string(message);

    sn_value *cause = sn_failure_cause(failure);
    if (cause == NULL)
        cause = sn_none();
    int64_t fault = 0;
    if (failure != NULL)
        fault = failure->fault;
    return sn_build("{s:s, s:v, s:i, s:i, s:b}", "message", message, "cause", cause, "fault", fault,
                    "reason", (int64_t)sn_failure_reason(failure), "is_from_host",
                    cause->kind == SN_HOST);
}

/* Turns the outcome of an attempt's body into results. */
static void settle_attempt(task *attempt) {
    sn_value *failure = attempt->failure;
    if (failure != NULL && !attempt_catches(failure))
        return;

    attempt->results[ATTEMPT_OK] = sn_bool(failure == NULL);
    attempt->results[ATTEMPT_ERROR] = attempt_error(attempt->request.eqn, failure);
    if (failure == NULL)
        return;

    for (size_t i = ATTEMPT_FIRST_OUTPUT; i < attempt->request.eqn->out_count; i++)
        attempt->results[i] = blank_result(task_result_type(attempt, i));
    replace_value(&attempt->failure, NULL);
}

/* Seals the containers that a map or a scan has filled, and makes arrays where its types say so. */
static void seal_rows(task *self) {
    const sn_eqn *eqn = self->request.eqn;
    for (size_t i = carry_count(eqn); i < eqn->out_count; i++) {
        sn_type *type = task_result_type(self, i);
        sn_value *rows = container_seal_rows(self->results[i]);
        if (type_is(type, SN_TYPE_ARRAY) && !failed(rows))
            replace_value(&rows, array_from(type, rows));
        self->results[i] = rows;
    }
}

/* Finishes a task that has no frame left. */
static void control_finish(task *self) {
    blocks_end(self);
    if (task_control(self) == CONTROL_ATTEMPT)
        settle_attempt(self);
    else if (self->gathering != NULL)
        gather_end(self);
    else if (task_has_rows(self) && self->failure == NULL)
        seal_rows(self);
    task_finish(self);
}

/* ---- Going on ---- */

static bool has_frames_to_start(const task *self) {
    return self->frames_started < self->frames_planned && self->failure == NULL;
}

/* Runs the steps of a loop until one has to wait, and finishes the task after the last. Control
 * flow that does not repeat plans no steps, so it finishes at once. */
static void run_steps(task *self) {
    while (has_frames_to_start(self)) {
        size_t step = self->frames_started;
        self->frames_started++;

        size_t sub = 0;
        if (task_control(self) == CONTROL_WHILE)
            sub = step % STEPS_PER_ITERATION;
        if (!subframe_run(self, sub, step))
            return;
    }
    control_finish(self);
}

/* A map with rows to start keeps gates shut, since those rows may bring requests to them. */
static void set_map_open(task *map, bool is_open) {
    if (map->is_open == is_open)
        return;
    map->is_open = is_open;

    task_list *open_maps = &task_exec(map)->open_maps;
    if (is_open) {
        task_list_append(open_maps, map);
        gates_add_busy(map->request.run, &map->gate);
    } else {
        task_list_remove(open_maps, map);
        gates_drop_busy(map->request.run, &map->gate);
    }
}

static void finish_map_if_done(task *map) {
    if (map->frames_live == 0 && !map->is_open)
        control_finish(map);
}

/* Starts the next row of a map. It returns false if that row has to wait. */
static bool start_next_row(task *map) {
    size_t row = map->frames_started;
    map->frames_started++;
    if (map->gathering != NULL && row == end_of_results(map))
        gather_piece(map);
    if (map->failure != NULL)
        return true;

    if (map->blocks != NULL && blocks_have_row(map, row))
        return true;
    return subframe_run(map, 0, row);
}

void map_start_rows(task *map) {
    if (has_frames_to_start(map) && task_is_doomed(map))
        subframe_fail(map, map->frames_started, skipped());

    while (has_frames_to_start(map)) {
        if (!start_next_row(map))
            break;
    }
    set_map_open(map, has_frames_to_start(map));
    finish_map_if_done(map);
}

void control_resume(frame *finished) {
    task *owner = finished->owner;
    subframe_collect(finished);
    if (task_control(owner) == CONTROL_MAP)
        finish_map_if_done(owner);
    else
        run_steps(owner);
}

/* ---- Starting a call, an attempt or a switch ---- */

static void run_one_frame(task *self, size_t sub) {
    if (subframe_run(self, sub, sub))
        control_finish(self);
}

/* An index past either end of the numbered branches chooses the branch at that end. */
static size_t clamp_branch(int64_t index, size_t branch_count) {
    if (index < 0)
        return 0;
    return min_size((size_t)index, branch_count - 1);
}

sn_value *find_branch(const sn_value *branches, const sn_value *key, size_t *branch) {
    /* An array of one int or bool counts as that number. */
    sn_value number = {.kind = SN_INT};
    if (key->kind == SN_ARRAY && key->length == 1 && array_cell_type(key) != TYPE_FLOAT) {
        number.integer = key->cells[0].integer;
        key = &number;
    }

    if (is_keyed(branches)) {
        *branch = record_index(branches, key);
        if (*branch < branches->length)
            return NULL;
        return sn_fail(SN_FAULT_KEY, "switch has no branch %s; it has %s", SHOW(key),
                       SHOW(sn_keys(branches)));
    }

    if (key->kind != SN_INT && key->kind != SN_BOOL)
        return sn_fail(SN_FAULT_KEY, "switch has no branch %s; it has numbered ones", SHOW(key));
    *branch = clamp_branch(key->integer, branches->length);
    return NULL;
}

static void start_switch(task *self) {
    const sn_value *branches = eqn_param(self->request.eqn, "branches");
    const sn_value *key = self->operands[0];
    size_t branch = 0;
    self->failure = find_branch(branches, key, &branch);
    if (self->failure != NULL)
        task_finish(self);
    else
        run_one_frame(self, branch);
}

/* ---- Starting a loop or a map ---- */

/* Moves a loop's first state from its operands to its results. Returns the number of carries. */
static size_t move_carries(task *self) {
    size_t carries = carry_count(self->request.eqn);
    for (size_t i = 0; i < carries; i++) {
        self->results[i] = self->operands[i];
        self->operands[i] = NULL;
    }
    return carries;
}

/* Starts a while loop or a fixpoint. An iteration has a frame for each sub-program. */
static void start_loop(task *loop) {
    const sn_eqn *eqn = loop->request.eqn;
    const sn_value *max_iters = eqn_param(eqn, "max_iters");
    loop->frames_planned = SIZE_MAX;
    if (max_iters != NULL)
        loop->frames_planned = sub_count(eqn) * (size_t)max_iters->integer;

    size_t carries = move_carries(loop);
    for (size_t i = carries; i < eqn->out_count; i++)
        loop->results[i] = empty_list();
    run_steps(loop);
}

/* Where two lists of rows are records, it puts the rows of `*list` in the order of `first`'s keys.
 * Returns NULL, or a failure. */
static sn_value *align_rows(sn_value **list, const sn_value *first) {
    if (first->kind != SN_RECORD || (*list)->kind != SN_RECORD)
        return NULL;

    sn_value *aligned = record_aligned(retain(*list), first);
    if (aligned == NULL)
        return sn_fail(SN_FAULT_ASSERT, "the rows have different keys");
    if (failed(aligned))
        return aligned;
    replace_value(list, aligned);
    return NULL;
}

/* Checks that the lists of a map or a scan have the same rows, and plans a frame for each. It sets
 * `first_container` to the first list that is a container, if any is. Returns NULL, or a failure.
 */
static sn_value *plan_rows(task *self, const sn_value **first_container) {
    const sn_eqn *eqn = self->request.eqn;
    const sn_value *length = eqn_param(eqn, "length");
    size_t row_total = NO_OWN_ROWS;
    if (length != NULL)
        row_total = (size_t)length->integer;

    for (size_t i = carry_count(eqn); i < eqn->own_count; i++) {
        sn_value **list = &self->operands[i];
        size_t count = own_row_count(*list);
        if (count == NO_OWN_ROWS)
            continue;
        if (row_total != NO_OWN_ROWS && count != row_total)
            return sn_fail(SN_FAULT_ASSERT, "%s: one list has %zu rows and another has %zu",
                           eqn->prim->name, row_total, count);
        row_total = count;

        if (*first_container != NULL) {
            sn_value *failure = align_rows(list, *first_container);
            if (failure != NULL)
                return failure;
        } else if (is_container(*list)) {
            *first_container = *list;
        }
    }

    if (row_total != NO_OWN_ROWS)
        self->frames_planned = row_total;
    return NULL;
}

/* Plans the frames of a map or a scan, and makes the containers that they fill. Returns NULL, or a
 * failure. */
static sn_value *prepare_rows(task *self) {
    const sn_value *first_container = NULL;
    sn_value *failure = plan_rows(self, &first_container);
    if (failure != NULL)
        return failure;

    /* A batch gives its rows back in the kind of container that they came in. Others give lists. */
    const sn_value *like = NULL;
    if (task_maps_batch(self))
        like = first_container;

    move_carries(self);
    if (task_control(self) == CONTROL_MAP) {
        blocks_begin(self);
        failure = gather_begin(self, like);
    }
    if (failure != NULL)
        return failure;

    size_t row_count = self->frames_planned;
    if (self->gathering != NULL)
        row_count = self->gathering->piece_rows;
    return make_room_for_rows(self, like, row_count);
}

void control_start(task *self) {
    self->gate.outer = self->frame->gate;

    switch (task_control(self)) {
    case CONTROL_SWITCH:
        start_switch(self);
        break;
    case CONTROL_WHILE:
    case CONTROL_FIXPOINT:
        start_loop(self);
        break;
    case CONTROL_SCAN:
        self->failure = prepare_rows(self);
        run_steps(self);
        break;
    case CONTROL_MAP:
        self->failure = prepare_rows(self);
        map_start_rows(self);
        break;
    case CONTROL_ATTEMPT:
        self->request.flags |= SN_RUN_ATTEMPTED;
        run_one_frame(self, 0);
        break;
    default: /* A call or a once. */
        run_one_frame(self, 0);
        break;
    }
}
