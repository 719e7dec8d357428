/* The fields that a request can do without, and the words with which servers refuse them. */
#include "provider/adaptation.h"
#include "provider/stream_format.h"

/* So many words in a row, in both the error and the request, are taken for a quote. A refusal needs
 * more than a field's name does, since a prompt may well say "is not supported" by chance. */
enum { QUOTE_AROUND_NAME = 3, QUOTE_AROUND_REFUSAL = 5 };

/* Returns how far into the error one of the phrases first stands outside a quote, or SIZE_MAX. */
static size_t find_any(const complaint *said, const char *const *phrases, size_t quote_length) {
    size_t first = SIZE_MAX;
    for (size_t i = 0; phrases[i] != NULL; i++)
        first = min_size(first, find_unquoted(said, phrases[i], quote_length));
    return first;
}

static bool names(const complaint *said, const char *const *phrases) {
    return find_any(said, phrases, QUOTE_AROUND_NAME) != SIZE_MAX;
}

/* ---- Schemas ---- */

static const char *const schema_names[] = {"response format",       "json schema",
                                           "output config",         "output format",
                                           "text format",           "compiled grammar",
                                           "structured output",     "structured outputs",
                                           "schema is too complex", NULL};

/* With these, the fault is in the schema, whatever else the server says. */
static const char *const schema_faults[] = {"invalid schema", "invalid json schema", "grammar",
                                            "keyword", NULL};

/* With these, the model takes no schema at all. */
static const char *const refusals_of_all_schemas[] = {"unsupported parameter",
                                                      "unknown parameter",
                                                      "unknown field",
                                                      "unknown name",
                                                      "unrecognized request argument",
                                                      "extra inputs",
                                                      "this model",
                                                      "type is unavailable",
                                                      "not support response format",
                                                      "not support output format",
                                                      "not support structured",
                                                      "response format is not supported",
                                                      "json schema is not supported",
                                                      NULL};

/* Any complaint about a schema counts, since the prompt can describe it instead. In doubt it is
 * about this schema alone, which costs one refused request for each of the others. */
static const adaptation *find_schema_adaptation(const complaint *said, const model_request *request,
                                                unsigned quirks) {
    static const adaptation describe_all = {QUIRK_NO_SCHEMA, "a schema (response_format)",
                                            "the prompt describes each schema instead"};
    static const adaptation describe_this = {QUIRK_NO_SCHEMA, "one of the schemas",
                                             "the prompt describes that schema instead",
                                             .is_for_one_schema = true};

    if (request->schema == NULL || (quirks & QUIRK_NO_SCHEMA) || !names(said, schema_names))
        return NULL;
    if (surely_says(said, refusals_of_all_schemas) && !names(said, schema_faults))
        return &describe_all;
    return &describe_this;
}

/* ---- Settings ---- */

static const char *const refusals[] = {
    "support",       "supports",    "supported",     "unsupported", "unknown",
    "unrecognized",  "unavailable", "not permitted", "not allowed", "deprecated",
    "not available", "unexpected",  "cannot both",   NULL};

static bool refuses(const complaint *said) {
    return find_any(said, refusals, QUOTE_AROUND_REFUSAL) != SIZE_MAX;
}

/* With these, the trouble is the length of a prompt or a reply, and no field is to blame. */
static const char *const length_hints[] = {"context", "too long", NULL};

/* With these, the server knows the cap's name, and minds only its value. */
static const char *const value_refusals[] = {"at most", "too large", NULL};

static const char left_out[] = "it is left out";
static const char renamed[] = "the cap goes by its other name";

