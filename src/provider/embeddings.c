/* Writes requests for embeddings, and matches the vectors of a reply with their texts. */
#include "provider/embeddings.h"
#include "base/ascii.h"
#include "provider/usage.h"
#include "value/record.h"
#include <string.h>

enum { MAX_TEXTS_AT_GEMINI = 100 };

/* ---- The protocol ---- */

static sn_value *write_body(const model_request *request, const char *model, unsigned quirks) {
    sn_value *body = sn_build("{s:s, s:v}", "model", model, "input", request->input);
    if (!(quirks & QUIRK_NO_DIMENSIONS))
        body = with_field(body, "dimensions", retain(request->dimensions));
    if (!(quirks & QUIRK_NO_BASE64))
        body = with_field(body, "encoding_format", sn_string("base64"));
    return body;
}

static sn_value *read_reply(const sn_value *json) {
    sn_value *data = sn_field(json, "data");
    if (data == NULL || data->kind != SN_LIST)
        return NULL;
    return sn_build("{s:v, s:o}", "data", data, "usage",
                    usage_from_server(sn_field(json, "usage")));
}

const protocol embeddings_protocol = {.path = "/embeddings",
                                      .key_header = "Authorization: Bearer ",
                                      .write_body = write_body,
                                      .read_reply = read_reply};

/* ---- Targets ---- */

/* Returns how much of a target's URL goes before the path. Its base may be the whole endpoint. */
static size_t size_of_base(const model_target *target) {
    size_t size = (size_t)target_shown_url_size(target) - strlen(target->protocol->path);
    size_t path_size = strlen(embeddings_protocol.path);
    const char *end = target->url->bytes + size;
    if (size > path_size && has_prefix(end - path_size, embeddings_protocol.path))
        return size - path_size;
    return size;
}

sn_value *aim_at_embeddings(model_target *target) {
    if (strcmp(target->protocol->path, "/chat/completions") != 0)
        return sn_fail(SN_FAULT_CONFIG,
                       "the provider of %s has no embeddings; name a model such as "
                       "\"openai/text-embedding-3-small\"",
                       target->name->bytes);

    buffer url = {0};
    buffer_add(&url, target->url->bytes, size_of_base(target));
    buffer_string(&url, embeddings_protocol.path);
    buffer_string(&url, target->url->bytes + target_shown_url_size(target));
    replace_value(&target->url, buffer_finish(&url));
    if (failed(target->url))
        return retain(target->url);

    replace_value(&target->responses_url, NULL);
    target->protocol = &embeddings_protocol;
    target->known_quirks = QUIRK_NO_CACHING;
    return NULL;
}

size_t max_texts_for(const model_target *target) {
    if (has_prefix(target->name->bytes, "gemini/"))
        return MAX_TEXTS_AT_GEMINI;
    return MAX_TEXTS_PER_REQUEST;
}

/* ---- Replies ---- */

/* Returns the index that an item says it has, or else its place. A wrong one gives SIZE_MAX. */
static size_t index_of_item(const sn_value *item, size_t place) {
    const sn_value *index = given_field(item, "index");
    if (index == NULL)
        return place;
    if (index->kind != SN_INT || index->integer < 0)
        return SIZE_MAX;
    return (size_t)index->integer;
}

sn_value *embeddings_in_order(const sn_value *reply, size_t count) {
    const sn_value *data = sn_field(reply, "data");
    if (item_count(data) != count)
        return sn_fail(SN_FAULT_MODEL, "the number of vectors in the reply is %zu, and not %zu",
                       item_count(data), count);

    sn_value *placed[MAX_TEXTS_PER_REQUEST] = {0};
    for (size_t i = 0; i < count; i++) {
        size_t index = index_of_item(data->items[i], i);
        if (index >= count || placed[index] != NULL)
            return sn_fail(SN_FAULT_MODEL,
                           "the indexes in the reply do not give each text one vector");
        placed[index] = data->items[i];
    }
    return sn_list(placed, count);
}
