/* The results of tools in the journal. A tool runs on its caller's thread, so its result is stored
 * there and then, and the loop's thread has no part in it. */
#include "runtime/view.h"
#include "value/json.h"
#include <string.h>

/* One call of a tool, as the public functions are given it. */
typedef struct {
    const char *name;
    const char *source; /* A digest of the tool's code. */
    sn_value *args;
    const sn_value *address; /* Anything but text stands for no address. */
    bool supersedes;         /* Its result takes the place of those of earlier runs. */
} tool_call;

/* Returns a text that only borrows a C string. It must never be retained. */
static sn_value borrowed_text(const char *string) {
    return (sn_value){.kind = SN_TEXT, .bytes = (char *)string, .length = strlen(string)};
}

/* Takes a failure, and says in it that this `part` of a tool's call cannot be written as JSON. */
static sn_value *cannot_be_journalled(sn_value *failure, const char *part, const tool_call *call) {
    return failure_prefixed(
        failure, "the %s of %s cannot be journalled (journal=False leaves a tool out): ", part,
        call->name);
}

/* Fills the key, the address and the request of an entry, which then borrows from `key_text`. That
 * starts empty, and the caller frees it. Returns NULL or a failure. */
static sn_value *identify_call(const tool_call *call, buffer *key_text, journal_entry *entry) {
    static const sn_value no_address = {.kind = SN_TEXT, .bytes = "@", .length = 1};
    if (failed(call->args))
        return cannot_be_journalled(retain(call->args), "arguments", call);

    /* Stored journals depend on this text, so it must never change. */
    buffer_printf(key_text, "tool %s\n%s\n", call->name, call->source);
    size_t args_offset = key_text->size;
    const sn_value *unwritable = buffer_exact_json(key_text, call->args);
    if (unwritable != NULL)
        return cannot_be_journalled(not_json(unwritable), "arguments", call);
    if (key_text->exhausted)
        return out_of_memory();

    *entry = (journal_entry){.key = sha256(key_text->bytes, key_text->size),
                             .address = &no_address,
                             .request = key_text->bytes + args_offset,
                             .request_size = key_text->size - args_offset};
    if (call->address != NULL && call->address->kind == SN_TEXT)
        entry->address = call->address;
    return NULL;
}

/* Returns the stored result of a call, or NULL if there is none, or a failure. */
static sn_value *recall_result(const runtime_parts *parts, const tool_call *call, unsigned flags) {
    buffer key_text = {0};
    journal_entry entry = {0};
    sn_value *result = identify_call(call, &key_text, &entry);
    if (result == NULL) {
        reply_query query = {
            .key = entry.key,
            .address = entry.address,
            .failed_too = (flags & SN_RUN_ATTEMPTED) != 0 || parts->view->replay_failures,
            .replay_only = (flags & SN_RUN_REPLAY) != 0,
        };
        result = journal_recall(parts->core->journal, &parts->view->replay, &query);
    }
    buffer_free(&key_text);
    return result;
}

sn_value *sn_tool_recall(sn_runtime *runtime, sn_value *address, const char *name,
                         const char *source, sn_value *args, unsigned flags) {
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    if (failure != NULL)
        return failure;

    if (parts.core->journal != NULL) {
        tool_call call = {.name = name, .source = source, .args = args, .address = address};
        sn_value *result = recall_result(&parts, &call, flags);
        if (result != NULL)
            return result;
    }
    if (parts.view->offline || (flags & SN_RUN_REPLAY))
        return sn_fail(SN_FAULT_WITHHELD, "the journal has no result of this call of %s", name);
    return journal_check_writable(parts.core->journal);
}

/* Returns NULL if a result can be stored, as JSON or as a failure, and else the failure for it. */
static sn_value *check_result(const tool_call *call, sn_value *result) {
    if (failed(result))
        return NULL;
    sn_value *json = sn_to_json(result);
    if (failed(json))
        return cannot_be_journalled(json, "result", call);
    release(json);
    return NULL;
}

/* Completes an entry that identify_call has filled, and stores it. Returns NULL or a failure. */
static sn_value *store_entry(const runtime_parts *parts, const tool_call *call, journal_entry entry,
                             sn_value *result) {
    /* The journal's columns are named for models: the tool is the model, and "tool" the name. */
    sn_value model = borrowed_text(call->name);
    sn_value name = borrowed_text("tool");
    entry.model = &model;
    entry.name = &name;
    entry.reply = result;
    entry.replaces = parts->view->replaces;
    if (call->supersedes) {
        entry.replaces = parts->view->replay.horizon;
        entry.failure_replaces = true;
    }
    entry.state = REPLY_GOOD;
    if (failed(result))
        entry.state = REPLY_FAILED;

    return journal_store(parts->core->journal, &entry, 1);
}

static sn_value *store_result(sn_runtime *runtime, const tool_call *call, sn_value *result) {
    runtime_parts parts;
    sn_value *failure = runtime_open(runtime, &parts);
    if (failure != NULL)
        return failure;
    if (parts.core->journal == NULL || parts.view->offline)
        return sn_none();

    buffer key_text = {0};
    journal_entry entry = {0};
    failure = identify_call(call, &key_text, &entry);
    if (failure == NULL)
        failure = check_result(call, result);
    if (failure == NULL)
        failure = store_entry(&parts, call, entry, result);
    buffer_free(&key_text);

    if (failure != NULL)
        return failure;
    return sn_none();
}

sn_value *sn_tool_store(sn_runtime *runtime, sn_value *address, const char *name,
                        const char *source, sn_value *args, sn_value *result) {
    tool_call call = {.name = name, .source = source, .args = args, .address = address};
    return store_result(runtime, &call, result);
}

sn_value *sn_tool_replace(sn_runtime *runtime, sn_value *address, const char *name,
                          const char *source, sn_value *args, sn_value *result) {
    tool_call call = {
        .name = name, .source = source, .args = args, .address = address, .supersedes = true};
    return store_result(runtime, &call, result);
}
