/* What all protocols share: schemas on the way out, and the meaning of whatever comes back. */
#include "base/base64.h"
#include "base/unicode.h"
#include "model/schema.h"
#include "provider/protocol.h"
#include "value/json.h"
#include "value/tree.h"
#include <string.h>

sn_value *with_field(sn_value *record, const char *name, sn_value *item) {
    return item ? releasing(record, releasing(item, record_with(record, name, item))) : record;
}

sn_value *base64_text(const char *before, const sn_value *bytes) {
    buffer text = {0};
    buffer_string(&text, before);
    buffer_base64(&text, bytes->bytes, bytes->length);
    return buffer_finish(&text);
}

sn_value *each_of(const sn_value *list, sn_value *(*change)(sn_value *item)) {
    sn_value *result = empty_list();
    for (size_t i = 0; sn_item(list, i); i++) {
        sn_value *item = change(list->items[i]);
        result = item ? list_append(result, item) : result;
    }
    return result;
}

static int64_t plausible(int64_t tokens) { return tokens < 0 || tokens > INT32_MAX ? 0 : tokens; }

sn_value *usage_of(int64_t input, int64_t output) {
    return sn_build("{s:i, s:i}", "input", plausible(input), "output", plausible(output));
}

/* ---- Requests ---- */

static bool needs_wrapping(const sn_value *schema) {
    return !text_is(sn_field(schema, "type"), "object");
}

/* Servers want an object at the root. */
static sn_value *wrapped(sn_value *schema) {
    if (!needs_wrapping(schema))
        return retain(schema);
    return sn_build("{s:s, s:{s:v}, s:[s], s:b}", "type", "object", "properties", "value", schema,
                    "required", "value", "additionalProperties", false);
}

/* Takes `more`. */
static sn_value *with_messages(sn_value *request, sn_value *more) {
    sn_value *messages = retain(sn_field(request, "messages"));
    for (size_t i = 0; sn_item(more, i); i++)
        messages = list_append(messages, retain(more->items[i]));
    return with_field(retain(request), "messages",
                      failed(more) ? releasing(messages, more) : releasing(more, messages));
}

/* For a server that takes no schema. Two turns of one role would upset some chat templates. */
static sn_value *with_schema_in_prompt(sn_value *request, const sn_value *schema) {
    sn_value *messages = sn_field(request, "messages"),
             *last = sn_item(messages, messages->length - 1);
    sn_value *content = text_is(sn_field(last, "role"), "user") ? sn_field(last, "content") : NULL;
    bool merges = content && content->kind == SN_TEXT;
    buffer text = {0};
    buffer_add(&text, merges ? content->bytes : "", merges ? content->length : 0);
    buffer_printf(&text, "%sAnswer with JSON only, following this JSON schema:\n",
                  merges ? "\n\n" : "");
    buffer_json(&text, schema);
    messages = list_append(sn_list(messages->items, messages->length - merges),
                           sn_build("{s:s, s:o}", "role", "user", "content", buffer_finish(&text)));
    return with_field(record_with(request, "schema", NULL), "messages", messages);
}

sn_value *request_body(const target *t, sn_value *request, unsigned quirks) {
    sn_value *schema = sn_field(request, "schema") ? wrapped(sn_field(request, "schema")) : NULL;
    sn_value *asked = failed(schema) ? schema
                      : schema && quirks & NO_SCHEMA
                          ? releasing(schema, with_schema_in_prompt(request, schema))
                          : with_field(retain(request), "schema", schema);
    sn_value *body =
        failed(asked) ? asked : releasing(asked, t->protocol->compose(asked, t->model, quirks));
    const sn_value *extra = sn_field(request, "extra");
    for (size_t i = 0; sn_item(sn_keys(extra), i); i++)
        body = with_field(body, sn_as_text(sn_keys(extra)->items[i]), retain(extra->items[i]));
    return failure_prefixed(releasing(body, sn_to_json(body)),
                            "the request to %s: ", t->name->bytes);
}

