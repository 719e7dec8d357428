/* What the batch protocols share. */
#include "provider/batch_protocol.h"
#include "base/ascii.h"
#include <string.h>

const batch_protocol *batch_protocol_of(const model_target *target) {
    static const batch_protocol *const known[] = {&openai_batches, &anthropic_batches};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if (has_prefix(target->name->bytes, known[i]->prefix))
            return known[i];
    }
    return NULL;
}

sn_value *batch_url(const model_target *target, const char *format, ...) {
    size_t query_offset = (size_t)target_shown_url_size(target);
    buffer url = {0};
    buffer_add(&url, target->url->bytes, query_offset - strlen(target->protocol->path));

    va_list args;
    va_start(args, format);
    buffer_vprintf(&url, format, args);
    va_end(args);

    const char *query = target->url->bytes + query_offset;
    if (*query != '\0') {
        bool has_query = strchr(buffer_contents(&url), '?') != NULL;
        buffer_char(&url, has_query ? '&' : '?');
        buffer_string(&url, query + 1);
    }
    return buffer_finish(&url);
}

sn_value *id_field(const sn_value *json, const char *name) {
    static const char allowed[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_-=:.";
    sn_value *id = sn_field(json, name);
    if (!is_text(id) || id->length == 0 || strspn(id->bytes, allowed) != id->length)
        return NULL;
    return id;
}

int64_t count_field(const sn_value *json, const char *name) {
    int64_t count = sn_as_int(sn_field(json, name));
    if (count < 0 || count > INT32_MAX)
        return 0;
    return count;
}
