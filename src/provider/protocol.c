/* The helpers that protocols are written with. */
#include "provider/protocol.h"
#include "base/base64.h"

sn_value *with_field(sn_value *record, const char *name, sn_value *item) {
    if (item == NULL)
        return record;
    sn_value *result = record_with(record, name, item);
    release(item);
    release(record);
    return result;
}

sn_value *convert_each(const sn_value *container, sn_value *(*convert)(sn_value *item)) {
    sn_value *result = empty_list();
    for (size_t i = 0; i < item_count(container); i++) {
        sn_value *converted = convert(container->items[i]);
        if (converted != NULL)
            result = list_append(result, converted);
    }
    return result;
}

sn_value *base64_text(const char *prefix, const sn_value *bytes) {
    buffer text = {0};
    buffer_string(&text, prefix);
    buffer_base64(&text, bytes->bytes, bytes->length);
    return buffer_finish(&text);
}

/* The bound keeps a server's nonsense from overflowing the runtime's sums. */
static int64_t plausible_count(int64_t tokens) {
    if (tokens < 0 || tokens > INT32_MAX)
        return 0;
    return tokens;
}

sn_value *usage_record(int64_t input_tokens, int64_t output_tokens) {
    return sn_build("{s:i, s:i}", "input", plausible_count(input_tokens), "output",
                    plausible_count(output_tokens));
}
