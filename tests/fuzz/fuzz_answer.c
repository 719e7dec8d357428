/* libFuzzer target: the first line is a schema, and the rest a model's reply to find an answer
 * in. Parsing may fail, but must not crash or leak. */
#include <sennit.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    if (size == 0)
        return 0;
    const char *text = (const char *)data;
    const char *newline = memchr(text, '\n', size);
    if (newline == NULL)
        return 0;
    size_t schema_size = (size_t)(newline - text);
    size_t reply_size = size - schema_size - 1;

    sn_value *schema = sn_from_json(text, schema_size);
    sn_value *params = sn_build("{s:o}", "schema", schema); /* "o" takes the schema. */
    sn_value *reply = sn_text(newline + 1, reply_size);
    sn_value *answer = sn_compute(sn_prim_find("parse"), reply, params);

    sn_release(answer);
    sn_release(reply);
    sn_release(params);
    return 0;
}
