/* Recording equations. */
#include "ir/draft.h"

/* Keeps a failure of a primitive's own rule, under its name. A host's comes out as it is. */
static sn_value *keep_ruled(sn_builder *b, const sn_prim *prim, sn_value *value) {
    if (!failed(value) || value->detail == SN_FAULT_HOST)
        return builder_take(b, value);
    bool path = value->bytes[0] == ':' || value->bytes[0] == '[';
    return builder_take(b, failure_prefixed(value, path ? "%s" : "%s: ", prim->name));
}

static void list_subs(sn_builder *b, sn_value *tree, values *subs) {
    if (tree->kind == SN_PROGRAM)
        values_push(b->pool, subs, tree);
    else if (tree->kind == SN_TRACER)
        builder_take(b, sn_fail(SN_FAULT_TYPE, "a traced value cannot be a static parameter"));
    for (size_t i = 0; is_container(tree) && tree->holds && i < tree->length; i++)
        list_subs(b, tree->items[i], subs);
}

static sn_value *without_tracer(sn_value *value, void *unused) {
    (void)unused;
    return value->kind == SN_TRACER ? sn_none() : retain(value);
}

/* Gives the equation its sub-programs, and appends the values of their extras to `in`. Their
 * defaults lose their tracers, which a finished program must not hold. */
static values take_subs(sn_builder *b, sn_eqn *eqn, values in) {
    values subs = {0};
    list_subs(b, eqn->params, &subs);
    in.capacity = 0;
    for (size_t i = 0; i < subs.count; i++) {
        sn_ir *sub = subs.items[i];
        values extras = extras_of(b, sub);
        for (size_t j = 0; j < extras.count; j++)
            values_push(b->pool, &in, extras.items[j]);
        if (sub->holds & HOLDS_TRACER) {
            sn_value *defaults = builder_take(b, tree_map(sub->aux, without_tracer, NULL));
            subs.items[i] = builder_take(b, program_new(code_of(sub), defaults));
        }
    }
    eqn->subs =
        subs.count && can_build(b) ? builder_take(b, sn_list(subs.items, subs.count)) : NULL;
    if (eqn->subs && can_build(b) && eqn->params->holds & HOLDS_TRACER)
        eqn->params = builder_take(b, params_with_subs(eqn->params, subs.items));
    return in;
}

static void note_effects(sn_builder *b, sn_eqn *eqn) {
    eqn->effects = eqn->prim->effects | (eqn->prim->rules[SN_RULE_BATCH] ? EFFECT_HOST : 0);
    eqn->ordered = eqn->overlaps ? 0 : eqn->effects;
    for (size_t i = 0; i < sub_count(eqn); i++) {
        const code *sub = code_of(sub_of(eqn, i));
        eqn->effects |= sub->effects;
        eqn->ordered |= sub->ordered;
        if (sub->nesting >= SN_MAX_NESTING)
            builder_take(b, sn_fail(SN_FAULT_VALUE, "programs may be nested at most %d deep",
                                    SN_MAX_NESTING));
        else if (sub->nesting >= b->c->nesting)
            b->c->nesting = sub->nesting + 1;
    }
}

/* Appends a complete equation, whose fields are borrowed, with a result of each of `types`. */
static values append(sn_builder *b, sn_eqn eqn, values in, sn_value *const *types) {
    atom few[8], *atoms = in.count > 8 ? pool_alloc(b->pool, in.count, sizeof *atoms) : few;
    for (size_t i = 0; can_build(b) && i < in.count; i++)
        atoms[i] = atom_of(b, in.items[i]);
    code *c = b->c;
    if (can_build(b))
        note_effects(b, &eqn);
    if (!can_build(b) || !make_room(b, (void *)&c->eqns, &b->room.eqns, c->eqn_count, sizeof eqn) ||
        !make_room(b, (void *)&c->operands, &b->room.operands, b->operand_count + in.count,
                   sizeof(atom)))
        return (values){0};
    values out = values_repeat(b->pool, NULL, eqn.out_count);
    eqn.out = (uint32_t)c->var_count;
    for (size_t i = 0; i < out.count; i++)
        out.items[i] = add_variable(b, sn_type_of(types[i]));
    if (!can_build(b))
        return (values){0};
    for (size_t i = 0; i < in.count; i++)
        c->operands[b->operand_count++] = atoms[i];
    eqn.tags = b->here.tags;
    eqn.file = b->here.file;
    eqn.line = b->here.line;
    sn_value *owned[] = {eqn.in_shape, eqn.out_shape, eqn.params, eqn.prepared,
                         eqn.subs,     eqn.tags,      eqn.file};
    for (size_t i = 0; i < sizeof owned / sizeof(void *); i++)
        retain(owned[i]);
    c->eqns[c->eqn_count++] = eqn;
    return out;
}