sn_value *with_correction(sn_value *request, const sn_value *reply, const sn_value *failure) {
    buffer note = {0};
    buffer_printf(&note,
                  "That reply cannot be used: %s\nAnswer again, with JSON only, following this "
                  "JSON schema:\n",
                  failure->bytes);
    sn_value *schema = wrapped(sn_field(request, "schema")), *said = sn_field(reply, "text");
    buffer_json(&note, schema);
    return releasing(
        schema,
        with_messages(request, sn_build("[{s:s, s:o}, {s:s, s:o}]", "role", "assistant", "content",
                                        sn_length(said) ? retain(said) : sn_string("(nothing)"),
                                        "role", "user", "content", buffer_finish(&note))));
}

/* ---- Replies ---- */

static void replace_key(buffer *body, const sn_value *key) {
    for (char *at = body->bytes;
         at && (at = memmem(at, body->size - (size_t)(at - body->bytes), key->bytes, key->length));)
        at = (char *)memset(at, '*', key->length) + key->length;
}

static sn_value *parsed(buffer *body) {
    for (size_t i = 0; (i += utf8_valid_prefix(body->bytes + i, body->size - i)) < body->size;)
        body->bytes[i] = '?';
    sn_value *json = sn_from_json(body->bytes, body->size);
    return json->kind == SN_LIST && json->length == 1 ? releasing(json, retain(json->items[0]))
                                                      : json;
}

/* The reply's text becomes the answer alone, without the wrapping that the request added. */
static judgement check_answer(sn_value *reply, sn_value *schema) {
    sn_value *failure = failed(reply) ? retain(reply) : unusable_reply(reply);
    if (failure || !schema || sn_length(sn_field(reply, "tool_calls")))
        return (judgement){failure ? UNUSABLE : ANSWERED, failed(reply) ? NULL : reply, failure};
    sn_value *whole = wrapped(schema), *text = sn_field(reply, "text");
    sn_value *answer = failed(whole) ? whole : releasing(whole, answer_parse(whole, text));
    if (needs_wrapping(schema) && !failed(answer))
        return (judgement){
            ANSWERED,
            with_field(reply, "text", releasing(answer, sn_to_json(sn_field(answer, "value"))))};
    sn_value *bare =
        failed(answer) && needs_wrapping(schema) ? answer_parse(schema, text) : retain(answer);
    bool good = !failed(bare);
    release(bare);
    return good ? (judgement){ANSWERED, releasing(answer, reply)}
                : (judgement){OFF_SCHEMA, reply, answer};
}

static bool mentions(const char *text, const char *const *words) {
    while (*words && !strcasestr(text, *words))
        words++;
    return *words;
}
#define MENTIONS(text, ...) mentions(text, (const char *const[]){__VA_ARGS__, NULL})

/* Which optional field the server says that it does not take. */
static void find_rejected(judgement *j, const sn_value *request, unsigned quirks,
                          const char *said) {
    static const struct {
        const char *field, *setting;
        unsigned quirk;
    } optional[] = {{"response_format", "schema", NO_SCHEMA},
                    {"json_schema", "schema", NO_SCHEMA},
                    {"output_config", "schema", NO_SCHEMA},
                    {"output format", "schema", NO_SCHEMA},
                    {"logprobs", "logprobs", NO_LOGPROBS},
                    {"top_p", "top_p", NO_TOP_P},
                    {"temperature", "temperature", NO_TEMPERATURE},
                    {"seed", "seed", NO_SEED},
                    {"stop", "stop", NO_STOP},
                    {"cache_control", "messages", NO_CACHING}};
    bool refuses =
        MENTIONS(said, "support", "unknown", "unrecognized", "not permitted", "not allowed",
                 "unavailable", "not available", "deprecated", "unexpected", "cannot both");
    for (size_t i = 0; i < sizeof optional / sizeof *optional && !j->quirk; i++)
        if ((refuses || optional[i].quirk == NO_SCHEMA) && !(quirks & optional[i].quirk) &&
            sn_field(request, optional[i].setting) && strstr(said, optional[i].field))
            *j =
                (judgement){REJECTED_FIELD, NULL, j->failure, optional[i].quirk, optional[i].field};
    const char *cap = quirks & LONG_CAP_NAME ? "max_completion_tokens" : "max_tokens";
    if (!j->quirk && refuses && sn_field(request, "max_tokens") && strstr(said, cap) &&
        !MENTIONS(said, "at most", "too large"))
        *j = (judgement){REJECTED_FIELD, NULL, j->failure, LONG_CAP_NAME, cap};
}