static const adaptation no_logprobs = {QUIRK_NO_LOGPROBS, "logprobs", left_out};
static const adaptation no_top_p = {QUIRK_NO_TOP_P, "top_p", left_out};
static const adaptation no_temperature = {QUIRK_NO_TEMPERATURE, "temperature", left_out};
static const adaptation no_seed = {QUIRK_NO_SEED, "seed", left_out};
static const adaptation no_stop = {QUIRK_NO_STOP, "stop", left_out};
static const adaptation no_caching = {QUIRK_NO_CACHING, "cache_control", left_out};
static const adaptation no_dimensions = {QUIRK_NO_DIMENSIONS, "dimensions", left_out};
static const adaptation no_base64 = {QUIRK_NO_BASE64, "encoding_format", left_out};
static const adaptation long_cap_name = {QUIRK_LONG_CAP_NAME, "max_tokens", renamed};
static const adaptation short_cap_name = {QUIRK_LONG_CAP_NAME, "max_completion_tokens", renamed};

/* Returns the change for the field that the server names first, of those that were sent. */
static const adaptation *find_named_setting(const complaint *said, const model_request *request,
                                            unsigned quirks) {
    bool may_rename_cap = request->max_tokens != NULL && !names(said, value_refusals);
    bool has_long_cap_name = (quirks & QUIRK_LONG_CAP_NAME) != 0;
    bool sent_dimensions = request->dimensions != NULL && !(quirks & QUIRK_NO_DIMENSIONS);
    bool sent_base64 = request->input != NULL && !(quirks & QUIRK_NO_BASE64);
    const struct {
        const char *name;
        const adaptation *change;
        bool was_sent;
    } settings[] = {
        {"logprobs", &no_logprobs, request->logprobs != NULL && !(quirks & QUIRK_NO_LOGPROBS)},
        {"top p", &no_top_p, request->top_p != NULL && !(quirks & QUIRK_NO_TOP_P)},
        {"temperature", &no_temperature,
         request->temperature != NULL && !(quirks & QUIRK_NO_TEMPERATURE)},
        {"seed", &no_seed, request->seed != NULL && !(quirks & QUIRK_NO_SEED)},
        {"stop", &no_stop, request->stop != NULL && !(quirks & QUIRK_NO_STOP)},
        {"cache control", &no_caching, !(quirks & QUIRK_NO_CACHING)},
        {"dimensions", &no_dimensions, sent_dimensions},
        {"matryoshka", &no_dimensions, sent_dimensions},
        {"encoding format", &no_base64, sent_base64},
        {"base64", &no_base64, sent_base64},
        {"max tokens", &long_cap_name, may_rename_cap && !has_long_cap_name},
        {"max completion tokens", &short_cap_name, may_rename_cap && has_long_cap_name}};

    const adaptation *found = NULL;
    size_t first_place = SIZE_MAX;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        if (!settings[i].was_sent)
            continue;
        size_t place = find_unquoted(said, settings[i].name, QUOTE_AROUND_NAME);
        if (place < first_place) {
            first_place = place;
            found = settings[i].change;
        }
    }
    return found;
}

static const adaptation *find_setting_adaptation(const complaint *said,
                                                 const model_request *request, unsigned quirks) {
    if (!refuses(said) || names(said, length_hints))
        return NULL;
    const adaptation *found = find_named_setting(said, request, quirks);

    /* Where a server takes either of the two, the temperature is the one that most users mean. */
    static const char *const exclusions[] = {"cannot both", NULL};
    bool has_top_p = request->top_p != NULL && !(quirks & QUIRK_NO_TOP_P);
    if (found == &no_temperature && has_top_p && mentions(said, exclusions))
        return &no_top_p;
    return found;
}

static const adaptation *find_cap_adaptation(const complaint *said, const model_target *target,
                                             const model_request *request, unsigned quirks) {
    static const adaptation small_cap = {QUIRK_SMALL_CAP, "the default max_tokens",
                                         "a call that gives none gets a smaller one"};
    static const char *const cap_names[] = {"max tokens", NULL};
    static const char *const excesses[] = {"maximum",   "at most", "too large",
                                           "less than", "range",   NULL};

    bool sent_default = target->protocol->has_default_cap && request->max_tokens == NULL &&
                        !(quirks & QUIRK_SMALL_CAP);
    if (sent_default && names(said, cap_names) && mentions(said, excesses))
        return &small_cap;
    return NULL;
}

