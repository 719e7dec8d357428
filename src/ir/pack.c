/* The primitives that turn a tree of values into one value, and back. Their derivative rules need a
 * builder's help, and are in src/derive. */
#include "ir/pack.h"
#include "ir/program.h"
#include "value/repr.h"
#include "value/tree.h"

static sn_value *expand_member(sn_value *type, void *unused) {
    if (!type_is(type, SN_TYPE_TREE))
        return type;
    return tree_map(type_members(type), expand_member, unused);
}

sn_value *type_expanded(sn_type *type) { return tree_map(type, expand_member, NULL); }

/* ---- pack ---- */

static sn_value *pack_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *tree = eqn_tree(eqn, in);
    if (failed(tree))
        return tree;
    sn_type *type = sn_type_of(tree);
    release(tree);
    return type;
}

sn_prim pack_prim = {
    .name = "pack",
    .type = pack_type,
    .eval = eqn_tree,
    .takes_sparse = true,
    .takes_failed_rows = true,
};

/* ---- unpack ---- */

static sn_value *unpack_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *types = sn_field(eqn->params, "types");
    if (types != NULL)
        return retain(types);
    return type_expanded(sn_type_of(in[0]));
}

static sn_value *unpack_leaf(sn_type *type, sn_value *value) {
    if (is_zero(value))
        return sn_zero(type);
    if (type_is_open(type))
        return retain(value);
    return type_admit(type, value);
}

static bool gives_feedback(const sn_eqn *eqn) {
    return type_is(eqn_result_type(eqn, 0), SN_TYPE_FEEDBACK);
}

/* Whether a value stands for each leaf of any tree, as a zero, a note or one derivative does. */
static bool covers_whole_tree(const sn_eqn *eqn, const sn_value *value) {
    if (is_plain_number(value))
        return gives_feedback(eqn);
    return is_zero(value) || value->kind == SN_TEXT;
}

/* Whether items for the container `shape` can be looked for in a value. Any container of the right
 * length will do for a list or a tuple, and a record may have more fields than are wanted. */
static bool can_supply_items(const sn_eqn *eqn, const sn_value *shape, const sn_value *value) {
    if (covers_whole_tree(eqn, value))
        return true;
    if (!is_container(value))
        return false;
    return is_keyed(shape) || value->length == shape->length;
}

/* Returns what such a value has for item `index` of `shape`, borrowed, or NULL if it is missing. */
static sn_value *supplied_item(const sn_eqn *eqn, const sn_value *shape, size_t index,
                               sn_value *value) {
    if (covers_whole_tree(eqn, value))
        return value;
    if (!is_keyed(shape))
        return value->items[index];

    /* Feedback may leave out the fields that it says nothing about. */
    sn_value *field = record_item_like(value, shape, index);
    if (field == NULL && gives_feedback(eqn))
        return sn_zero(TYPE_ANY);
    return field;
}

/* Returns a value as a tree like `shape`, which is a part of the shape of the equation's results. A
 * failure's message starts with the path to the wrong part. */
static sn_value *unpack_tree(const sn_eqn *eqn, const sn_value *shape, sn_value *value) {
    if (shape->kind == SN_HOLE)
        return unpack_leaf(eqn_result_type(eqn, (size_t)shape->integer), value);
    if (shape_size(shape) == 0)
        return retain((sn_value *)shape);
    if (!can_supply_items(eqn, shape, value))
        return sn_fail(SN_FAULT_VALUE, ": expected a tree like %s, got %s", SHOW(shape),
                       SHOW(value));

    sn_value *tree = container_new(shape, shape->length);
    if (tree == NULL)
        return out_of_memory();
    for (size_t i = 0; i < shape->length; i++) {
        sn_value *supplied = supplied_item(eqn, shape, i, value);
        sn_value *item;
        if (supplied == NULL)
            item = sn_fail(SN_FAULT_KEY, ": it is missing");
        else
            item = unpack_tree(eqn, shape->items[i], supplied);
        if (failed(item))
            item = failure_in_item(item, shape, i);
        tree->items[i] = item;
    }
    return container_seal(tree);
}

static sn_value *unpack_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *tree = unpack_tree(eqn, eqn_out_shape(eqn), in[0]);
    return failure_prefixed(tree, "the value");
}

sn_prim unpack_prim = {
    .name = "unpack",
    .shape = one_operand,
    .type = unpack_type,
    .eval = unpack_eval,
    .takes_failed_rows = true,
};
