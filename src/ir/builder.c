/* A builder's life: its variables, its inputs, what it closes over, and its end. */
#include "ir/draft.h"

static sn_builder *builder_in(builder_family *p) {
    sn_builder *b = mem_zeroed(1, sizeof *b);
    code *c = b ? mem_zeroed(1, sizeof *c) : NULL;
    if (!c) {
        mem_free(b);
        return NULL;
    }
    c->refs = 1;
    *b = (sn_builder){&p->pool, p, p->builders, c, .names = empty_list(), .shapes = empty_list()};
    return p->builders = b;
}

sn_builder *sn_builder_new(void) {
    builder_family *p = mem_zeroed(1, sizeof *p);
    sn_builder *b = p ? builder_in(p) : NULL;
    if (!b)
        mem_free(p);
    return b;
}

sn_builder *builder_child(sn_builder *b) {
    sn_builder *child = build_failure(b) ? NULL : builder_in(b->family);
    if (!child) { /* nothing is recorded after a failure, so any builder will do */
        builder_take(b, out_of_memory());
        return b;
    }
    sn_builder_locate(child, b->here.file, b->here.line, b->here.tags);
    return child;
}

void sn_builder_locate(sn_builder *b, sn_value *file, int line, sn_value *tags) {
    location old = b->here;
    b->here =
        (location){file && file->kind == SN_TEXT ? retain(file) : NULL,
                   tags && tags->kind == SN_TUPLE && tags->length ? retain(tags) : NULL, line};
    release(old.file);
    release(old.tags);
}

/* ---- Variables and inputs ---- */

sn_value *add_variable(sn_builder *b, sn_type *type) {
    if (failed(type))
        builder_take(b, retain(type));
    if (!can_build(b) ||
        !make_room(b, (void *)&b->tracers, &b->room.tracers, b->c->var_count, sizeof(void *)))
        return builder_take(b, out_of_memory());
    sn_value *tracer = value_new(SN_TRACER, 0);
    if (!tracer)
        return builder_take(b, out_of_memory());
    tracer->holds = HOLDS_TRACER;
    tracer->length = b->c->var_count;
    tracer->owner = b;
    tracer->aux = type;
    return b->tracers[b->c->var_count++] = tracer;
}

static sn_value *make_input(sn_builder *b, sn_value *tracer, sn_value *fixed) {
    code *c = b->c;
    if (failed(tracer) ||
        !make_room(b, (void *)&c->inputs, &b->room.inputs, c->input_count, sizeof(input)))
        return build_failure(b);
    c->inputs[c->input_count++] = (input){(uint32_t)tracer->length, retain(fixed)};
    return fixed ? fixed : tracer;
}

sn_value *add_input(sn_builder *b, sn_type *type) {
    return make_input(b, add_variable(b, type), NULL);
}

sn_value *add_static(sn_builder *b, sn_value *value) {
    return make_input(b, add_variable(b, sn_type_of(value)), value);
}

/* The tracer of the extra that `key` stands for, which is added if it is new. */
static sn_value *extra_for(sn_builder *b, sn_value *key, sn_value *name, sn_value *value,
                           sn_type *type) {
    void **slot = can_build(b) ? table_slot(&b->known, key) : NULL;
    if (slot && *slot)
        return *slot;
    if (!slot || !make_room(b, (void *)&b->extras, &b->room.extras, b->extra_count, sizeof(extra)))
        return builder_take(b, out_of_memory());
    sn_value *tracer = add_variable(b, type);
    if (failed(tracer))
        return tracer;
    b->extras[b->extra_count++] =
        (extra){{(uint32_t)tracer->length, NULL, retain(name)}, retain(value)};
    return *slot = tracer;
}

sn_value *param_default(const sn_value *value) {
    const sn_builder *b = value->kind == SN_TRACER ? value->owner : NULL;
    size_t low = 0, high = b ? b->extra_count : 0;
    while (low < high) { /* extras are in the order of their variables */
        const extra *middle = &b->extras[(low + high) / 2];
        if (middle->input.var == value->length)
            return middle->input.name ? middle->value : NULL;
        if (middle->input.var < value->length)
            low = (low + high) / 2 + 1;
        else
            high = (low + high) / 2;
    }
    return NULL;
}

/* A list may be given another length later. */
static sn_type *param_type(sn_value *value) {
    sn_type *type = sn_type_of(value), *row = value->kind == SN_LIST ? type_row(type) : NULL;
    return row ? type_list(row) : type;
}

sn_value *add_param(sn_builder *b, sn_value *name, sn_value *value) {
    if (failed(name) || failed(value))
        return builder_take(b, retain(failed(name) ? name : value));
    if (value->holds & HOLDS_TRACER)
        return builder_take(
            b, sn_fail(SN_FAULT_TYPE, "the default of param %s is traced", SHOW(name)));
    sn_value *tracer = extra_for(b, name, name, value, param_type(value));
    if (!failed(tracer) && !sn_equal(param_default(tracer), value))
        return builder_take(b, sn_fail(SN_FAULT_VALUE, "param %s has two defaults: %s and %s",
                                       SHOW(name), SHOW(param_default(tracer)), SHOW(value)));
    return tracer;
}

