/* Recording equations: finding the operands, running the primitive's rules for tracing, and handing
 * the checked equation to append.c. */
#include "ir/builder_internal.h"

/* What to do about the types of an equation's results. */
typedef struct {
    sn_value *declared; /* A tree of types from the caller, or NULL to ask the `type` rule. */
    bool must_check;    /* Fail unless the rule agrees with the declared types. */
} result_typing;

/* ---- Running rules ---- */

/* Does what builder_take does with what a rule gave, and puts the primitive's name before a
 * failure. A failure of host code stays as it is. */
static sn_value *take_from_rule(sn_builder *builder, const sn_prim *prim, sn_value *value) {
    if (!failed(value) || failed_with(value, SN_FAULT_HOST))
        return builder_take(builder, value);

    /* A message about a part of a tree, such as "[0]: expected text", brings its own colon. */
    char first = sn_failure_message(value)[0];
    const char *separator = first == '[' || first == ':' ? "" : ": ";
    return builder_take(builder, failure_prefixed(value, "%s%s", prim->name, separator));
}

static sn_value *params_or_empty(const sn_eqn *like) {
    if (like->params == NULL)
        return empty_record();
    return like->params;
}

/* Returns what the `shape` rule of `like` gives. Its primitive must have one. */
static sn_value *ask_shape(sn_builder *builder, const sn_eqn *like) {
    sn_value *shape = like->prim->shape(params_or_empty(like));
    return take_from_rule(builder, like->prim, shape);
}

/* Fails the build unless the types that the rule found fit those that were declared. */
static void check_declared_types(sn_builder *builder, const sn_eqn *eqn, sn_value *declared,
                                 sn_value *found) {
    sn_value *declared_shape;
    sn_value *found_shape;
    values declared_types = leaves_of(builder, declared, &declared_shape);
    values found_types = leaves_of(builder, found, &found_shape);
    if (!can_build(builder))
        return;

    bool agree = sn_equal(declared_shape, found_shape);
    for (size_t i = 0; agree && i < declared_types.count; i++) {
        sn_type *wanted = sn_type_of(declared_types.items[i]);
        agree = type_fits(wanted, sn_type_of(values_get(found_types, i)));
    }
    if (!agree)
        builder_take(builder, sn_fail(SN_FAULT_TYPE, "%s gives %s, not %s", eqn->prim->name,
                                      SHOW(found), SHOW(declared)));
}

/* Returns the tree of the types of an equation's results. */
static sn_value *find_result_types(sn_builder *builder, const sn_eqn *eqn, values in,
                                   result_typing typing) {
    const sn_prim *prim = eqn->prim;
    if (typing.declared == NULL)
        return take_from_rule(builder, prim, prim->type(eqn, in.items));

    /* A check must run no host code. The rule of a custom function is the engine's own. */
    bool rule_is_host_code = is_host(prim) && prim->control == CONTROL_NONE;
    if (typing.must_check && !rule_is_host_code) {
        sn_value *found = take_from_rule(builder, prim, prim->type(eqn, in.items));
        check_declared_types(builder, eqn, typing.declared, found);
    }
    return typing.declared;
}

/* ---- Sub-programs ---- */

/* Appends the programs in a tree of params to `subs`. A tracer there fails the build. */
static void find_subs(sn_builder *builder, sn_value *tree, values *subs) {
    if (tree->kind == SN_PROGRAM) {
        values_push(builder->pool, subs, tree);
        return;
    }
    if (tree->kind == SN_TRACER) {
        builder_take(builder,
                     sn_fail(SN_FAULT_TYPE, "a traced value cannot be a static parameter"));
        return;
    }
    if (tree->holds == 0)
        return;
    for (size_t i = 0; i < item_count(tree); i++)
        find_subs(builder, tree->items[i], subs);
}

static sn_value *none_if_tracer(sn_value *leaf, void *unused) {
    (void)unused;
    if (leaf->kind == SN_TRACER)
        return sn_none();
    return retain(leaf);
}

