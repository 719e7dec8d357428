/* What the C tests share: a sample program, a scripted model, and the helpers of the examples. */
#ifndef SENNIT_TEST_SUPPORT_H
#define SENNIT_TEST_SUPPORT_H

/* cmocka.h needs these four before it. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "../../examples/c/example.h"
#include <cmocka.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

/* Fails the test unless `pointer` is set. cmocka's own assertions do not return either when they
 * fail, but the analyser cannot see that. */
static inline void require_pointer(const void *pointer) {
    assert_non_null(pointer);
    if (pointer == NULL)
        abort();
}

/* Returns the next state of Knuth's linear congruential generator. Its high bits are the best. */
static inline uint64_t next_random_state(uint64_t state) {
    return state * 6364136223846793005U + 1442695040888963407U;
}

/* Returns the program with this text. Its source lines are those of a file called "test". */
static inline sn_ir *parse(const char *text) { return sn_ir_parse(text, strlen(text), "test"); }

/* Takes `value`, which must print as `expected`, or be a failure whose message has that in it. */
static inline void expect(sn_value *value, const char *expected) {
    sn_value *shown = sn_repr(value);
    if (!sn_failed(shown))
        assert_string_equal(sn_as_text(shown), expected);
    else if (strstr(sn_failure_message(shown), expected) == NULL)
        fail_msg("expected %s, but: %s", expected, sn_failure_message(shown));
    sn_release(shown);
    sn_release(value);
}

/* Two chains of calls. The first is one call and a checkpoint. The second is a loop that asks again
 * until its text has five characters. The result is their two answers, with a bar between. */
static const char sample_program[] =
    "sennit 1\n"
    "param guide = \"g\"\n"
    "program(%x: text) {\n"
    "  %a: text = lm_call {\"messages\": [{\"role\": \"system\", \"content\": $guide},\n"
    "                                    {\"role\": \"user\", \"content\": %x}],"
    "                      \"model\": \"openai/m\"}\n"
    "  %seen: text = checkpoint %a with key=\"k\", collection=none\n"
    "  %b: text = while_loop %x with cond_ir=program(%s: text) {\n"
    "    %n: int = length %s\n"
    "    %short: bool = lt(%n, 5)\n"
    "    return %short\n"
    "  }, body_ir=program(%s: text) {\n"
    "    %t: text = lm_call {\"messages\": [{\"role\": \"user\", \"content\": %s}],"
    "                        \"model\": \"openai/m\"}\n"
    "    return %t\n"
    "  }, max_iters=9\n"
    "  %both: text = format((%seen, %b), ()) with template=\"{}|{:>2}\", keys=()\n"
    "  return %both\n"
    "}\n";

/* The reply of a model that repeats the start of the last message with a full stop. It refuses a
 * message that starts with "bad", and blames nothing when it is asked for notes. */
static inline sn_value *scripted_reply(const sn_request *request) {
    enum { REPEATED_BYTES = 9 };
    if (sn_field(request->args, "schema") != NULL)
        return sn_string("{\"message_1\": \"\", \"message_2\": \"\"}");

    sn_value *messages = sn_field(request->args, "messages");
    sn_value *last = sn_item(messages, sn_length(messages) - 1);
    const char *prompt = sn_as_text(sn_field(last, "content"));
    if (strncmp(prompt, "bad", strlen("bad")) == 0)
        return sn_fail(SN_FAULT_MODEL, "no to %s", prompt);

    char text[REPEATED_BYTES + sizeof "."];
    snprintf(text, sizeof text, "%.*s.", REPEATED_BYTES, prompt);
    return sn_string(text);
}

/* Gives a request the scripted model's reply. */
static inline void answer_as_model(sn_exec *exec, sn_request *request) {
    sn_value *reply = scripted_reply(request);
    sn_exec_reply(exec, request, reply);
    sn_release(reply);
}

#endif
