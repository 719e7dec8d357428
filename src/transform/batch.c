/* batch: what depends on no row is hoisted, and the rest becomes the body of a map. */
#include "transform/derive.h"
#include "transform/hoist.h"

typedef struct {
    sn_builder *outer;
    sn_value *size; /* the number of rows; NULL if they do not meet */
} hoisting;

static bool meets(const sn_eqn *eqn) {
    bool has_own_rows = eqn->prim == &map_prim || eqn->prim == &once_prim;
    for (size_t i = 0; eqn->prim->control && !has_own_rows && i < sub_count(eqn); i++)
        if (has_meeting(code_of(sub_of(eqn, i))))
            return true;
    return eqn->prim->rules[SN_RULE_BATCH];
}

bool has_meeting(const code *c) {
    for (size_t i = 0; i < c->eqn_count; i++)
        if (meets(&c->eqns[i]))
            return true;
    return false;
}

/* Inside a switch or a map, a primitive without a batch rule runs row by row. */
static void require_rules(sn_builder *b, const code *c) {
    for (size_t i = 0; i < c->eqn_count && !build_failure(b); i++) {
        const sn_eqn *eqn = &c->eqns[i];
        bool entered = eqn->prim->control && eqn->prim != &switch_prim && eqn->prim != &map_prim &&
                       !eqn->prim->rules[SN_RULE_BATCH];
        for (size_t j = 0; entered && j < sub_count(eqn); j++)
            require_rules(b, code_of(sub_of(eqn, j)));
        if (needs_batch_rule(eqn)) {
            builder_follow(b, eqn);
            has_rule(b, eqn, SN_RULE_BATCH);
        }
    }
}

static bool is_plain_call(const sn_eqn *eqn) {
    for (sn_rule rule = 0; rule < SN_RULE_COUNT; rule++)
        if (eqn->prim->rules[rule])
            return false;
    return eqn->prim->control == CONTROL_CALL;
}

static values hoist(sn_builder *row, const sn_eqn *eqn, values in, void *state) {
    const hoisting *h = state;
    if (is_plain_call(eqn))
        return walk(row, code_of(sub_of(eqn, 0)), in, hoist, state);
    bool varies = eqn->effects & EFFECT_ACTS;
    for (size_t i = 0; i < in.count; i++)
        varies |= is_owned(in.items[i], row);
    if (varies)
        return emit_copy(row, eqn, in);
    builder_follow(h->outer, eqn);
    if (!h->size || !meets(eqn))
        return emit_copy(h->outer, eqn, in);
    sn_builder *once = builder_child(h->outer);
    sn_ir *body = builder_end(once, (signature){0}, emit_copy(once, eqn, in));
    return emit(h->outer, &once_prim, VALUES(h->size),
                builder_take(row, sn_build("{s:v}", "body", body)));
}

static values batched(sn_builder *b, const code *c, values in, values lists, sn_builder *row) {
    require_rules(b, c);
    hoisting h = {b, lists.count > 1 || has_meeting(c) ? emit1(b, &count_rows_prim, lists, NULL)
                                                       : NULL};
    values out = walk(row, c, in, hoist, &h), varying = {0};
    bool *varies = pool_alloc(b->pool, out.count, 1);
    for (size_t i = 0; varies && i < out.count; i++)
        if ((varies[i] = is_owned(out.items[i], row)))
            values_push(b->pool, &varying, out.items[i]);
    sn_builder_locate(b, NULL, 0, NULL);
    sn_ir *body = builder_end(row, (signature){0}, varying);
    values rows = emit(b, &map_prim, lists,
                       builder_take(b, sn_build("{s:v, s:b}", "body", body, "rows", true)));
    for (size_t i = 0, next = 0; varies && i < out.count; i++)
        out.items[i] =
            varies[i] ? values_get(rows, next++)
                      : emit1(b, &fill_rows_prim, VALUES(out.items[i], values_get(lists, 0)), NULL);
    return out;
}

sn_ir *sn_batch(sn_ir *ir, sn_value *axes) {
    sn_value *failure = not_a_program(ir);
    sn_builder *b = failure ? NULL : sn_builder_new();
    if (!b)
        return failure ? failure : out_of_memory();
    const code *c = code_of(ir);
    values flags = items_of(builder_take(
        b, failure_prefixed(shape_leaves(c->in_shape, axes ? axes : sn_bool(true), is_flag),
                            "in_axes")));
    sn_builder *row = builder_child(b);
    values in = {0}, lists = {0};
    for (size_t i = 0; i < flags.count; i++) {
        if (!is_flag(flags.items[i]))
            builder_take(
                b, sn_fail(SN_FAULT_TYPE, "in_axes must hold bools, not %s", SHOW(flags.items[i])));
        bool by_row = flags.items[i]->integer && !c->inputs[i].fixed;
        sn_type *type = input_type(c, i);
        if (by_row) /* one note may stand for the feedback on all rows */
            values_push(b->pool, &lists,
                        add_input(b, type_is(type, SN_TYPE_FEEDBACK)
                                         ? type_feedback(type_list(type->aux))
                                         : type_list(type)));
        values_push(b->pool, &in,
                    c->inputs[i].fixed ? add_static(b, c->inputs[i].fixed)
                                       : add_input(by_row ? row : b, type));
    }
    in = values_concat(b->pool, in, extras_of(b, ir));
    if (!lists.count)
        return builder_free(b, ir);
    return builder_free(b, builder_end(b, signature_of(c), batched(b, c, in, lists, row)));
}

sn_value *split_shared(sn_ir *ir) {
    sn_builder *b = sn_builder_new();
    if (!b)
        return out_of_memory();
    const code *c = code_of(ir);
    sn_builder *row = builder_child(b);
    values args = inputs_like(row, c), in = values_concat(b->pool, args, extras_of(b, ir));
    sn_ir *rest = builder_end(row, signature_of(c), walk(row, c, in, hoist, &(hoisting){b}));
    sn_ir *shared =
        builder_end(b, (signature){0}, failed(rest) ? (values){0} : items_of(rest->aux));
    if (!build_failure(b)) /* it is not to hold tracers */
        rest = builder_take(b, close_shared(rest, tuple_of(b, values_repeat(b->pool, sn_none(),
                                                                            rest->aux->length))));
    return builder_free(b, tuple_of(b, VALUES(shared, rest)));
}

sn_ir *close_shared(sn_ir *rest, sn_value *shared) { return program_new(code_of(rest), shared); }

sn_value *hoist_shared(sn_ir *ir, hoisted_program *parts) {
    sn_value *pair = split_shared(ir);
    if (failed(pair))
        return pair;
    parts->shared = retain(pair->items[0]);
    parts->per_row = retain(pair->items[1]);
    release(pair);
    return NULL;
}

void hoisted_program_free(hoisted_program *parts) {
    release(parts->shared);
    release(parts->per_row);
    *parts = (hoisted_program){0};
}

sn_ir *hoisted_row_program(const hoisted_program *parts, sn_value *shared_result) {
    return close_shared(parts->per_row, shared_result);
}

bool has_batch_barrier(const code *program) { return has_meeting(program); }
