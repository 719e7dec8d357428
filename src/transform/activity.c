/* Reachability in one flat graph, whose nodes are the variables and the equations of a program
 * and of each sub-program at each place. So loops need no fixed point, and the time is linear. */
#include "transform/activity.h"

enum { FLOW = 1, STEER = 2, NEED = 4 };                /* what an edge carries */
enum { VARIED = 1, TUNED = 2, USEFUL = 4, HEARD = 8 }; /* marks: forward twice, backward twice */

typedef struct {
    uint32_t end[2], next[2]; /* to and from; the next edge of the node at the other end */
    uint8_t kinds;
} edge;

typedef struct {
    uint32_t edges[2]; /* out and in, as index + 1 */
    uint8_t marks;
} node;

typedef struct graph {
    sn_builder *b;
    const question *q;
    node *nodes;
    edge *edges;
    size_t node_count, node_room, edge_count, edge_room;
    uint8_t *marks;
} graph;

static bool has_room(graph *g, void *items, size_t *room, size_t count, size_t size) {
    if (count >= UINT32_MAX || !mem_reserve(items, room, count, size))
        builder_take(g->b, out_of_memory());
    return !build_failure(g->b);
}

static size_t node_of(const activity *a, atom value) {
    return value < 0 ? SIZE_MAX : a->first_node + (size_t)value;
}
static size_t hub_of(const activity *a, const sn_eqn *eqn) {
    return a->first_node + a->c->var_count + (size_t)(eqn - a->c->eqns);
}

static void connect(graph *g, size_t from, size_t to, unsigned kinds) {
    if (from == SIZE_MAX || to == SIZE_MAX ||
        !has_room(g, (void *)&g->edges, &g->edge_room, g->edge_count, sizeof(edge)))
        return;
    g->edges[g->edge_count++] = (edge){{(uint32_t)to, (uint32_t)from},
                                       {g->nodes[from].edges[0], g->nodes[to].edges[1]},
                                       (uint8_t)kinds};
    g->nodes[from].edges[0] = g->nodes[to].edges[1] = (uint32_t)g->edge_count;
}

static bool is_entered(const graph *g, const sn_prim *prim) {
    for (sn_rule rule = 0; rule < SN_RULE_COUNT; rule++)
        if (prim->rules[rule] && (g->q->rule == SN_RULE_IMPL || g->q->rule == rule))
            return false;
    return prim->control;
}

static void add_leaf(graph *g, const activity *a, const sn_eqn *eqn) {
    static const unsigned carried[] = {
        [PASSES_ALL] = FLOW, [PASSES_STEERING] = STEER, [PASSES_NOTHING] = 0};
    size_t hub = hub_of(a, eqn);
    for (size_t i = 0; i < eqn->in_count; i++) {
        passage way = i >= eqn->own_count ? PASSES_NOTHING
                      : eqn->prim->passes ? eqn->prim->passes(eqn, i)
                                          : PASSES_ALL;
        connect(g, node_of(a, eqn->in[i]), hub, carried[way] | NEED);
    }
    for (size_t i = 0; i < eqn->out_count; i++)
        connect(g, hub, a->first_node + eqn->out + i, FLOW | NEED);
    bool watched = eqn->prim->effects & EFFECT_CHECKPOINT;
    if (g->q->rule == SN_RULE_IMPL ? eqn->effects & (EFFECT_CHECKPOINT | EFFECT_FACTOR)
                                   : g->q->rule == SN_RULE_PUSH && watched)
        g->nodes[hub].marks = USEFUL;
}

static activity *add_code(graph *g, const code *c, size_t around, size_t verdict);

static size_t input_node(const activity *a, size_t i) {
    return a->first_node + a->c->inputs[i].var;
}