/* Returns a sub-program with none for each tracer among its defaults. A finished program must hold
 * no tracer, and the defaults of a sub-program count for nothing. */
static sn_ir *without_traced_defaults(sn_builder *builder, sn_ir *sub) {
    if (!sn_is_traced(sub))
        return sub;
    sn_value *defaults =
        builder_take(builder, tree_map(program_defaults(sub), none_if_tracer, NULL));
    return builder_take(builder, program_new(code_of(sub), defaults));
}

/* Gives an equation the sub-programs among its params. Returns its own operands, followed by the
 * values for the sub-programs' extras. */
static values attach_subs(sn_builder *builder, sn_eqn *eqn, values own) {
    values subs = {0};
    find_subs(builder, eqn->params, &subs);

    /* Without a capacity, the first push copies the caller's array and leaves it as it is. */
    values in = {.items = own.items, .count = own.count};
    for (size_t i = 0; i < subs.count; i++) {
        values extras = extras_of(builder, subs.items[i]);
        for (size_t j = 0; j < extras.count; j++)
            values_push(builder->pool, &in, extras.items[j]);
        subs.items[i] = without_traced_defaults(builder, subs.items[i]);
    }
    if (subs.count == 0 || !can_build(builder))
        return in;

    eqn->subs = builder_take(builder, sn_list(subs.items, subs.count));
    if (sn_is_traced(eqn->params))
        eqn->params = builder_take(builder, params_with_subs(eqn->params, subs.items));
    return in;
}

/* ---- Operands ---- */

sn_value *builder_pack(sn_builder *builder, sn_value *container) {
    return values_get(emit_tree(builder, &pack_prim, container, NULL), 0);
}

/* Returns the operands with each container of tracers packed, so that the `type` rule sees only
 * tracers and constants. Most equations have no such container, and then nothing is copied. */
static values pack_containers(sn_builder *builder, values in) {
    bool is_copy = false;
    for (size_t i = 0; i < in.count; i++) {
        sn_value *operand = in.items[i];
        if (failed(operand))
            builder_take(builder, retain(operand));
        if (!is_container(operand) || !sn_is_traced(operand))
            continue;

        if (!is_copy)
            in = values_concat(builder->pool, in, (values){0});
        is_copy = true;
        values_set(in, i, builder_pack(builder, operand));
    }
    return in;
}

/* Whether a value is a leaf of a tree, and no part of its structure. */
static bool is_tree_leaf(const sn_value *value) {
    return !is_container(value) && value->kind != SN_NONE;
}

/* Whether a tree is a tuple of nothing but leaves. */
static bool is_flat_tuple(const sn_value *tree) {
    if (tree->kind != SN_TUPLE)
        return false;
    for (size_t i = 0; i < tree->length; i++) {
        if (!is_tree_leaf(tree->items[i]))
            return false;
    }
    return true;
}

/* Whether a shape is a tuple of nothing but holes, which an equation notes as NULL. */
static bool is_flat_shape(const sn_value *shape) {
    if (shape->kind != SN_TUPLE)
        return false;
    for (size_t i = 0; i < shape->length; i++) {
        if (shape->items[i]->kind != SN_HOLE)
            return false;
    }
    return true;
}

/* Whether `shape` is what flattening a tree of tuples would give. It adds the leaves to `leaves`.
 */
static bool match_tuples(sn_builder *builder, const sn_value *shape, sn_value *tree,
                         values *leaves) {
    if (shape->kind == SN_HOLE) {
        if (!is_tree_leaf(tree) || failed(tree) || (size_t)shape->integer != leaves->count)
            return false;
        values_push(builder->pool, leaves, tree);
        return true;
    }
    if (shape->kind != SN_TUPLE || tree->kind != SN_TUPLE || shape->length != tree->length)
        return false;
    for (size_t i = 0; i < shape->length; i++) {
        if (!match_tuples(builder, shape->items[i], tree->items[i], leaves))
            return false;
    }
    return true;
}

