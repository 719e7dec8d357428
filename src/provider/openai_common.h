/* What OpenAI's two protocols, chat completions and Responses, spell alike. */
#ifndef SN_PROVIDER_OPENAI_COMMON_H
#define SN_PROVIDER_OPENAI_COMMON_H

#include "provider/protocol.h"

/* Both protocols want a name for a schema and for a file, and nothing depends on either. */
#define SCHEMA_NAME "answer"
#define PDF_FILE_NAME "document.pdf"

/* Some servers leave reasoning at the start of a text, between these. */
#define REASONING_START "<think>"
#define REASONING_END "</think>"

/* Returns the data URL that holds an SN_BYTES. */
NEVER_NULL sn_value *data_url(const sn_value *bytes);

/* Returns one of a reply's "tool_calls", from the call's id and from the record that has its "name"
 * and "arguments". Either may be NULL, or of any kind. */
NEVER_NULL sn_value *read_function_call(sn_value *id, const sn_value *function);

/* Takes a reply, and returns it with "logprobs" from the server's list of entries, which may be
 * NULL or a failure, and with "top_logprobs" if those have any. */
NEVER_NULL sn_value *with_logprobs(sn_value *reply, sn_value *entries);

/* Takes a text, and returns it without the reasoning that some servers leave at its start. If the
 * reasoning never ends, there is no answer, and it returns none. */
NEVER_NULL sn_value *without_reasoning(sn_value *text);

#endif
