/* A protocol: how one family of servers spells a request and its reply.
 *
 * A protocol only translates between values. Other code finds the URL and the key, writes and
 * parses the JSON, checks the answer against its schema, reads errors, retries and journals.
 *
 * To add one, write a file in this folder like the one below, and add the line `X(toy_protocol)` to
 * the table in registry.c. The build finds the file by itself. A call to the model "toy/small" then
 * posts to $TOY_BASE_URL/complete, or to the default URL if that variable is not set.
 *
 *     #include "provider/protocol.h"
 *
 *     static const provider providers[] = {{.prefix = "toy",
 *                                           .key_variables = {"TOY_API_KEY"},
 *                                           .base_variables = {"TOY_BASE_URL"},
 *                                           .default_base = "http://localhost:9000",
 *                                           .is_local = true}};
 *
 *     static sn_value *write_body(const model_request *request, const char *model,
 *                                 unsigned quirks) {
 *         (void)quirks;
 *         sn_value *body = sn_build("{s:s, s:v}", "engine", model, "chat", request->messages);
 *         return with_field(body, "heat", retain(request->temperature));
 *     }
 *
 *     static sn_value *read_reply(const sn_value *json) {
 *         sn_value *text = sn_field(json, "output");
 *         if (text == NULL)
 *             return NULL;
 *         const char *finish = sn_as_int(sn_field(json, "truncated")) != 0 ? "length" : "stop";
 *         int64_t input_tokens = sn_as_int(sn_field(json, "tokens_read"));
 *         int64_t output_tokens = sn_as_int(sn_field(json, "tokens_written"));
 *         return sn_build("{s:v, s:s, s:o}", "text", text, "finish", finish, "usage",
 *                         usage_record(input_tokens, output_tokens));
 *     }
 *
 *     const protocol toy_protocol = {.providers = providers,
 *                                    .provider_count = COUNT_OF(providers),
 *                                    .path = "/complete",
 *                                    .key_header = "Authorization: Bearer ",
 *                                    .quirks = QUIRK_NO_SCHEMA,
 *                                    .write_body = write_body,
 *                                    .read_reply = read_reply};
 *
 * A server that speaks a known protocol needs only a row among the providers in that one's file. */
#ifndef SN_PROVIDER_PROTOCOL_H
#define SN_PROVIDER_PROTOCOL_H

#include "model/request.h"
#include "value/value.h"

/* A quirk is something that one model's server turns out not to take. The runtime learns it from
 * the server's complaint, and sends the request again. A set of quirks is these bits, or-ed. */
typedef enum {
    /* For these, the field is gone from the request before a protocol sees it. */
    QUIRK_NO_TEMPERATURE = 1 << 0,
    QUIRK_NO_TOP_P = 1 << 1,
    QUIRK_NO_SEED = 1 << 2,
    QUIRK_NO_STOP = 1 << 3,
    QUIRK_NO_LOGPROBS = 1 << 4,
    QUIRK_NO_SCHEMA = 1 << 5, /* The last message describes the schema instead. */

    /* A protocol that has such a field heeds these itself. */
    QUIRK_LONG_CAP_NAME = 1 << 6, /* The server wants max_completion_tokens for max_tokens. */
    QUIRK_NO_CACHING = 1 << 7,    /* The server does not know cache_control. */

    /* These two are for embeddings. */
    QUIRK_NO_DIMENSIONS = 1 << 8, /* The model has only one length, and refuses to be told it. */
    QUIRK_NO_BASE64 = 1 << 9,     /* The server writes each number out. */

    /* The model is reached through OpenAI's Responses. See target_in_use. */
    QUIRK_RESPONSES = 1 << 16,
    QUIRK_SMALL_CAP = 1 << 17, /* The model cannot write as much as the protocol's default cap. */

    QUIRK_NO_STATE = 1 << 18, /* The server refuses the reasoning state that it gave. */

    /* The server refuses a turn without its reasoning state, so one that has none gets a blank. */
    QUIRK_NEEDS_SIGNATURE = 1 << 19, /* Gemini's thought_signature. */
    QUIRK_NEEDS_REASONING = 1 << 20, /* DeepSeek's reasoning_content. */

    /* These spellings are never learned. A provider's row has them. */
    QUIRK_RANDOM_SEED = 1 << 21,     /* The seed is called random_seed. */
    QUIRK_PDF_AS_DOCUMENT = 1 << 22, /* A PDF goes in a part of the type document_url. */
    QUIRK_PDF_AS_IMAGE = 1 << 23,    /* A PDF goes in a part of the type image_url. */

    /* The server can call tools in a request that has a schema. See schema_hides_tools. */
    QUIRK_TOOLS_WITH_SCHEMA = 1 << 12,

    /* The first is no quirk of a server: it marks an attempt that asks for a stream. */
    QUIRK_STREAMED = 1 << 24,
    QUIRK_NO_STREAM = 1 << 25,        /* The server refuses to stream. */
    QUIRK_NO_STREAM_OPTIONS = 1 << 26 /* The server does not know stream_options. */
} quirk;

enum { MAX_VARIABLE_NAMES = 2, MAX_OPTIONAL_HEADERS = 2 };

/* The names of the environment variables for one value. The first that is set and not empty counts.
 * Places that are not used are NULL. */
typedef const char *variable_names[MAX_VARIABLE_NAMES];

/* A header that is sent only if the environment has a value for it. */
typedef struct {
    const char *start; /* What goes before the value, as in "OpenAI-Project: ". */
    variable_names variables;
} optional_header;

/* A service or a program that serves models. Only `prefix` and `base_variables` must be set. The
 * runtime's settings api_key and base_url win over the environment. */