static bool is_flat(const sn_value *shape) {
    bool flat = shape->kind == SN_TUPLE;
    for (size_t i = 0; flat && i < shape->length; i++)
        flat = shape->items[i]->kind == SN_HOLE;
    return flat;
}

/* A container of tracers becomes one value before the type rule sees it. */
static values packed(sn_builder *b, values in) {
    bool copied = false;
    for (size_t i = 0; i < in.count; i++) {
        if (failed(in.items[i]))
            builder_take(b, retain(in.items[i]));
        if (!is_container(in.items[i]) || !(in.items[i]->holds & HOLDS_TRACER))
            continue;
        in = copied ? in : values_concat(b->pool, in, (values){0});
        copied = true;
        values_set(in, i, values_get(emit_tree(b, &pack_prim, values_get(in, i), NULL), 0));
    }
    return in;
}

static void check_declared(sn_builder *b, const sn_eqn *eqn, sn_value *declared, sn_value *found) {
    sn_value *shape, *other_shape;
    values said = leaves_of(b, declared, &shape), are = leaves_of(b, found, &other_shape);
    bool agree = can_build(b) && sn_equal(shape, other_shape);
    for (size_t i = 0; agree && i < said.count; i++)
        agree = type_fits(sn_type_of(said.items[i]), sn_type_of(are.items[i]));
    if (!agree)
        builder_take(b, sn_fail(SN_FAULT_TYPE, "%s gives %s, not %s", eqn->prim->name, SHOW(found),
                                SHOW(declared)));
}

static values record(sn_builder *b, const sn_eqn *like, values in, sn_value *types, bool check) {
    sn_prim *prim = like->prim;
    sn_eqn eqn = {prim,
                  .own_count = (uint32_t)in.count,
                  .in_shape = like->in_shape,
                  .params = like->params ? like->params : empty_record(),
                  .overlaps = like->overlaps,
                  .rowwise = like->rowwise};
    if (eqn.params->kind != SN_RECORD)
        builder_take(b, failed(eqn.params) ? retain(eqn.params)
                                           : sn_fail(SN_FAULT_TYPE, "params must be a record"));
    if (!can_build(b))
        return (values){0};
    if (eqn.in_shape && is_flat(eqn.in_shape))
        eqn.in_shape = NULL;
    in = packed(b, eqn.params->holds ? take_subs(b, &eqn, in) : in);
    eqn.in_count = (uint32_t)in.count;
    if (can_build(b) && prim->prepare)
        eqn.prepared = keep_ruled(b, prim, prim->prepare(&eqn));
    if (can_build(b) && (!types || (check && (!is_host(prim) || prim->control)))) {
        sn_value *found = keep_ruled(b, prim, prim->type(&eqn, in.items));
        if (types)
            check_declared(b, &eqn, types, found);
        types = types ? types : found;
    }
    if (!can_build(b))
        return (values){0};
    bool lone = !is_container(types) && types->kind != SN_NONE;
    values leaves = lone ? (values){&types, 1} : leaves_of(b, types, &eqn.out_shape);
    eqn.out_count = (uint32_t)leaves.count;
    return append(b, eqn, in, leaves.items);
}