/* Returns the `in_shape` of one of the last few equations that has this primitive, or NULL. */
static sn_value *recent_in_shape(const sn_builder *builder, const sn_prim *prim) {
    enum { FEW_EQUATIONS = 8 };
    if (!can_build(builder))
        return NULL;
    const code *draft = builder->draft;
    for (size_t back = 1; back <= min_size(draft->eqn_count, FEW_EQUATIONS); back++) {
        const sn_eqn *eqn = &draft->eqns[draft->eqn_count - back];
        if (eqn->prim == prim)
            return eqn->in_shape;
    }
    return NULL;
}

/* Does what leaves_of does. A primitive's operands mostly have the shape that they had last time,
 * and the two equations then share it. */
static values flatten_operands(sn_builder *builder, sn_eqn *like, sn_value *tree) {
    sn_value *shape = recent_in_shape(builder, like->prim);
    values leaves = {0};
    if (shape == NULL || !match_tuples(builder, shape, tree, &leaves))
        return leaves_of(builder, tree, &like->in_shape);
    like->in_shape = shape;
    return leaves;
}

/* Returns the operands in a tree, and sets the `in_shape` of `like`, which starts as NULL. */
static values split_operands(sn_builder *builder, sn_eqn *like, sn_value *tree) {
    if (failed(tree)) {
        builder_take(builder, retain(tree));
        return (values){0};
    }
    if (failed(like->params)) {
        builder_take(builder, retain(like->params));
        return (values){0};
    }

    if (like->prim->shape != NULL) {
        like->in_shape = ask_shape(builder, like);
        if (!can_build(builder))
            return (values){0};
        sn_value *leaves = shape_leaves(like->in_shape, tree, NULL);
        return items_of(take_from_rule(builder, like->prim, leaves));
    }

    /* This is the most common case, and it needs no flattening. */
    if (is_flat_tuple(tree))
        return items_of(tree);
    return flatten_operands(builder, like, tree);
}

/* ---- Recording ---- */

static void check_params(sn_builder *builder, sn_value *params) {
    if (failed(params))
        builder_take(builder, retain(params));
    else if (params->kind != SN_RECORD)
        builder_take(builder, sn_fail(SN_FAULT_TYPE, "params must be a record"));
}

/* Appends an equation whose results have this tree of types. */
static values append_with_results(sn_builder *builder, sn_eqn *eqn, values in, sn_value *types) {
    if (is_tree_leaf(types)) {
        eqn->out_count = 1;
        return builder_append_equation(builder, eqn, in, &types);
    }
    values leaves = leaves_of(builder, types, &eqn->out_shape);
    eqn->out_count = (uint32_t)leaves.count;
    return builder_append_equation(builder, eqn, in, leaves.items);
}

/* Records an equation like `like`, whose `in_shape` is settled, on its own operands. */
static values record_equation(sn_builder *builder, const sn_eqn *like, values own,
                              result_typing typing) {
    sn_eqn eqn = {
        .prim = like->prim,
        .own_count = (uint32_t)own.count,
        .in_shape = like->in_shape,
        .params = params_or_empty(like),
        .overlaps = like->overlaps,
        .rowwise = like->rowwise,
    };
    check_params(builder, eqn.params);
    if (!can_build(builder))
        return (values){0};
    if (eqn.in_shape != NULL && is_flat_shape(eqn.in_shape))
        eqn.in_shape = NULL;

    /* A program counts as a host value, so params without any HOLDS_ flag need no search. */
    values in = own;
    if (eqn.params->holds != 0)
        in = attach_subs(builder, &eqn, own);
    in = pack_containers(builder, in);
    eqn.in_count = (uint32_t)in.count;

    if (eqn.prim->prepare != NULL && can_build(builder))
        eqn.prepared = take_from_rule(builder, eqn.prim, eqn.prim->prepare(&eqn));
    if (!can_build(builder))
        return (values){0};

    sn_value *types = find_result_types(builder, &eqn, in, typing);
    if (!can_build(builder))
        return (values){0};
    return append_with_results(builder, &eqn, in, types);
}

