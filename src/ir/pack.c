/* From a tree of values to one value, and back. */
#include "ir/ir.h"

sn_value *one_operand(sn_value *params) {
    (void)params;
    return hole_new(0, NULL);
}

sn_value *two_operands(sn_value *params) {
    (void)params;
    return flat_shape(2);
}

sn_value *three_operands(sn_value *params) {
    (void)params;
    return flat_shape(3);
}

static sn_value *expand_leaf(sn_value *type, void *unused) {
    return type_is(type, SN_TYPE_TREE) ? tree_map(type->aux, expand_leaf, unused) : type;
}

sn_value *type_expanded(sn_type *type) { return tree_map(type, expand_leaf, NULL); }

static sn_value *pack_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *tree = eqn_tree(eqn, in);
    return failed(tree) ? tree : releasing(tree, sn_type_of(tree));
}

static sn_value *unpack_type(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *types = sn_field(eqn->params, "types");
    return types ? retain(types) : type_expanded(sn_type_of(in[0]));
}

/* A list may stand for a tuple, and a zero or a note for a whole tree. A record may have more
 * fields, and feedback fewer. */
static sn_value *conformed(const sn_eqn *eqn, const sn_value *shape, sn_value *value) {
    if (shape->kind == SN_HOLE) {
        sn_type *type = eqn->code->types[eqn->out + shape->integer];
        return is_zero(value)       ? sn_zero(type)
               : type_is_open(type) ? retain(value)
                                    : type_admit(type, value);
    }
    if (!shape_size(shape))
        return retain((sn_value *)shape);
    bool whole = is_zero(value) || value->kind == SN_TEXT;
    if (!whole && (!is_container(value) || (!is_keyed(shape) && value->length != shape->length)))
        return sn_fail(SN_FAULT_VALUE, ": expected a tree like %s, got %s", SHOW(shape),
                       SHOW(value));
    sn_value *tree = container_new(shape, shape->length);
    for (size_t i = 0; tree && i < shape->length; i++) {
        sn_value *item = whole             ? value
                         : is_keyed(shape) ? sn_lookup(value, sn_keys(shape)->items[i])
                                           : value->items[i];
        item = item || !type_is(eqn->code->types[eqn->out], SN_TYPE_FEEDBACK) ? item
                                                                              : sn_zero(TYPE_ANY);
        item =
            item ? conformed(eqn, shape->items[i], item) : sn_fail(SN_FAULT_KEY, ": it is missing");
        tree->items[i] = failed(item) ? failure_in_item(item, shape, i) : item;
    }
    return container_seal(tree);
}

static sn_value *unpack_eval(const sn_eqn *eqn, sn_value *const *in) {
    static const sn_value lone = {.kind = SN_HOLE};
    return failure_prefixed(conformed(eqn, eqn->out_shape ? eqn->out_shape : &lone, in[0]),
                            "the value");
}

sn_prim pack_prim = {"pack", .type = pack_type, .eval = eqn_tree, .takes_failed_rows = true};
sn_prim unpack_prim = {"unpack", .shape = one_operand, .type = unpack_type, .eval = unpack_eval,
                       .takes_failed_rows = true};
