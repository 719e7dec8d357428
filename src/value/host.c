/* Wrapping a host's objects, and calling its functions. */
#include "value/repr.h"

sn_value *boxed_new(sn_kind kind, const sn_host_class *host_class, void *object) {
    sn_value *value = value_new(kind, sizeof(boxed_value) - sizeof(sn_value));
    if (value == NULL) {
        if (host_class->release != NULL)
            host_class->release(object);
        return out_of_memory();
    }
    value->holds = HOLDS_HOST;
    value->object = object;
    ((boxed_value *)value)->host_class = host_class;
    atomic_init(&((boxed_value *)value)->content_hash, 0);
    return value;
}

sn_value *sn_host(const sn_host_class *host_class, void *object) {
    return boxed_new(SN_HOST, host_class, object);
}

void *sn_as_host(const sn_value *value, const sn_host_class *host_class) {
    if (value == NULL || value->kind != SN_HOST || class_of(value) != host_class)
        return NULL;
    return value->object;
}

sn_value *sn_host_call(sn_value *function, sn_builder *builder, sn_value *args, sn_value *params) {
    if (failed(function))
        return retain(function);
    if (failed(args))
        return retain(args);
    if (failed(params))
        return retain(params);
    if (!is_host_function(function))
        return sn_fail(SN_FAULT_TYPE, "%s is not a function", SHOW(function));

    if (params == NULL)
        params = empty_record();
    const sn_host_class *host_class = class_of(function);
    sn_value *result = host_class->call(function->object, builder, args, params);
    if (result == NULL)
        return sn_fail(SN_FAULT_HOST, "%s gave NULL", host_class->name);
    return result;
}
