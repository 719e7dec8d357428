/* What the C tests share. */
#ifndef SENNIT_TEST_SUPPORT_H
#define SENNIT_TEST_SUPPORT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include "../../examples/c/example.h"
#include <cmocka.h>
#include <stdlib.h>

static inline sn_ir *parsed(const char *text) { return sn_ir_parse(text, strlen(text), "test"); }

/* Takes `value`, which must print as `expected`, or be a failure whose message has it. */
static inline void expect(sn_value *value, const char *expected) {
    sn_value *shown = sn_repr(value);
    if (!sn_failed(shown))
        assert_string_equal(sn_as_text(shown), expected);
    else if (!strstr(sn_failure_message(shown), expected))
        fail_msg("expected %s, but: %s", expected, sn_failure_message(shown));
    sn_release(shown);
    sn_release(value);
}

/* Two chains of calls, one of them a loop that ends on the text, and a check that may fail. */
static const char sample_program[] =
    "sennit 1\n"
    "param guide = \"g\"\n"
    "program(%x: text) {\n"
    "  %a: text = lm_call {\"messages\": [{\"role\": \"system\", \"content\": $guide},\n"
    "                                    {\"role\": \"user\", \"content\": %x}], \"model\": "
    "\"openai/m\"}\n"
    "  %seen: text = checkpoint %a with key=\"k\", collection=none\n"
    "  %b: text = while_loop %x with cond_ir=program(%s: text) {\n"
    "    %n: int = length %s\n"
    "    %short: bool = lt(%n, 5)\n"
    "    return %short\n"
    "  }, body_ir=program(%s: text) {\n"
    "    %t: text = lm_call {\"messages\": [{\"role\": \"user\", \"content\": %s}], \"model\": "
    "\"openai/m\"}\n"
    "    return %t\n"
    "  }, max_iters=9\n"
    "  %both: text = format((%seen, %b), ()) with template=\"{}|{:>2}\", keys=()\n"
    "  return %both\n"
    "}\n";

/* A model that adds a stop to the last message, refuses one that starts with "bad", and blames
 * nothing when it is asked for notes. */
static inline sn_value *model_reply(const sn_request *request) {
    sn_value *messages = sn_field(request->args, "messages");
    const char *prompt =
        sn_as_text(sn_field(sn_item(messages, sn_length(messages) - 1), "content"));
    char text[64];
    snprintf(text, sizeof text, "%.9s.", prompt);
    if (sn_field(request->args, "schema"))
        return sn_string("{\"message_1\": \"\", \"message_2\": \"\"}");
    return strncmp(prompt, "bad", 3) ? sn_string(text)
                                     : sn_fail(SN_FAULT_MODEL, "no to %s", prompt);
}

#endif
