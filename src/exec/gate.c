/* Holding requests until nothing else can move: for batch rules, which see the rows of a map
 * together, and for runs whose requests come one at a time. */
#include "exec/machine.h"
#include <string.h>

static void look_at(sn_exec *exec, gate *g) {
    if (!g->busy && g->count && !g->ripe) {
        g->ripe = true;
        g->next_ripe = exec->ripe;
        exec->ripe = g;
    }
}

void count_busy(const frame *f, gate *from, int change, bool whole_run) {
    for (gate *g = from; g; g = g->outer) {
        g->busy += (size_t)change;
        look_at(f->run->exec, g);
    }
    if (whole_run) {
        f->run->gate.busy += (size_t)change;
        look_at(f->run->exec, &f->run->gate);
    }
}

/* A held request keeps busy the maps whose gate it is not waiting at. It cannot do that to the
 * run's gate, for which those maps may be waiting in turn. */
static void count_held(const task *t, int change) {
    count_busy(t->frame, t->meeting ? t->frame->gate->outer : t->frame->gate, change, false);
}

/* ---- The heap ---- */

static bool precedes(const task *a, const task *b) { return key_compare(a->order, b->order) < 0; }

void gate_hold(task *t, gate *g) {
    t->order = sn_request_order(&t->request);
    if (failed(t->order) ||
        !mem_reserve((void *)&g->held, &g->capacity, g->count, sizeof(void *))) {
        task_finish_with(t, out_of_memory());
        return;
    }
    size_t place = g->count++;
    for (; place && precedes(t, g->held[(place - 1) / 2]); place = (place - 1) / 2)
        g->held[place] = g->held[(place - 1) / 2];
    g->held[place] = t;
    count_held(t, 1);
    look_at(t->request.run->exec, g);
}

static task *take_first(gate *g) {
    task *first = g->held[0], *last = g->held[--g->count];
    size_t place = 0;
    for (size_t child; (child = 2 * place + 1) < g->count; place = child) {
        child += child + 1 < g->count && precedes(g->held[child + 1], g->held[child]);
        if (!precedes(g->held[child], last))
            break;
        g->held[place] = g->held[child];
    }
    g->held[place] = last;
    count_held(first, -1);
    return first;
}

/* ---- Meetings ---- */

/* The task of the innermost map around a frame. */
static const task *map_around(const frame *f) {
    while (f->gate != &f->owner->gate)
        f = f->owner->frame;
    return f->owner;
}

/* Whether an operand can differ from row to row, by where it comes from. */
static bool varies(const frame *f, atom a) {
    size_t i = 0;
    while (a >= 0 && i < f->c->input_count && f->c->inputs[i].var != (uint32_t)a)
        i++;
    const sn_eqn *around = f->owner->request.eqn;
    if (a < 0 || (f->gate == &f->owner->gate && around->prim == &once_prim))
        return false;
    if (i == f->c->input_count || (i < f->c->arg_count && is_repeated(around)))
        return map_around(f)->request.prim != &once_prim;
    return f->gate != &f->owner->gate &&
           varies(f->owner->frame, around->in[operand_of_input(around, f->sub, i)]);
}

static size_t group_size(const task *leader) {
    size_t size = 1;
    for (const task *t = leader->followers; t; t = t->next)
        size++;
    return size;
}

/* (size, axes, values). A group of all the rows comes in their container. */
static sn_value *meeting_arguments(const task *leader) {
    const sn_eqn *eqn = leader->request.eqn;
    const task *map = map_around(leader->frame);
    bool once = map->request.prim == &once_prim;
    size_t size = group_size(leader);
    const sn_value *like =
        !once && size == map->count && map->request.eqn->out_count ? map->out[0] : NULL;
    sn_value *axes = empty_list(), *operands = empty_list();
    for (size_t i = 0; i < eqn->own_count; i++) {
        bool by_row = varies(leader->frame, eqn->in[i]);
        sn_value *rows = by_row ? container_new(like, size) : NULL;
        const task *t = leader;
        for (size_t row = 0; rows && row < size; row++, t = t == leader ? t->followers : t->next)
            rows->items[row] = retain(t->in[i]);
        axes = list_append(axes, sn_bool(by_row));
        operands = list_append(operands, by_row ? container_seal(rows) : retain(leader->in[i]));
    }
    sn_value *args = failed(axes) || failed(operands)
                         ? out_of_memory()
                         : sn_build("(ioo)", once ? sn_as_int(map->in[0]) : (int64_t)size,
                                    eqn_tree(eqn, axes->items), eqn_tree(eqn, operands->items));
    return releasing(axes, releasing(operands, args));
}