/* ---- Reasoning state ---- */

static bool has_assistant_turn(const model_request *request) {
    for (size_t i = 0; i < item_count(request->messages); i++) {
        if (has_role(request->messages->items[i], "assistant"))
            return true;
    }
    return false;
}

/* Some servers give state that they refuse to take back. Others refuse a turn that has none, such
 * as one that another model wrote. */
static const adaptation *find_state_adaptation(const complaint *said, const model_request *request,
                                               unsigned quirks) {
    static const char blank[] = "such a turn gets a blank one";
    static const adaptation no_state = {QUIRK_NO_STATE, "its reasoning back", left_out};
    static const adaptation blank_signature = {QUIRK_NEEDS_SIGNATURE,
                                               "a turn without a thought_signature", blank};
    static const adaptation blank_reasoning = {QUIRK_NEEDS_REASONING,
                                               "a turn without a reasoning_content", blank};
    static const char *const signature_names[] = {"thought signature", NULL};
    static const char *const reasoning_names[] = {"reasoning content", NULL};
    static const char *const state_names[] = {"reasoning content", "reasoning details",
                                              "extra content", "property reasoning", NULL};

    if (!has_assistant_turn(request))
        return NULL;
    if (names(said, state_names) && refuses(said) && !(quirks & QUIRK_NO_STATE))
        return &no_state;
    if (names(said, signature_names) && !(quirks & QUIRK_NEEDS_SIGNATURE))
        return &blank_signature;
    if (names(said, reasoning_names) && !(quirks & QUIRK_NEEDS_REASONING))
        return &blank_reasoning;
    return NULL;
}

/* ---- Streams ---- */

static const adaptation *find_stream_adaptation(const complaint *said, const model_target *target,
                                                unsigned quirks) {
    static const adaptation no_options = {QUIRK_NO_STREAM_OPTIONS, "stream_options", left_out};
    static const adaptation no_stream = {QUIRK_NO_STREAM, "a request for a stream",
                                         "its replies come in one piece"};
    static const char *const option_names[] = {"stream options", "include usage", NULL};
    static const char *const stream_names[] = {"stream", "streaming", NULL};

    if (!(quirks & QUIRK_STREAMED))
        return NULL;
    bool sent_options =
        target->protocol->stream->has_stream_options && !(quirks & QUIRK_NO_STREAM_OPTIONS);
    if (sent_options && names(said, option_names))
        return &no_options;
    if (names(said, stream_names) && refuses(said))
        return &no_stream;
    return NULL;
}

/* ---- Any change ---- */

const adaptation *find_adaptation(const complaint *said, const model_target *target,
                                  const model_request *request, unsigned quirks) {
    /* Giving up a stream changes no answer, so that is tried first. */
    const adaptation *found = find_stream_adaptation(said, target, quirks);
    if (found == NULL)
        found = find_schema_adaptation(said, request, quirks);
    if (found == NULL)
        found = find_setting_adaptation(said, request, quirks);
    if (found == NULL)
        found = find_cap_adaptation(said, target, request, quirks);
    if (found == NULL)
        found = find_state_adaptation(said, request, quirks);
    return found;
}

const adaptation move_to_responses = {QUIRK_RESPONSES, "such a request by chat completions",
                                      "its requests go to Responses"};

bool asks_for_responses(const complaint *said, const model_target *target, unsigned quirks) {
    /* The longer phrases count even if a prompt is about that very endpoint. */
    static const char *const phrases[] = {"v1 responses", "use v1 responses",
                                          "supported in v1 responses", NULL};
    if (target->responses_url == NULL || (quirks & QUIRK_RESPONSES))
        return false;
    return surely_says(said, phrases);
}