/* The body's input stands for a carry at every step. */
static void add_sub(graph *g, const activity *a, const sn_eqn *eqn, size_t sub,
                    activity *const *subs) {
    const activity *inner = subs[sub], *body = subs[body_index(eqn)];
    const code *c = inner->c;
    size_t results = a->first_node + eqn->out, carries = carry_count(eqn);
    for (size_t i = 0; i < c->input_count; i++) {
        size_t operand = node_of(a, eqn->in[operand_of_input(eqn, sub, i)]);
        connect(g, i < carries && inner != body ? input_node(body, i) : operand,
                input_node(inner, i), FLOW | NEED);
        connect(g, i < carries && inner == body ? input_node(body, i) : SIZE_MAX, results + i,
                FLOW | NEED);
    }
    for (size_t i = 0; i < c->output_count; i++) {
        size_t result = result_of_output(eqn, sub, i), from = node_of(inner, c->outputs[i]);
        if (result == SIZE_MAX)
            connect(g, from, hub_of(a, eqn), STEER | NEED);
        else
            connect(g, from, result < carries ? input_node(body, i) : results + result,
                    sub < body_index(eqn) ? NEED : FLOW | NEED);
    }
}

/* The hub stands for the way that the equation goes. */
static activity **add_control(graph *g, const activity *a, const sn_eqn *eqn, size_t verdict) {
    size_t hub = hub_of(a, eqn), results = a->first_node + eqn->out;
    for (size_t i = carry_count(eqn); i < (is_repeated(eqn) ? eqn->own_count : key_count(eqn)); i++)
        connect(g, node_of(a, eqn->in[i]), hub, eqn->prim == &switch_prim ? STEER | NEED : NEED);
    for (size_t i = 0; i < eqn->out_count; i++)
        connect(g, hub, results + i, STEER | NEED);
    if (verdict_count(eqn)) { /* whether it fails depends on all that it does */
        connect(g, results, results + 1, NEED);
        connect(g, results, verdict, NEED);
        verdict = results;
    }
    activity **subs = (activity **)pool_alloc(g->b->pool, sub_count(eqn), sizeof(void *));
    for (size_t i = 0; subs && i < sub_count(eqn); i++)
        subs[i] = add_code(g, code_of(sub_of(eqn, i)), hub, verdict);
    for (size_t i = 0; !build_failure(g->b) && i < sub_count(eqn); i++)
        add_sub(g, a, eqn, i, subs);
    return subs;
}

static bool is_kept(const sn_eqn *eqn) {
    for (size_t i = 0; i < sub_count(eqn) && is_host(eqn->prim); i++)
        for (size_t j = 0; j < code_of(sub_of(eqn, i))->eqn_count; j++)
            if (is_kept(&code_of(sub_of(eqn, i))->eqns[j]))
                return true;
    return (eqn->prim->base ? eqn->prim->base : eqn->prim)->flags & SN_PRIM_KEPT;
}

static activity *add_code(graph *g, const code *c, size_t around, size_t verdict) {
    activity *a = pool_alloc(g->b->pool, 1, sizeof *a);
    size_t count = c->var_count + c->eqn_count;
    if (!a || !has_room(g, (void *)&g->nodes, &g->node_room, g->node_count + count, sizeof(node)))
        return NULL;
    *a = (activity){c, g, g->node_count,
                    (activity ***)pool_alloc(g->b->pool, c->eqn_count, sizeof(void *))};
    while (count--)
        g->nodes[g->node_count++] = (node){0};
    for (size_t i = 0; i < c->eqn_count && !build_failure(g->b); i++) {
        const sn_eqn *eqn = &c->eqns[i];
        connect(g, around, hub_of(a, eqn), NEED);
        connect(g, hub_of(a, eqn), verdict, NEED);
        if (is_entered(g, eqn->prim))
            a->subs[i] = add_control(g, a, eqn, verdict);
        else
            add_leaf(g, a, eqn);
        if (g->q->rule == SN_RULE_IMPL && is_kept(eqn))
            g->nodes[hub_of(a, eqn)].marks = USEFUL;
    }
    return build_failure(g->b) ? NULL : a;
}

