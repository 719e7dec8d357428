/* Making failures, restating them, and reading them. */
#include "base/unicode.h"
#include "value/value.h"
#include <string.h>

/* The block of an SN_FAILURE. The message follows it. */
typedef struct {
    sn_value value;
    failure_info info;
} failure_value;

static const failure_info no_info;

sn_value *out_of_memory(void) {
    static char message[] = "out of memory";
    static failure_value failure = {.value = {.kind = SN_FAILURE,
                                              .holds = HOLDS_FAILURE,
                                              .fault = SN_FAULT_MEMORY,
                                              .length = sizeof message - 1,
                                              .bytes = message}};
    return &failure.value;
}

const failure_info *failure_info_of(const sn_value *failure) {
    return &((const failure_value *)failure)->info;
}

/* A message may quote broken or cut bytes, and must still be text. */
static void replace_invalid_bytes(char *message, size_t size) {
    size_t done = utf8_valid_prefix(message, size);
    while (done < size) {
        message[done] = '?';
        done += utf8_valid_prefix(message + done, size - done);
    }
}

/* Frees `message`, and returns a failure with its bytes. */
static sn_value *failure_from_buffer(sn_fault fault, const failure_info *info, buffer *message) {
    size_t size = message->size;
    sn_value *failure = NULL;
    if (!message->exhausted)
        failure = value_new(SN_FAILURE, sizeof(failure_value) - sizeof(sn_value) + size + 1);
    if (failure == NULL) {
        buffer_free(message);
        return out_of_memory();
    }

    failure_value *block = (failure_value *)failure;
    failure->bytes = (char *)(block + 1);
    failure->length = size;
    memcpy(failure->bytes, buffer_contents(message), size + 1);
    replace_invalid_bytes(failure->bytes, size);
    buffer_free(message);

    failure->fault = fault;
    failure->holds = HOLDS_FAILURE;
    if (info->cause != NULL)
        failure->holds |= info->cause->holds & HOLDS_HOST;
    block->info = *info;
    retain(info->cause);
    retain(info->source);
    return failure;
}

sn_value *failure_new(sn_fault fault, const failure_info *info, const char *format, ...) {
    buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    return failure_from_buffer(fault, info, &message);
}

sn_value *sn_fail(sn_fault fault, const char *format, ...) {
    buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    return failure_from_buffer(fault, &no_info, &message);
}

sn_value *sn_fail_with(sn_fault fault, const char *message, sn_value *cause) {
    if (failed(cause))
        return retain(cause);

    failure_info info = {0};
    if (cause != NULL && cause->kind != SN_NONE)
        info.cause = cause;
    return failure_new(fault, &info, "%s", message);
}

/* ---- Restating ---- */

/* A lack of memory stays as it is, since saying more of it would need memory. */
static bool can_be_restated(const sn_value *value) {
    return failed(value) && value->fault != SN_FAULT_MEMORY;
}

/* Takes `failure`, and returns it with other facts. */
static sn_value *with_info(sn_value *failure, const failure_info *info) {
    sn_value *restated = failure_new(failure->fault, info, "%s", failure->bytes);
    release(failure);
    return restated;
}

/* Returns the facts that still hold when the message changes. The others are about places in it. */
static failure_info lasting_info(const sn_value *failure) {
    const failure_info *info = failure_info_of(failure);
    return (failure_info){.cause = info->cause, .source = info->source, .reason = info->reason};
}

/* Takes `failure`, and returns it with other facts and with `prefix`, which it frees, before its
 * message. */
static sn_value *with_prefix(sn_value *failure, const failure_info *info, buffer *prefix) {
    buffer_string(prefix, failure->bytes);
    sn_value *restated = failure_from_buffer(failure->fault, info, prefix);
    release(failure);
    return restated;
}

sn_value *failure_prefixed(sn_value *failure, const char *format, ...) {
    if (!can_be_restated(failure))
        return failure;

    buffer prefix = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&prefix, format, args);
    va_end(args);

    failure_info info = lasting_info(failure);
    return with_prefix(failure, &info, &prefix);
}

sn_value *failure_at_index(sn_value *failure, size_t index) {
    if (!can_be_restated(failure))
        return failure;

    buffer step = {0};
    buffer_printf(&step, "[%zu]", index);
    failure_info info = lasting_info(failure);
    info.first_step.index = index;
    info.first_step.size = step.size;
    return with_prefix(failure, &info, &step);
}

sn_value *failure_located(sn_value *failure, sn_value *source) {
    if (!can_be_restated(failure) || source->kind != SN_TEXT)
        return failure;
    failure_info info = *failure_info_of(failure);
    if (info.source != NULL)
        return failure;
    info.source = source;
    return with_info(failure, &info);
}

sn_value *failure_with_reason(sn_value *failure, sn_reason reason) {
    if (!can_be_restated(failure))
        return failure;
    failure_info info = *failure_info_of(failure);
    info.reason = reason;
    return with_info(failure, &info);
}

/* ---- Reading ---- */

/* Returns the facts of any value. One that is no failure has none. */
static const failure_info *info_of_any(const sn_value *value) {
    if (!failed(value))
        return &no_info;
    return failure_info_of(value);
}

bool sn_failed(const sn_value *value) { return failed(value); }

sn_fault sn_failure_fault(const sn_value *failure) { return failure->fault; }

const char *sn_failure_message(const sn_value *failure) {
    if (!failed(failure))
        return "";
    return failure->bytes;
}

sn_value *sn_failure_cause(const sn_value *failure) { return info_of_any(failure)->cause; }

sn_value *sn_failure_source(const sn_value *failure) { return info_of_any(failure)->source; }

sn_reason sn_failure_reason(const sn_value *failure) { return info_of_any(failure)->reason; }