/* The next group: the rows that wait at the earliest place. NULL if none of them is needed. */
static task *take_group(gate *g) {
    sn_value *place = retain(g->held[0]->order);
    size_t size = path_size(place);
    task *leader = NULL, **end = NULL;
    while (g->count && path_size(g->held[0]->order) == size &&
           !memcmp(g->held[0]->order->bytes, place->bytes, size)) {
        task *t = take_first(g);
        if (is_doomed(t->frame, index_of(t))) {
            task_finish_with(t, skipped());
            continue;
        }
        *(leader ? end : &leader) = t;
        end = t == leader ? &t->followers : &t->next;
        t->next = NULL;
    }
    release(place);
    return leader;
}

static void open_gate(sn_exec *exec, gate *g) {
    task *t = g->held[0]->meeting ? take_group(g) : take_first(g);
    if (t && t->meeting) {
        t->request.rule = SN_RULE_BATCH;
        t->request.function = retain(t->request.prim->rules[SN_RULE_BATCH]);
        t->request.args = meeting_arguments(t);
    }
    t ? request_send(t) : look_at(exec, g);
}

bool gates_open_one(sn_exec *exec) {
    gate **chosen = NULL;
    for (gate **link = &exec->ripe; *link;) {
        gate *g = *link;
        if (g->busy) {
            g->ripe = false;
            *link = g->next_ripe;
            continue;
        }
        chosen = link;
        if (g->held[0]->meeting) /* a map's gate goes before a run's */
            break;
        link = &g->next_ripe;
    }
    if (!chosen)
        return false;
    gate *g = *chosen;
    g->ripe = false;
    *chosen = g->next_ripe;
    open_gate(exec, g);
    return true;
}

/* Leaf `i` of a batch rule's result, for one row. `size` is that of the batch. */
static sn_value *row_result(const task *t, size_t i, sn_value *leaf, bool by_row, size_t row,
                            size_t size) {
    const sn_eqn *eqn = t->request.eqn;
    bool array = leaf->kind == SN_ARRAY && type_rank(leaf->aux);
    if (by_row && (array                ? type_dim(leaf->aux, 0)
                   : is_container(leaf) ? leaf->length
                                        : SIZE_MAX) != size)
        return sn_fail(SN_FAULT_VALUE, "the batch rule of %s gave %s for %zu rows", eqn->prim->name,
                       SHOW(leaf), size);
    bool once = map_around(t->frame)->request.prim == &once_prim;
    for (size_t other = 1; by_row && once && !array && other < size; other++)
        if (!sn_equal(leaf->items[0], leaf->items[other]))
            return sn_fail(SN_FAULT_VALUE,
                           "the batch rule of %s gave rows that differ, though no "
                           "operand had rows; return one result and a false axis",
                           eqn->prim->name);
    sn_type *type = eqn->code->types[eqn->out + i];
    sn_value *value = !by_row ? retain(leaf)
                      : !size ? sn_zero(type)
                      : array ? array_row(leaf, row)
                              : retain(leaf->items[row]);
    if (failed(value))
        return value;
    return releasing(value, failure_prefixed(type_admit(type, value),
                                             "the batch rule of %s: its result", eqn->prim->name));
}

void meeting_settle(task *leader) {
    static const sn_value lone = {.kind = SN_HOLE};
    const sn_eqn *eqn = leader->request.eqn;
    sn_value *reply = leader->reply, *leaves = retain(reply), *axes = empty_list();
    if (!failed(reply) && (!is_container(reply) || reply->length != 2))
        leaves = releasing(leaves, sn_fail(SN_FAULT_VALUE,
                                           "the batch rule of %s must give (result, axes), not %s",
                                           eqn->prim->name, SHOW(reply)));
    if (!failed(leaves)) {
        leaves = releasing(leaves, admit_result(leader, retain(reply->items[0]), true));
        axes = failure_prefixed(
            shape_leaves(eqn->out_shape ? eqn->out_shape : &lone, reply->items[1], is_flag),
            "the batch rule of %s: its axes", eqn->prim->name);
    }
    size_t row = 0, size = (size_t)sn_as_int(sn_item(leader->request.args, 0));
    for (task *t = leader, *next; t; t = next, row++) {
        next = row ? t->next : t->followers;
        t->failure = failed(leaves) ? retain(leaves) : failed(axes) ? retain(axes) : NULL;
        for (size_t i = 0; !t->failure && i < eqn->out_count; i++)
            t->out[i] = row_result(t, i, leaves->items[i], sn_as_int(axes->items[i]), row, size);
        task_finish(t);
    }
    release(leaves);
    release(axes);
}
