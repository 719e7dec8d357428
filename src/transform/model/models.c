/* A program's model calls: which models they ask, and how many there can be. */
#include "ir/builder.h"
#include <math.h>

/* The operand that a model call has under `name`, or NULL. */
static const sn_value *hole_named(const sn_eqn *eqn, const char *name) {
    const sn_value *hole = eqn->prim->effects & EFFECT_MODEL ? sn_field(eqn->in_shape, name) : NULL;
    return hole && hole->kind == SN_HOLE ? hole : NULL;
}

static values replace(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    sn_value *const *names = state;
    const sn_value *hole = hole_named(eqn, "model");
    if (hole && (!names[0] || sn_equal(values_get(in, (size_t)hole->integer), names[0])))
        values_set(in, (size_t)hole->integer, names[1]);
    return eqn->effects & EFFECT_MODEL ? rebuild(b, eqn, in, replace, state)
                                       : emit_copy(b, eqn, in);
}

sn_ir *sn_replace_model(sn_ir *ir, const char *from, const char *to) {
    sn_value *names[] = {from ? sn_string(from) : NULL, sn_string(to)};
    sn_ir *result = failed(names[0]) ? retain(names[0]) : rewrite(ir, replace, (void *)names);
    return releasing(names[0], releasing(names[1], result));
}

static values list_model(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    sn_value **list = state;
    const sn_value *hole = hole_named(eqn, "model");
    sn_value *name = hole ? values_get(in, (size_t)hole->integer) : sn_none();
    name = param_default(name) ? param_default(name) : name;
    if (name->kind == SN_TEXT && !has_item(*list, name))
        *list = list_append(*list, retain(name));
    return eqn->effects & EFFECT_MODEL ? rebuild(b, eqn, in, list_model, state)
                                       : emit_copy(b, eqn, in);
}

sn_value *sn_ir_models(sn_ir *ir) {
    sn_value *list = empty_list(), *copy = rewrite(ir, list_model, (void *)&list);
    return failed(copy) ? releasing(list, copy) : releasing(copy, list);
}

/* ---- cost ---- */

typedef struct {
    double least, most;
} range;

static range plus(range a, range b) { return (range){a.least + b.least, a.most + b.most}; }

static range times(range a, range b) {
    return (range){a.least * b.least, a.most == 0 || b.most == 0 ? 0 : a.most * b.most};
}

/* How many rows a value has. A type that says so stands for it. */
static range rows_of(sn_value *value) {
    sn_type *type = sn_type_of(value);
    double count = type_rank(type) ? (double)type_dim(type, 0) : (double)sn_length(type->aux);
    return type_rank(type) || type_is(type, SN_TYPE_TREE) ? (range){count, count}
                                                          : (range){0, INFINITY};
}

static range steps_of(const sn_eqn *eqn, const range *rows) {
    const sn_value *bound = param_of(eqn, eqn->prim == &while_prim ? "max_iters" : "length");
    range steps = {bound && eqn->prim != &while_prim ? (double)bound->integer : 0,
                   bound ? (double)bound->integer : INFINITY};
    for (size_t i = carry_count(eqn); i < eqn->own_count; i++) {
        range each = eqn->in[i] < 0 ? rows_of(eqn->code->constants[~eqn->in[i]]) : rows[eqn->in[i]];
        steps = each.most < steps.most ? each : steps;
    }
    return steps;
}

static range cost_of(const code *c, range *rows, bool *exhausted);

static range *rows_by_type(const code *c, bool *exhausted) {
    range *rows = mem_zeroed(c->var_count, sizeof *rows);
    for (size_t i = 0; rows && i < c->var_count; i++)
        rows[i] = rows_of(c->types[i]);
    *exhausted |= !rows;
    return rows;
}

static range cost_of_sub(const sn_eqn *eqn, size_t sub, const range *outer, bool *exhausted) {
    const code *c = code_of(sub_of(eqn, sub));
    range *rows = rows_by_type(c, exhausted);
    for (size_t i = is_repeated(eqn) ? c->arg_count : 0; rows && i < c->input_count; i++) {
        atom a = eqn->in[operand_of_input(eqn, sub, i)];
        rows[c->inputs[i].var] = a < 0 ? rows_of(eqn->code->constants[~a]) : outer[a];
    }
    return cost_of(c, rows, exhausted);
}

static range cost_of_control(const sn_eqn *eqn, range *rows, bool *exhausted) {
    range cost = cost_of_sub(eqn, 0, rows, exhausted);
    if (!is_repeated(eqn)) {
        for (size_t i = 1; i < sub_count(eqn); i++) {
            range other = cost_of_sub(eqn, i, rows, exhausted);
            cost = (range){other.least < cost.least ? other.least : cost.least,
                           other.most > cost.most ? other.most : cost.most};
        }
        return (range){verdict_count(eqn) ? 0 : cost.least, cost.most};
    }
    range steps = steps_of(eqn, rows);
    for (size_t i = carry_count(eqn); i < eqn->out_count; i++)
        rows[eqn->out + i] = steps;
    if (eqn->prim != &while_prim)
        return times(cost, steps);
    return plus(times(cost, (range){steps.most > 0, steps.most}),
                times(cost_of_sub(eqn, 1, rows, exhausted), steps));
}

/* Takes `rows`. */
static range cost_of(const code *c, range *rows, bool *exhausted) {
    range total = {0};
    for (size_t i = 0; rows && i < c->eqn_count; i++) {
        const sn_eqn *eqn = &c->eqns[i];
        const sn_value *messages = hole_named(eqn, "messages");
        bool may_be_zero = messages && type_is_open(atom_type(c, eqn->in[messages->integer]));
        if (eqn->prim->control)
            total = plus(total, cost_of_control(eqn, rows, exhausted));
        else if (eqn->prim->effects & EFFECT_MODEL)
            total = plus(total, (range){!may_be_zero, 1});
    }
    mem_free(rows);
    return total;
}

sn_value *sn_cost(sn_ir *ir, sn_value *args) {
    sn_value *in = not_a_program(ir);
    if (in || (args && failed(in = program_arguments(ir, args))))
        return in;
    const code *c = code_of(ir);
    bool exhausted = false;
    range *rows = rows_by_type(c, &exhausted);
    for (size_t i = 0; rows && i < c->input_count; i++) {
        sn_value *value = i < c->arg_count ? sn_item(in, i) : ir->aux->items[i - c->arg_count];
        if (value && is_container(value))
            rows[c->inputs[i].var] = (range){(double)value->length, (double)value->length};
    }
    range cost = cost_of(c, rows, &exhausted);
    release(in);
    return exhausted ? out_of_memory()
                     : sn_build("(io)", cost.least < 0x1p63 ? (int64_t)cost.least : INT64_MAX,
                                cost.most < 0x1p63 ? sn_int((int64_t)cost.most) : sn_none());
}