atom atom_of(sn_builder *b, sn_value *value) {
    if (value->kind == SN_TRACER && !value->owner)
        value = builder_take(b, sn_fail(SN_FAULT_TYPE,
                                        "a traced value is used after its trace has ended; "
                                        "return it from the traced function instead"));
    else if (value->kind == SN_TRACER && value->owner != b)
        value = extra_for(b, value, NULL, value, value->aux);
    else if (is_container(value) && value->holds & HOLDS_TRACER)
        value = values_get(emit_tree(b, &pack_prim, value, NULL), 0);
    else if (value->kind == SN_PROGRAM || value->kind == SN_HOLE)
        value = builder_take(
            b, sn_fail(SN_FAULT_TYPE, "%s cannot be a value of a program", SHOW(value)));
    if (value->kind == SN_TRACER)
        return (atom)value->length;
    if (failed(value))
        builder_take(b, retain(value));
    code *c = b->c;
    if (!can_build(b) ||
        !make_room(b, (void *)&c->constants, &b->room.constants, c->constant_count, sizeof(void *)))
        return 0;
    c->constants[c->constant_count] = retain(value);
    return ~(atom)c->constant_count++;
}

values captures_to_inputs(sn_builder *b, const sn_builder *owner, values *inputs) {
    values captured = {0};
    for (size_t i = 0; can_build(b) && i < b->extra_count; i++) {
        extra *e = &b->extras[i];
        if (e->value && is_owned(e->value, owner)) {
            values_push(b->pool, &captured, builder_take(b, e->value));
            e->value = NULL;
            values_push(b->pool, inputs, make_input(b, b->tracers[e->input.var], NULL));
        }
    }
    return captured;
}

void order_inputs(sn_builder *b, values inputs) {
    for (size_t i = 0; can_build(b) && i < b->c->input_count; i++)
        b->c->inputs[i].var = (uint32_t)values_get(inputs, i)->length;
}

/* ---- Ends ---- */

static void builder_close(sn_builder *b) {
    if (!b->c)
        return;
    for (size_t i = 0; i < b->c->var_count; i++) {
        b->tracers[i]->owner = NULL;
        release(b->tracers[i]);
    }
    for (size_t i = 0; i < b->extra_count; i++) {
        release(b->extras[i].input.name);
        release(b->extras[i].value);
    }
    mem_free((void *)b->tracers);
    mem_free(b->extras);
    table_free(&b->known, NULL);
    code_release(b->c);
    b->c = NULL;
}

/* Appends the extras to the inputs, and gives their defaults. */
static values settle_extras(sn_builder *b) {
    values defaults = {0};
    b->c->arg_count = b->c->input_count;
    for (size_t i = 0; i < b->extra_count; i++) {
        const extra *e = &b->extras[i];
        if (!e->value || failed(make_input(b, b->tracers[e->input.var], NULL)))
            continue;
        b->c->inputs[b->c->input_count - 1].name = retain(e->input.name);
        values_push(b->pool, &defaults, e->value);
    }
    return defaults;
}

static void count_uses(code *c, size_t operand_count) {
    for (size_t i = 0; i < operand_count + c->output_count; i++) {
        atom a = i < operand_count ? c->operands[i] : c->outputs[i - operand_count];
        if (a >= 0)
            c->uses[a]++;
    }
}

static void settle_equations(code *c) {
    for (size_t i = 0, offset = 0; i < c->eqn_count; offset += c->eqns[i++].in_count) {
        sn_eqn *eqn = &c->eqns[i];
        eqn->in = eqn->in_count ? c->operands + offset : NULL;
        eqn->code = c;
        c->effects |= eqn->effects;
        c->ordered |= eqn->ordered;
        size_t width = eqn->in_count > eqn->out_count ? eqn->in_count : eqn->out_count;
        c->widest = width > c->widest ? width : c->widest;
    }
}

sn_ir *builder_end(sn_builder *b, signature s, values out) {
    code *c = b->c;
    if (can_build(b) && !(c->outputs = mem_zeroed(out.count, sizeof(atom))))
        builder_take(b, out_of_memory());
    for (size_t i = 0; can_build(b) && i < out.count; i++)
        c->outputs[c->output_count++] = atom_of(b, out.items[i]);
    if (!can_build(b))
        return builder_take(b, out_of_memory());
    sn_value *defaults = tuple_of(b, settle_extras(b));
    c->names = retain(s.names);
    c->in_shape = retain(s.in_shape ? s.in_shape : builder_take(b, flat_shape(c->arg_count)));
    c->out_shape = retain(s.out_shape ? s.out_shape : builder_take(b, flat_shape(out.count)));
    c->types = (sn_type **)mem_zeroed(c->var_count, sizeof(void *));
    c->uses = mem_zeroed(c->var_count, sizeof *c->uses);
    if (!c->types || !c->uses || failed(c->names) || failed(c->in_shape) || failed(c->out_shape) ||
        build_failure(b))
        return builder_take(b, out_of_memory());
    for (size_t i = 0; i < c->var_count; i++)
        c->types[i] = b->tracers[i]->aux;
    count_uses(c, b->operand_count);
    settle_equations(c);
    sn_ir *ir = builder_take(b, program_new(c, defaults));
    builder_close(b);
    return ir;
}

sn_value *builder_free(sn_builder *b, sn_value *result) {
    builder_family *p = b->family;
    result = pool_close(b->pool, result);
    for (sn_builder *next; (b = p->builders); p->builders = next) {
        next = b->next;
        builder_close(b);
        sn_builder_locate(b, NULL, 0, NULL);
        release(b->names);
        release(b->shapes);
        mem_free(b);
    }
    mem_free(p);
    return result;
}
