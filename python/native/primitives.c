/* The functions of _core on primitives, and on the memos of their results. Each `prim` is a
 * reference to an sn_prim. */
#include "binding.h"
#include "convert.h"
#include "handle.h"
#include "host_object.h"

static sn_value *prim_find(sn_value *name) {
    sn_prim *prim = sn_prim_find(sn_as_text(name));
    if (prim == NULL)
        return sn_none();
    return reference_new(prim);
}

static sn_value *prim_new(sn_value *name) {
    sn_prim *prim = sn_prim_new(sn_as_text(name));
    if (prim == NULL)
        return no_memory_failure();
    return reference_new(prim);
}

static sn_value *prim_name(sn_value *prim) {
    return sn_string(sn_prim_name(reference_target(prim)));
}

static sn_value *prim_set_flag(sn_value *prim, sn_value *flag) {
    sn_prim_set_flag(reference_target(prim), (sn_prim_flag)sn_as_int(flag));
    return sn_none();
}

static sn_value *prim_set_rule(sn_value *prim, sn_value *role, sn_value *rule) {
    return sn_prim_set_rule(reference_target(prim), (sn_rule)sn_as_int(role), rule);
}

/* A keeper is a host value around another, which holds a weak reference. It is called for each
 * equation that is traced, so it goes by no hook. */
static sn_value *call_keeper(void *weak_reference, sn_builder *builder, sn_value *args,
                             sn_value *params) {
    (void)builder;
    (void)args;
    (void)params;
    PyGILState_STATE gil = PyGILState_Ensure();
    PyObject *owner = PyObject_CallNoArgs(host_object_of(weak_reference));
    sn_value *held = NULL;
    if (owner == NULL)
        held = failure_from_raised();
    else if (owner == Py_None)
        held = sn_fail(SN_FAULT_KEY, "the primitive has been freed");
    else
        held = host_object_new(owner);
    Py_XDECREF(owner);
    PyGILState_Release(gil);
    return held;
}

static void release_keeper(void *weak_reference) { sn_release(weak_reference); }

static const sn_host_class keeper_class = {
    .name = "keeper", .release = release_keeper, .call = call_keeper};

static sn_value *prim_set_owner(sn_value *prim, sn_value *weak_reference) {
    sn_value *keeper = sn_host(&keeper_class, sn_retain(weak_reference));
    sn_value *status = sn_prim_set_keeper(reference_target(prim), keeper);
    sn_release(keeper);
    return status;
}

static sn_value *prim_compute(sn_value *prim, sn_value *tree, sn_value *params) {
    return value_or_missing(sn_compute(reference_target(prim), tree, params));
}

static sn_value *prim_as_program(sn_value *prim, sn_value *tree, sn_value *params) {
    return sn_ir_of(reference_target(prim), tree, params);
}

static sn_value *memo_lookup(sn_value *memo, sn_value *prim, sn_value *tree, sn_value *params) {
    return value_or_missing(sn_memo_get(memo, reference_target(prim), tree, params));
}

static sn_value *memo_store(sn_value *memo, sn_value *prim, sn_value *tree, sn_value *params,
                            sn_value *result) {
    return sn_memo_put(memo, reference_target(prim), tree, params, result);
}

const binding primitive_bindings[] = {
    {BIND(prim_find)},
    {BIND(prim_new)},
    {BIND(prim_name)},
    {BIND(prim_set_flag)},
    {BIND(prim_set_rule), .conversions = {[2] = CONVERT_EXACT /* rule */}},
    {BIND(prim_set_owner), .conversions = {[1] = CONVERT_EXACT /* weak_reference */}},
    {BIND(prim_compute), .conversions = {[2] = CONVERT_EXACT /* params */}},
    {BIND(prim_as_program), .conversions = {[2] = CONVERT_EXACT /* params */}},
    {BIND_AS("memo_new", sn_memo_new)},
    /* A thread that holds a memo's lock may need the GIL to compare two keys. */
    {BIND(memo_lookup), .releases_gil = true, .conversions = {[3] = CONVERT_EXACT /* params */}},
    {BIND(memo_store), .releases_gil = true, .conversions = {[3] = CONVERT_EXACT /* params */}},
    {0},
};
