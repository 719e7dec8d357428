/* Failures: a fault, a message, and perhaps a host's cause and a source line. */
#include "value/buffer.h"
#include <string.h>

sn_value *out_of_memory(void) {
    static sn_value failure = {.kind = SN_FAILURE,
                               .holds = HOLDS_FAILURE,
                               .detail = SN_FAULT_MEMORY,
                               .length = sizeof "out of memory" - 1,
                               .bytes = "out of memory"};
    return &failure;
}

/* Takes the buffer. A message may quote broken or cut bytes, and must still be text. */
static sn_value *failure_new(sn_fault fault, buffer *message, sn_value *cause, sn_value *source) {
    for (size_t i = 0;
         (i += utf8_valid_prefix(message->bytes + i, message->size - i)) < message->size;)
        message->bytes[i] = '?';
    sn_value *failure = buffer_finish(message);
    sn_value *aux = cause || source ? sn_build("(vv)", cause, source) : NULL;
    if (failed(failure) || failed(aux))
        return releasing(failure, releasing(aux, out_of_memory()));
    failure->kind = SN_FAILURE;
    failure->holds = HOLDS_FAILURE | (aux ? aux->holds & HOLDS_HOST : 0);
    failure->detail = fault;
    failure->aux = aux;
    return failure;
}

sn_value *sn_fail(sn_fault fault, const char *format, ...) {
    buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    return message.bytes ? failure_new(fault, &message, NULL, NULL) : out_of_memory();
}

static sn_value *restated(buffer *start, const char *rest, sn_fault fault, sn_value *cause,
                          sn_value *source) {
    buffer_string(start, rest);
    return start->bytes ? failure_new(fault, start, cause, source) : out_of_memory();
}

sn_value *sn_fail_with(sn_fault fault, const char *message, sn_value *cause) {
    return failed(cause) ? retain(cause) : restated(&(buffer){0}, message, fault, cause, NULL);
}

sn_value *failure_prefixed(sn_value *failure, const char *format, ...) {
    if (!failed(failure) || failure->detail == SN_FAULT_MEMORY)
        return failure;
    buffer message = {0};
    va_list args;
    va_start(args, format);
    buffer_vprintf(&message, format, args);
    va_end(args);
    return releasing(failure, restated(&message, failure->bytes, failure->detail,
                                       sn_failure_cause(failure), sn_failure_source(failure)));
}

sn_value *failure_located(sn_value *failure, sn_value *source) {
    if (!failed(failure) || failure->detail == SN_FAULT_MEMORY || sn_failure_source(failure) ||
        source->kind != SN_TEXT)
        return failure;
    return releasing(failure, restated(&(buffer){0}, failure->bytes, failure->detail,
                                       sn_failure_cause(failure), source));
}

static sn_value *attachment(const sn_value *failure, size_t index) {
    sn_value *value = failed(failure) ? sn_item(failure->aux, index) : NULL;
    return value && value->kind != SN_NONE ? value : NULL;
}

bool sn_failed(const sn_value *value) { return failed(value); }
sn_fault sn_failure_fault(const sn_value *failure) { return failure->detail; }
const char *sn_failure_message(const sn_value *failure) {
    return failed(failure) ? failure->bytes : "";
}
sn_value *sn_failure_cause(const sn_value *failure) { return attachment(failure, 0); }
sn_value *sn_failure_source(const sn_value *failure) { return attachment(failure, 1); }
