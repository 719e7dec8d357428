/* The functions of _core on runtimes, and on the results of tools in their journals. Where a
 * runtime may be none, that stands for the process's own. */
#include "binding.h"
#include "ended_calls.h"

static sn_value *runtime_stats(sn_value *runtime) {
    return sn_runtime_stats(null_if_none(runtime));
}

static sn_value *runtime_has_journal(sn_value *runtime) {
    return sn_bool(sn_runtime_has_journal(null_if_none(runtime)));
}

static sn_value *runtime_is_offline(sn_value *runtime) {
    return sn_bool(sn_runtime_is_offline(null_if_none(runtime)));
}

static sn_value *runtime_gather_calls(sn_value *runtime) {
    return sn_runtime_on_call(runtime, gather_ended_call, NULL);
}

static sn_value *runtime_drain(sn_value *runtime, sn_value *milliseconds) {
    bool drained = sn_runtime_drain(runtime, (int)sn_as_int(milliseconds));
    return sn_bool(drained);
}

static sn_value *tool_recall(sn_value *runtime, sn_value *address, sn_value *name, sn_value *source,
                             sn_value *args, sn_value *flags) {
    sn_value *stored = sn_tool_recall(null_if_none(runtime), address, sn_as_text(name),
                                      sn_as_text(source), args, (unsigned)sn_as_int(flags));
    return value_or_missing(stored);
}

static sn_value *tool_store(sn_value *runtime, sn_value *address, sn_value *name, sn_value *source,
                            sn_value *args, sn_value *result) {
    return sn_tool_store(null_if_none(runtime), address, sn_as_text(name), sn_as_text(source), args,
                         result);
}

static sn_value *tool_store_failure(sn_value *runtime, sn_value *address, sn_value *name,
                                    sn_value *source, sn_value *args, sn_value *message) {
    sn_value *failure = sn_fail_with(SN_FAULT_HOST, sn_as_text(message), NULL);
    sn_value *status = tool_store(runtime, address, name, source, args, failure);
    sn_release(failure);
    return status;
}

static sn_value *tool_replace(sn_value *runtime, sn_value *address, sn_value *name,
                              sn_value *source, sn_value *args, sn_value *result) {
    return sn_tool_replace(null_if_none(runtime), address, sn_as_text(name), sn_as_text(source),
                           args, result);
}

static sn_value *tool_replace_by_failure(sn_value *runtime, sn_value *address, sn_value *name,
                                         sn_value *source, sn_value *args, sn_value *message) {
    sn_value *failure = sn_fail_with(SN_FAULT_HOST, sn_as_text(message), NULL);
    sn_value *status = tool_replace(runtime, address, name, source, args, failure);
    sn_release(failure);
    return status;
}

/* Those that release the GIL may wait for a lock or for the journal. */
const binding runtime_bindings[] = {
    {BIND_AS("runtime_new", sn_runtime_new), .releases_gil = true},
    {BIND(runtime_stats), .releases_gil = true},
    {BIND(runtime_has_journal)},
    {BIND(runtime_is_offline)},
    {BIND(runtime_gather_calls)},
    {BIND(runtime_drain), .releases_gil = true},
    {BIND_AS("runtime_close", sn_runtime_close), .releases_gil = true},
    {BIND(tool_recall), .releases_gil = true},
    {BIND(tool_store), .releases_gil = true},
    {BIND(tool_store_failure), .releases_gil = true},
    {BIND(tool_replace), .releases_gil = true},
    {BIND(tool_replace_by_failure), .releases_gil = true},
    {0},
};