values emit_tree(sn_builder *builder, sn_prim *prim, sn_value *tree, sn_value *params) {
    sn_eqn like = {.prim = prim, .params = params};
    values in = split_operands(builder, &like, tree);
    return record_equation(builder, &like, in, (result_typing){0});
}

values emit_as(sn_builder *builder, const sn_eqn *like, values in, sn_value *types) {
    sn_eqn shaped = *like;
    if (like->prim->shape != NULL && can_build(builder))
        shaped.in_shape = ask_shape(builder, like);
    return record_equation(builder, &shaped, in, (result_typing){.declared = types});
}

values emit(sn_builder *builder, sn_prim *prim, values in, sn_value *params) {
    sn_eqn like = {.prim = prim, .params = params};
    return emit_as(builder, &like, in, NULL);
}

values emit_checked(sn_builder *builder, const sn_eqn *like, sn_value *tree, sn_value *types) {
    sn_eqn shaped = *like;
    shaped.in_shape = NULL;
    values in = builder_unwrap_constants(builder, split_operands(builder, &shaped, tree));
    result_typing typing = {.declared = types, .must_check = true};
    return record_equation(builder, &shaped, in, typing);
}

values builder_unwrap_constants(sn_builder *builder, values leaves) {
    values unwrapped = values_concat(builder->pool, leaves, (values){0});
    for (size_t i = 0; i < unwrapped.count; i++) {
        if (unwrapped.items[i]->kind == SN_HOLE)
            unwrapped.items[i] = hole_constant(unwrapped.items[i]);
    }
    return unwrapped;
}

values emit_copy(sn_builder *builder, const sn_eqn *eqn, values in) {
    return builder_append_equation(builder, eqn, in, eqn->code->types + eqn->out);
}

/* ---- Control equations ---- */

values emit_control(sn_builder *builder, const sn_eqn *like, values in, values subs,
                    size_t carries) {
    if (!can_build(builder))
        return (values){0};

    sn_value *params = builder_take(builder, params_with_subs(like->params, subs.items));
    if (like->prim->control == CONTROL_SCAN) {
        sn_value *count = builder_take(builder, sn_int((int64_t)carries));
        params = builder_take(builder, record_with(params, "carries", count));
    }
    if (like->prim->control == CONTROL_FIXPOINT && carries > carry_count(like)) {
        sn_value *count = builder_take(builder, sn_int((int64_t)state_count(like)));
        params = builder_take(builder, record_with(params, "state", count));
    }
    sn_eqn changed = {.prim = like->prim, .params = params, .overlaps = like->overlaps};
    return emit_as(builder, &changed, in, NULL);
}

/* Returns a sub-program of no arguments that only gives back these values. */
static sn_ir *branch_that_gives(sn_builder *builder, values outputs) {
    return builder_end(builder_child(builder), (signature){0}, outputs);
}

values emit_choice(sn_builder *builder, sn_value *flag, values if_false, values if_true) {
    sn_ir *false_branch = branch_that_gives(builder, if_false);
    sn_ir *true_branch = branch_that_gives(builder, if_true);
    sn_value *params = sn_build("{s:(vv)}", "branches", false_branch, true_branch);
    return emit(builder, &switch_prim, VALUES(flag), builder_take(builder, params));
}

/* ---- Locations ---- */

/* Returns an equation's own tags after those around the program that is being inlined, without
 * repeating any of those. It returns NULL if there are none. */
static sn_value *with_outer_tags(sn_builder *builder, sn_value *own_tags) {
    sn_value *outer_tags = builder->outer_tags;
    if (outer_tags == NULL)
        return own_tags;
    if (own_tags == NULL)
        return outer_tags;

    values tags = items_of(outer_tags);
    for (size_t i = 0; i < own_tags->length; i++) {
        if (!has_item(outer_tags, own_tags->items[i]))
            values_push(builder->pool, &tags, own_tags->items[i]);
    }
    return tuple_of(builder, tags);
}

void builder_locate_at(sn_builder *builder, const sn_eqn *eqn) {
    sn_value *tags = with_outer_tags(builder, eqn->tags);
    sn_builder_locate(builder, eqn->file, eqn->line, tags);
}
