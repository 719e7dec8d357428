/* Running calls, switches, loops and maps: each a task that makes frames and takes their outputs.
 */
#include "exec/machine.h"

static control control_of(const task *t) { return t->request.prim->control; }

/* ---- Rows ---- */

/* A zero or a note has no rows of its own, and stands for every row. */
static size_t rows_in(const sn_value *list) {
    if (list->kind == SN_ARRAY && type_rank(list->aux))
        return type_dim(list->aux, 0);
    return is_container(list) ? list->length : SIZE_MAX;
}

static sn_value *row_of(sn_value *list, size_t row) {
    if (is_container(list))
        return retain(list->items[row]);
    if (is_zero(list))
        return sn_zero(type_row(list->aux) ? type_row(list->aux) : TYPE_ANY);
    return rows_in(list) == SIZE_MAX ? retain(list) : array_row(list, row);
}

/* Sets t->count, lines up records' rows by key, and gives the container that results are like. */
static const sn_value *count_rows(task *t) {
    const sn_eqn *eqn = t->request.eqn;
    const sn_value *like = NULL, *length = param_of(eqn, "length");
    t->count = length ? (size_t)length->integer : SIZE_MAX;
    for (size_t i = carry_count(eqn); i < eqn->own_count && !t->failure; i++) {
        size_t count = rows_in(t->in[i]);
        if (count != SIZE_MAX && t->count != SIZE_MAX && count != t->count)
            t->failure = sn_fail(SN_FAULT_ASSERT, "%s: one list has %zu rows and another has %zu",
                                 eqn->prim->name, t->count, count);
        t->count = count == SIZE_MAX ? t->count : count;
        if (like && like->kind == SN_RECORD && t->in[i]->kind == SN_RECORD) {
            sn_value *aligned = record_aligned(retain(t->in[i]), like);
            if (aligned && !failed(aligned))
                t->in[i] = releasing(t->in[i], aligned);
            else if (!t->failure)
                t->failure =
                    aligned ? aligned : sn_fail(SN_FAULT_ASSERT, "the rows have different keys");
        }
        like = like || !is_container(t->in[i]) ? like : t->in[i];
    }
    t->count = t->count == SIZE_MAX ? 0 : t->count;
    return control_of(t) == CONTROL_MAP && flag_of(eqn, "rows") ? like : NULL;
}

/* ---- Frames ---- */

/* Takes the frame's outputs or its failure, and frees it. */
static void take_outputs(task *t, frame *f);

static void fail_row(task *t, size_t row, sn_value *failure) {
    const sn_eqn *eqn = t->request.eqn;
    if (control_of(t) == CONTROL_MAP && t->request.flags & SN_RUN_KEEP && !ends_run(failure) &&
        flag_of(eqn, "rows") && !(t->request.flags & SN_RUN_ATTEMPTED)) {
        for (size_t i = 0; i < eqn->out_count; i++)
            t->out[i]->items[row] = retain(failure);
    } else if (!t->failure || row < t->failed_row) {
        t->failure = releasing(t->failure, retain(failure));
        t->failed_row = row;
        t->request.run->exec->setbacks++;
    }
    release(failure);
}

/* Runs sub-program `sub` as far as it goes. Gives true if it is done with. */
static bool run_sub(task *t, size_t sub, size_t index, size_t row) {
    const sn_eqn *eqn = t->request.eqn;
    const code *c = code_of(sub_of(eqn, sub));
    frame *f = frame_new(c, t, sub, index);
    sn_value *failure = f ? NULL : out_of_memory();
    size_t carries = carry_count(eqn), extras = extras_start(eqn, sub) - c->arg_count;
    bool by_row = control_of(t) >= CONTROL_SCAN;
    for (size_t i = 0; !failure && i < c->input_count; i++) {
        sn_value *value = NULL;
        if (i < carries && sub == body_index(eqn)) { /* handed over, to grow in place */
            value = t->out[i];
            t->out[i] = NULL;
        } else if (i < carries) {
            value = retain(t->out[i]);
        } else if (i < c->arg_count) {
            value = by_row ? row_of(t->in[i], row) : retain(t->in[key_count(eqn) + i]);
        } else {
            value = retain(t->in[extras + i]);
        }
        failed(value) ? (void)(failure = value) : frame_set(f, c->inputs[i].var, value);
    }
    if (failure) {
        if (f)
            frame_free(f);
        fail_row(t, index, failure);
        return true;
    }
    t->live++;
    if (f->run->exec->fuel < 0)
        frame_enqueue(f);
    else if (frame_advance(f))
        return take_outputs(t, f), true;
    return false;
}

static size_t scan_row(const task *t, size_t step) {
    return control_of(t) == CONTROL_SCAN && flag_of(t->request.eqn, "reverse") ? t->count - 1 - step
                                                                               : step;
}

static void take_verdict(task *t, const sn_value *verdict) {
    bool cell = verdict->kind == SN_ARRAY && verdict->length == 1;
    if (verdict->kind != SN_BOOL && !is_zero(verdict) && !cell)
        t->failure =
            sn_fail(SN_FAULT_TYPE, "the loop's condition gave %s, not a bool", SHOW(verdict));
    else if (!(cell ? verdict->cells[0].integer : sn_as_int(verdict)))
        t->count = t->started;
}