typedef struct {
    const char *prefix; /* What a model's name starts with, before the slash. */
    variable_names key_variables;
    variable_names base_variables;
    const char *default_base; /* The base URL, or NULL if the user must give one. */
    const char *version_path; /* It goes after a base URL that has no path, as "/v1" does. */

    /* A call without a key fails before it is sent, unless the provider is local or the user has
     * put another server in place of `default_base`. */
    bool is_local;

    /* The quirks that the provider's own servers are known to have. They do not apply in those two
     * cases. What no server can take belongs in the protocol's `quirks`. */
    unsigned official_quirks;
    unsigned quirks; /* Those that it has at any base URL. */

    bool has_responses; /* It speaks OpenAI's Responses too, at the same base URL. */

    const char *token_variable; /* Without a key, a bearer token from this variable is sent. */
    optional_header optional_headers[MAX_OPTIONAL_HEADERS];
    const char *headers_variable; /* It may have more headers, one on each line. */
} provider;

/* The functions may run on any thread. They have no state, and do no I/O. */
typedef struct {
    const provider *providers; /* Those that speak this protocol. */
    size_t provider_count;

    const char *path;         /* What follows the base URL. It starts with a slash. */
    const char *key_header;   /* What goes before the key, as in "x-api-key: ". */
    const char *fixed_header; /* One more whole header, or NULL. */

    /* What the protocol has no field for, on any server. If write_body does not send the request's
     * schema, QUIRK_NO_SCHEMA must be among these, or the model is never told of the schema. */
    unsigned quirks;

    /* Most of its servers force a schema on all that the model writes, and so call no tool, or they
     * refuse the two together. Without QUIRK_TOOLS_WITH_SCHEMA, a request with tools has its schema
     * in the instructions, and only a correction sends it as a schema, without the tools. */
    bool schema_hides_tools;

    bool has_default_cap; /* It sends a cap on tokens even if the request has none. */

    /* Returns the body to post, as a record, or a failure. `model` is the model's name without the
     * provider's prefix. Read the named members of `request`, and not its `record`: they are
     * adapted to the quirks, and the schema, if there is one, is that of an object. The caller adds
     * the `extra` fields. A message's content is a text or a list of parts, which SN_REQUEST_MODEL
     * describes in sennit/exec.h. */
    sn_value *(*write_body)(const model_request *request, const char *model, unsigned quirks);

    /* Returns the record to merge into the body for one field of `extra`, or a failure. It is NULL
     * for a protocol that takes each such field as it is. */
    sn_value *(*write_extra_field)(const char *name, sn_value *value);

    /* Returns the reply for the parsed body of a 2xx response, or a failure for memory. A reply is
     * a record with the fields that model/reply.h lists, any of which may be left out. `json` may
     * be of any kind. If it is no reply, return NULL, and the request is tried again.
     *
     * Set "finish" to the server's own word. model/reply.c lists those that mean no whole answer,
     * and any other passes. Set "state" to whatever must go back with the reply's tool calls. A
     * later write_body finds that with model/reasoning_state.h. */
    sn_value *(*read_reply)(const sn_value *json);

    /* See provider/stream_format.h. If it is NULL, a reply always comes in one piece. */
    const struct stream_format *stream;
} protocol;

/* ---- Helpers for protocols ----
 *
 * These, like sn_build and list_append, pass a failure on, so a protocol need not check for one.
 * sn_field, sn_item, sn_length and the sn_as_ functions accept NULL and values of any kind.
 * sennit/value.h explains the letters of sn_build: `v` borrows a value, and `o` takes one. */

/* Takes `record` and `item`, and returns the record with the field `name` set to the item. If
 * `item` is NULL it returns the record as it is. */
NEVER_NULL sn_value *with_field(sn_value *record, const char *name, sn_value *item);

/* Returns a list of what `convert` returns for each item of a container, leaving out each NULL. It
 * returns an empty list if `container` is NULL or no container. */
NEVER_NULL sn_value *convert_each(const sn_value *container, sn_value *(*convert)(sn_value *item));

/* Takes two lists, and returns the items of both. If either is a failure it returns that. */
NEVER_NULL sn_value *followed_by(sn_value *list, sn_value *more);

/* Whether a value, which may be NULL, is a text. */
static inline bool is_text(const sn_value *value) {
    return value != NULL && value->kind == SN_TEXT;
}

/* Whether a value, which may be NULL, is a record with this "type". */
bool has_type(const sn_value *value, const char *type);

/* Returns as one text what each of the parts of this type has in `field`. */
NEVER_NULL sn_value *join_parts(const sn_value *parts, const char *type, const char *field);

/* Returns the text in a message's content, with its parts joined if it has several. */
NEVER_NULL sn_value *text_of_message(const sn_value *message);

/* Returns a bool: whether an assistant's message has the text and the tool calls of a reply, and no
 * others. It passes on a `reply` that is a failure. */
NEVER_NULL sn_value *message_repeats_reply(const sn_value *message, sn_value *reply);

/* A reply's "refusal", where the model has refused without a word. */
#define NO_REASON_GIVEN "it gave no reason"

#define PDF_MEDIA_TYPE "application/pdf"

/* Whether an SN_BYTES is a PDF. Any other is sent as an image. */
bool is_pdf(const sn_value *bytes);

/* Returns a text of `prefix` and then the bytes of an SN_BYTES in base64. */
NEVER_NULL sn_value *base64_text(const char *prefix, const sn_value *bytes);

/* Returns a reply's "usage". A count that cannot be true, such as a negative one, becomes 0. For
 * a server that counts as OpenAI or Anthropic does, see provider/usage.h. */
NEVER_NULL sn_value *usage_record(int64_t input_tokens, int64_t output_tokens);

#endif