/* Gives `mark` to all that edges of these kinds lead to, or come from, the nodes that have it. */
static void reach(graph *g, uint32_t *stack, unsigned mark, unsigned kinds) {
    size_t height = 0, backward = mark >= USEFUL;
    for (size_t i = 0; i < g->node_count; i++)
        if (g->marks[i] & mark)
            stack[height++] = (uint32_t)i;
    while (height) {
        for (uint32_t e = g->nodes[stack[--height]].edges[backward]; e;
             e = g->edges[e - 1].next[backward]) {
            uint32_t other = g->edges[e - 1].end[backward];
            if (g->edges[e - 1].kinds & kinds && !(g->marks[other] & mark)) {
                g->marks[other] |= mark;
                stack[height++] = other;
            }
        }
    }
}

static void mark_all(graph *g, const activity *a, uint32_t *stack) {
    const question *q = g->q;
    bool needs = q->rule == SN_RULE_IMPL;
    for (size_t i = 0; i < g->node_count; i++)
        g->marks[i] = g->nodes[i].marks | (needs ? VARIED : 0);
    for (size_t i = 0; !needs && i < a->c->input_count; i++)
        g->marks[a->c->inputs[i].var] |= q->origins[i] == FROM_PARAM ? TUNED
                                         : q->origins[i]             ? VARIED
                                                                     : 0;
    for (size_t i = 0; i < a->c->output_count; i++)
        if (a->c->outputs[i] >= 0 && (!q->outputs || q->outputs[i]))
            g->marks[a->c->outputs[i]] |= USEFUL | HEARD;
    reach(g, stack, VARIED, FLOW);
    reach(g, stack, TUNED, FLOW | STEER);
    reach(g, stack, USEFUL, needs ? NEED : FLOW);
    reach(g, stack, HEARD, FLOW | STEER);
}

activity *analyse(sn_builder *b, const code *c, const question *q) {
    graph *g = pool_alloc(b->pool, 1, sizeof *g);
    if (!g)
        return NULL;
    *g = (graph){b, q};
    activity *a = add_code(g, c, SIZE_MAX, SIZE_MAX);
    g->marks = pool_alloc(b->pool, g->node_count, 1);
    uint32_t *stack = pool_alloc(b->pool, g->node_count, sizeof *stack);
    if (!build_failure(b))
        mark_all(g, a, stack);
    mem_free(g->nodes);
    mem_free(g->edges);
    return build_failure(b) ? NULL : a;
}

static bool has_marks(const activity *a, size_t place, unsigned marks) {
    return place != SIZE_MAX && (a->graph->marks[place] & marks) == marks;
}

bool is_steered(const activity *a, atom value) {
    return has_marks(a, node_of(a, value), TUNED | HEARD);
}

bool is_active(const activity *a, atom value) {
    return has_marks(a, node_of(a, value), VARIED | USEFUL) || is_steered(a, value);
}

bool result_is_active(const activity *a, const sn_eqn *eqn, size_t result) {
    if (result >= carry_count(eqn))
        return is_active(a, (atom)(eqn->out + result));
    const activity *body = subs_of(a, eqn)[body_index(eqn)];
    return is_active(body, (atom)body->c->inputs[result].var);
}

bool operand_is_active(const activity *a, const sn_eqn *eqn, size_t operand) {
    if (operand < carry_count(eqn))
        return result_is_active(a, eqn, operand);
    for (size_t sub = 0, start = eqn->own_count; operand >= key_count(eqn) && sub < sub_count(eqn);
         sub++) {
        const activity *inner = subs_of(a, eqn)[sub];
        size_t i = operand < eqn->own_count ? operand - key_count(eqn)
                                            : inner->c->arg_count + operand - start;
        bool its_own = operand < eqn->own_count || (operand >= start && i < inner->c->input_count);
        if (its_own && is_active(inner, (atom)inner->c->inputs[i].var))
            return true;
        start += extra_count(inner->c);
    }
    return false;
}

bool equation_is_active(const activity *a, const sn_eqn *eqn) {
    for (size_t i = 0; subs_of(a, eqn) && a->graph->q->rule != SN_RULE_IMPL && i < eqn->in_count;
         i++)
        if (operand_is_active(a, eqn, i))
            return true;
    return has_marks(a, hub_of(a, eqn), VARIED | USEFUL) ||
           has_marks(a, hub_of(a, eqn), TUNED | HEARD);
}
