/* The first line is a schema, and the rest a model's reply to find an answer in. */
#include <sennit.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *text = (const char *)data, *end = size ? memchr(text, '\n', size) : NULL;
    if (!end)
        return 0;
    sn_value *params = sn_build("{s:o}", "schema", sn_from_json(text, (size_t)(end - text)));
    sn_value *reply = sn_text(end + 1, size - (size_t)(end + 1 - text));
    sn_release(sn_compute(sn_prim_find("parse"), reply, params));
    sn_release(params);
    sn_release(reply);
    return 0;
}