static verdict verdict_on(long status, const char *said) {
    if (MENTIONS(said, "insufficient_quota", "credit_balance", "credit balance", "spend_limit",
                 "usage_limit", "usage limits", "invalid_api_key", "model_not_found",
                 "API key not valid"))
        return RUN_FAULT;
    if (MENTIONS(said, "context_length", "exceed_context", "maximum context", "prompt is too long",
                 "content_filter", "moderation", "Request too large"))
        return ROW_FAULT;
    if (status == 429)
        return THROTTLED;
    if ((status >= 300 && status <= 399) || (status >= 401 && status <= 407))
        return RUN_FAULT;
    return status < 300 || status == 408 || status == 409 || (status >= 500 && status != 501)
               ? PASSING
               : ROW_FAULT;
}

static judgement judge_error(const target *t, const sn_value *request, unsigned quirks, long status,
                             const sn_value *json, const buffer *body) {
    const sn_value *error = sn_field(json, "error"),
                   *choice = sn_item(sn_field(json, "choices"), 0);
    error = error && error->kind != SN_NONE ? error
            : sn_field(choice, "error")     ? sn_field(choice, "error")
                                            : json;
    int64_t code = sn_as_int(sn_field(error, "code"));
    status = status < 300 && code >= 400 && code < 600 ? (long)code : status;
    const sn_value *message = error->kind == SN_TEXT ? error : sn_field(error, "message");
    buffer said = {0};
    buffer_string(&said, "");
    if (!failed(json) && error != json)
        buffer_json(&said, error);
    else if (status >= 300)
        buffer_add(&said, body->bytes, body->size);
    judgement j = {verdict_on(status, said.bytes ? said.bytes : "")};
    const char *hint = status == 401 || status == 403 ? "; check the key"
                       : status == 404                ? "; check the model's name and the base URL"
                       : status >= 300 && status < 400
                           ? "; redirects are not followed, so check the base URL"
                           : "";
    const char *quoted = message && message->kind == SN_TEXT ? message->bytes
                         : body->size                        ? body->bytes
                                                             : "nothing";
    j.failure = sn_fail(j.verdict == RUN_FAULT ? SN_FAULT_STOPPED : SN_FAULT_MODEL,
                        "%s at %.*s answered %ld: %.400s%s", t->name->bytes,
                        (int)strcspn(t->url->bytes, "?"), t->url->bytes, status, quoted, hint);
    if (said.bytes && (status == 400 || status == 422 || status == 501) && j.verdict == ROW_FAULT &&
        !MENTIONS(said.bytes, "context", "too long"))
        find_rejected(&j, request, quirks, said.bytes);
    buffer_free(&said);
    return j;
}

judgement judge(const target *t, const sn_value *request, unsigned quirks, long status,
                buffer *body) {
    bool fine = status >= 200 && status < 300;
    if (t->key->length >=
        (fine ? 16 : 4)) /* a short stand-in for a key may be a word of an answer */
        replace_key(body, t->key);
    sn_value *json = parsed(body);
    const sn_value *error = sn_field(json, "error"),
                   *inner = sn_field(sn_item(sn_field(json, "choices"), 0), "error");
    sn_value *reply =
        fine && !sn_length(error) && !sn_length(inner) ? t->protocol->read(json) : NULL;
    judgement j = json == out_of_memory() ? (judgement){RUN_FAULT, NULL, json}
                  : reply                 ? check_answer(reply, sn_field(request, "schema"))
                                          : judge_error(t, request, quirks, status, json, body);
    release(json);
    return j;
}