/* Sets the equation's shape, and gives the operands in `tree`. */
static values operands_in(sn_builder *b, sn_eqn *eqn, sn_value *tree) {
    sn_prim *prim = eqn->prim;
    if (failed(tree) || failed(eqn->params)) {
        builder_take(b, retain(failed(tree) ? tree : eqn->params));
        return (values){0};
    }
    if (prim->shape) {
        eqn->in_shape =
            keep_ruled(b, prim, prim->shape(eqn->params ? eqn->params : empty_record()));
        return can_build(b) ? items_of(keep_ruled(b, prim, shape_leaves(eqn->in_shape, tree, NULL)))
                            : (values){0};
    }
    bool flat = tree->kind == SN_TUPLE;
    for (size_t i = 0; flat && i < tree->length; i++)
        flat = !is_container(tree->items[i]) && tree->items[i]->kind != SN_NONE;
    return flat ? items_of(tree) : leaves_of(b, tree, &eqn->in_shape);
}

values emit_tree(sn_builder *b, sn_prim *prim, sn_value *tree, sn_value *params) {
    sn_eqn like = {prim, .params = params};
    values in = operands_in(b, &like, tree);
    return record(b, &like, in, NULL, false);
}

values emit_as(sn_builder *b, const sn_eqn *like, values in, sn_value *types) {
    sn_eqn eqn = *like;
    if (like->prim->shape && can_build(b))
        eqn.in_shape = keep_ruled(b, like->prim,
                                  like->prim->shape(like->params ? like->params : empty_record()));
    return record(b, &eqn, in, types, false);
}

values emit(sn_builder *b, sn_prim *prim, values in, sn_value *params) {
    return emit_as(b, &(sn_eqn){prim, .params = params}, in, NULL);
}

/* `tree` is matched as it is for a primitive with a shape. For any other, a leaf that is a hole
 * stands for the constant in its `aux`, which may be a container. */
values emit_checked(sn_builder *b, const sn_eqn *like, sn_value *tree, sn_value *types) {
    sn_eqn eqn = *like;
    eqn.in_shape = NULL;
    values in = values_concat(b->pool, operands_in(b, &eqn, tree), (values){0});
    for (size_t i = 0; i < in.count; i++)
        if (in.items[i]->kind == SN_HOLE)
            in.items[i] = in.items[i]->aux;
    return record(b, &eqn, in, types, true);
}

values emit_copy(sn_builder *b, const sn_eqn *eqn, values in) {
    return append(b, *eqn, in, eqn->code->types + eqn->out);
}

values emit_control(sn_builder *b, const sn_eqn *like, values in, values subs, size_t carries) {
    if (!can_build(b))
        return (values){0};
    sn_value *params = builder_take(b, params_with_subs(like->params, subs.items));
    if (like->prim->control == CONTROL_SCAN)
        params = builder_take(
            b, record_with(params, "carries", builder_take(b, sn_int((int64_t)carries))));
    return emit_as(b, &(sn_eqn){like->prim, .params = params, .overlaps = like->overlaps}, in,
                   NULL);
}

values emit_choice(sn_builder *b, sn_value *flag, values if_false, values if_true) {
    sn_ir *no = builder_end(builder_child(b), (signature){0}, if_false);
    sn_ir *yes = builder_end(builder_child(b), (signature){0}, if_true);
    return emit(b, &switch_prim, VALUES(flag),
                builder_take(b, sn_build("{s:(vv)}", "branches", no, yes)));
}

void builder_follow(sn_builder *b, const sn_eqn *eqn) {
    values tags = b->outer_tags ? items_of(b->outer_tags) : (values){0};
    for (size_t i = 0, outer = tags.count; outer && i < sn_length(eqn->tags); i++) {
        size_t known = 0;
        while (known < outer && !sn_equal(values_get(tags, known), eqn->tags->items[i]))
            known++;
        if (known == outer)
            values_push(b->pool, &tags, eqn->tags->items[i]);
    }
    sn_builder_locate(b, eqn->file, eqn->line,
                      !tags.count ? eqn->tags
                      : eqn->tags ? tuple_of(b, tags)
                                  : b->outer_tags);
}
