/* The symbolic zero of a type, and the plain value that it stands for. */
#include "value/repr.h"
#include "value/tree.h"
#include "value/type.h"

sn_value *sn_zero(sn_type *type) {
    if (failed(type))
        return retain(type);
    if (type->kind != SN_TYPE)
        return sn_fail(SN_FAULT_TYPE, "%s is not a type", SHOW(type));
    return type_primal(type)->zero;
}

static sn_value *materialize_leaf(sn_value *leaf, void *unused);

static sn_value *materialize_member(sn_type *member, void *unused) {
    return materialize_leaf(sn_zero(member), unused);
}

static sn_value *host_zero(const sn_type *type) {
    const sn_value *description = host_type_description(type);
    if (description->kind != SN_HOST || class_of(description)->zero == NULL)
        return sn_fail(SN_FAULT_TYPE, "%s has no zero", SHOW(type));
    return class_of(description)->zero(description->object);
}

static sn_value *materialize_leaf(sn_value *leaf, void *unused) {
    if (!is_zero(leaf))
        return retain(leaf);

    sn_type *type = leaf->type;
    switch (type->tag) {
    case SN_TYPE_BOOL:
        return sn_bool(false);
    case SN_TYPE_INT:
        return sn_int(0);
    case SN_TYPE_FLOAT:
        return sn_float(0);
    case SN_TYPE_BYTES:
        return sn_bytes("", 0, NULL);
    case SN_TYPE_ARRAY:
        return sn_array(type, NULL);
    case SN_TYPE_LIST:
        return empty_list();
    case SN_TYPE_OPTIONAL:
        return sn_none();
    case SN_TYPE_TREE:
        return tree_map(type_members(type), materialize_member, unused);
    case SN_TYPE_HOST:
        return host_zero(type);
    default:
        return sn_string("");
    }
}

sn_value *sn_materialize(sn_value *tree) { return tree_map(tree, materialize_leaf, NULL); }
