/* extend (head, tail): two lists, end to end. A zero counts as an empty list. */
#include "prim/list/list.h"
#include "value/list_view.h"

enum { HEAD, TAIL, OPERAND_COUNT };

static sn_value *extend_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    sn_type *head_type = sn_type_of(in[HEAD]);
    sn_type *tail_type = sn_type_of(in[TAIL]);
    sn_type *joined = type_joined_list(head_type, tail_type);
    if (joined == NULL)
        return sn_fail(SN_FAULT_TYPE, "expected two lists of like items, got %s and %s",
                       SHOW(head_type), SHOW(tail_type));
    return joined;
}

/* Takes a container or a zero, and returns its items as a list. */
static sn_value *as_list(sn_value *container) {
    if (container->kind == SN_LIST)
        return container;
    sn_value *list = sn_list(container->items, item_count(container));
    release(container);
    return list;
}

/* It owns the head, so that it can append to it in place. */
static sn_value *extend_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    for (size_t i = 0; i < OPERAND_COUNT; i++) {
        if (is_container(in[i]) || is_zero(in[i]))
            continue;
        sn_value *failure = not_a_list(in[i]);
        release(in[HEAD]);
        return failure;
    }

    sn_value *head = as_list(in[HEAD]);
    sn_value *tail = as_list(retain(in[TAIL]));
    return list_concat(head, tail);
}

/* Each tangent first gets the length of its list, so that the two line up with the result. */
static void extend_push(derivation *rule) {
    for (size_t i = 0; i < rule->given.count; i++)
        rule->given.items[i] =
            emit_lined_up(rule->builder, rule->given.items[i], values_get(rule->in, i));
    push_same(rule);
}

/* The backward pass needs only the head's length, and so need not keep the head. */
static void extend_save(derivation *rule) {
    sn_value *seam =
        emit_one(rule->builder, &length_prim, VALUES(values_get(rule->in, HEAD)), NULL);
    values_push(rule->builder->pool, &rule->saved, seam);
    primal(rule);
}

/* Returns the feedback on the result's items from `start` up to `stop`. */
static sn_value *emit_feedback_between(derivation *rule, sn_value *start, sn_value *stop) {
    sn_value *feedback = values_get(rule->given, 0);
    sn_type *type = type_feedback(sn_type_of(values_get(rule->out, 0)));
    sn_eqn sublist = {.prim = &sublist_prim};
    values results = emit_as(rule->builder, &sublist, VALUES(feedback, start, stop), type);
    return values_get(results, 0);
}

static void extend_pull(derivation *rule) {
    sn_value *start = builder_take(rule->builder, sn_int(0));
    sn_value *seam = values_get(rule->saved, 0);
    sn_value *end = builder_take(rule->builder, sn_int(INT64_MAX));
    if (rule->wanted[HEAD])
        values_set(rule->derived, HEAD, emit_feedback_between(rule, start, seam));
    if (rule->wanted[TAIL])
        values_set(rule->derived, TAIL, emit_feedback_between(rule, seam, end));
}

sn_prim extend_prim = {
    .name = "extend",
    .shape = two_operands,
    .type = extend_type,
    .eval = extend_eval,
    .takes_first = true,
    .push = extend_push,
    .save = extend_save,
    .pull = extend_pull,
};