static void take_outputs(task *t, frame *f) {
    const sn_eqn *eqn = t->request.eqn;
    size_t carries = f->sub == body_index(eqn) ? carry_count(eqn) : 0;
    size_t row = scan_row(t, f->index);
    t->live--;
    if (f->failure)
        fail_row(t, f->index, retain(f->failure));
    for (size_t i = 0; !f->failure && i < f->c->output_count; i++) {
        size_t result = result_of_output(eqn, f->sub, i);
        if (result == SIZE_MAX)
            take_verdict(t, frame_atom(f, f->c->outputs[i]));
        else if (i < carries || !is_repeated(eqn))
            t->out[result] = frame_output(f, i);
        else if (control_of(t) == CONTROL_WHILE)
            t->out[result] = list_append(t->out[result], frame_output(f, i));
        else
            t->out[result]->items[row] = frame_output(f, i);
    }
    frame_free(f);
}

/* ---- Ends ---- */

static void end_attempt(task *t) {
    const sn_eqn *eqn = t->request.eqn;
    if (t->failure && (ends_run(t->failure) || t->failure->detail == SN_FAULT_WITHHELD))
        return;
    t->out[0] = sn_bool(!t->failure);
    t->out[1] = sn_string(sn_failure_message(t->failure));
    for (size_t i = 2; t->failure && i < eqn->out_count; i++) {
        sn_type *type = eqn->code->types[eqn->out + i];
        sn_value *blank = type_is_open(type) ? sn_zero(type) : sn_materialize(sn_zero(type));
        t->out[i] = failed(blank) && !ends_run(blank) ? releasing(blank, sn_zero(type)) : blank;
    }
    t->failure = releasing(t->failure, NULL);
}

static void end(task *t) {
    const sn_eqn *eqn = t->request.eqn;
    if (control_of(t) == CONTROL_ATTEMPT)
        end_attempt(t);
    for (size_t i = carry_count(eqn);
         control_of(t) >= CONTROL_SCAN && !t->failure && i < eqn->out_count; i++) {
        sn_type *type = eqn->code->types[eqn->out + i];
        t->out[i] = container_seal_rows(t->out[i]);
        if (type_is(type, SN_TYPE_ARRAY) && !failed(t->out[i]))
            t->out[i] = releasing(t->out[i], array_from(type, t->out[i]));
    }
    task_finish(t);
}

/* ---- Going on ---- */

static void set_open(task *t, bool open) {
    task_list *list = &t->request.run->exec->open;
    if (open == t->open)
        return;
    t->open = open;
    open ? list_add(list, t) : (void)list_remove(list, t);
    count_busy(t->frame, &t->gate, open ? 1 : -1, true);
}

/* Starts rows until one has to wait. The executor asks for more when it wants them. */
void map_open_rows(task *t) {
    if (t->started < t->count && !t->failure && is_doomed(t->frame, index_of(t)))
        fail_row(t, t->started, skipped());
    while (t->started < t->count && !t->failure) {
        size_t row = t->started++;
        if (!run_sub(t, 0, row, row))
            break;
    }
    set_open(t, t->started < t->count && !t->failure);
    if (!t->live && !t->open)
        end(t);
}

static void step_on(task *t) {
    while (t->started < t->count && !t->failure) {
        size_t step = t->started++;
        if (!run_sub(t, control_of(t) == CONTROL_WHILE ? step % 2 : 0, step, scan_row(t, step)))
            return;
    }
    end(t);
}

void control_resume(frame *finished) {
    task *t = finished->owner;
    take_outputs(t, finished);
    if (control_of(t) != CONTROL_MAP)
        step_on(t);
    else if (!t->live && !t->open)
        end(t);
}

static size_t chosen_branch(task *t) {
    const sn_value *branches = param_of(t->request.eqn, "branches"), *key = t->in[0];
    sn_value number = {.kind = SN_INT};
    if (key->kind == SN_ARRAY && key->length == 1 && type_cell(key->aux) != TYPE_FLOAT) {
        number.integer = key->cells[0].integer;
        key = &number;
    }
    if (!is_keyed(branches) && (key->kind == SN_INT || key->kind == SN_BOOL)) {
        size_t index = key->integer < 0 ? 0 : (size_t)key->integer;
        return index < branches->length ? index : branches->length - 1;
    }
    size_t index = record_index(branches, key);
    if (index == branches->length)
        t->failure = sn_fail(SN_FAULT_KEY, "switch has no branch %s; it has %s", SHOW(key),
                             is_keyed(branches) ? SHOW(sn_keys(branches)) : "numbered ones");
    return index;
}

void control_start(task *t) {
    const sn_eqn *eqn = t->request.eqn;
    t->gate.outer = t->frame->gate;
    t->request.flags |= control_of(t) == CONTROL_ATTEMPT ? SN_RUN_ATTEMPTED : 0;
    if (!is_repeated(eqn)) {
        size_t sub = control_of(t) == CONTROL_SWITCH ? chosen_branch(t) : 0;
        if (t->failure || run_sub(t, sub, sub, 0))
            end(t);
        return;
    }
    bool is_while = control_of(t) == CONTROL_WHILE;
    const sn_value *like = is_while ? NULL : count_rows(t), *bound = param_of(eqn, "max_iters");
    if (is_while)
        t->count = bound ? 2 * (size_t)bound->integer : SIZE_MAX;
    for (size_t i = 0; i < eqn->out_count && !t->failure; i++) {
        if (i < carry_count(eqn)) {
            t->out[i] = t->in[i];
            t->in[i] = NULL;
        } else if (!(t->out[i] = is_while ? empty_list() : container_new(like, t->count))) {
            t->failure = out_of_memory();
        }
    }
    control_of(t) == CONTROL_MAP ? map_open_rows(t) : step_on(t);
}
