/* From a "provider/model" name, the settings and the environment to a URL, a key and headers. */
#include "provider/target.h"
#include "base/ascii.h"
#include "base/base64.h"
#include "base/sha256.h"
#include "provider/custom_headers.h"
#include "provider/registry.h"
#include "value/repr.h"
#include <stdlib.h>
#include <string.h>

static const char white_space[] = " \t\r\n";

/* Returns the value of the first of the variables that is set and not empty, or NULL. */
static const char *from_environment(const variable_names names) {
    for (size_t i = 0; i < MAX_VARIABLE_NAMES && names[i] != NULL; i++) {
        const char *value = getenv(names[i]);
        if (value != NULL && *value != '\0')
            return value;
    }
    return NULL;
}

/* Returns a setting's text if it is not NULL, and else what the environment has, or NULL. */
static const char *from_setting_or_environment(const sn_value *setting,
                                               const variable_names names) {
    if (setting != NULL)
        return setting->bytes;
    return from_environment(names);
}

/* Returns `text` without the space or line end that pasting leaves around it. It returns NULL if
 * the rest could not stand in a header, and fails only for memory. */
static sn_value *header_safe_text(const char *text) {
    text += strspn(text, white_space);
    size_t size = strlen(text);
    while (size > 0 && strchr(white_space, text[size - 1]) != NULL)
        size--;
    for (size_t i = 0; i < size; i++) {
        if (text[i] < ' ' || text[i] > '~')
            return NULL;
    }
    return text_trusted(text, size);
}

/* ---- The URL ---- */

/* If `url` starts with http:// or https://, returns what follows that, and else NULL. */
static const char *after_scheme(const char *url) {
    static const char *const schemes[] = {"http://", "https://"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++) {
        if (has_prefix_in_any_case(url, schemes[i]))
            return url + strlen(schemes[i]);
    }
    return NULL;
}

/* Whether the `size` bytes of `text` end in `suffix`, and are more than that. */
static bool has_suffix(const char *text, size_t size, const char *suffix) {
    size_t suffix_size = strlen(suffix);
    return size > suffix_size && memcmp(text + size - suffix_size, suffix, suffix_size) == 0;
}

/* Returns how many of the `size` bytes of a base URL's host and path go before a protocol's `path`.
 * Users often give the whole endpoint as the base, or the "/v1" that `path` starts with. */
static size_t size_before_path(const char *host_and_path, size_t size, const char *path) {
    while (size > 0 && host_and_path[size - 1] == '/')
        size--;
    if (has_suffix(host_and_path, size, path))
        return size - strlen(path);
    if (has_prefix(path, "/v1/") && has_suffix(host_and_path, size, "/v1"))
        return size - strlen("/v1");
    return size;
}

/* Returns the endpoint for `base`, whose host starts at `host`. A query stays at the end. */
static sn_value *endpoint_url(const provider *service, const char *path, const char *base,
                              const char *host) {
    size_t query_offset = strcspn(host, "?");
    size_t kept_size = size_before_path(host, query_offset, path);
    if (service->has_responses)
        kept_size = size_before_path(host, kept_size, responses_protocol.path);
    bool has_path = memchr(host, '/', kept_size) != NULL;

    buffer url = {0};
    buffer_add(&url, base, (size_t)(host - base) + kept_size);
    if (service->version_path != NULL && !has_path)
        buffer_string(&url, service->version_path);
    buffer_string(&url, path);
    buffer_string(&url, host + query_offset);
    return buffer_finish(&url);
}

/* Returns the endpoint for a base URL as the user gave it, or a failure. No failure quotes the URL,
 * which may hold a secret. */
NEVER_NULL static sn_value *make_url(const provider *service, const char *path,
                                     const char *given_base) {
    sn_value *base = header_safe_text(given_base);
    if (failed(base))
        return base;

    sn_value *url;
    const char *host = after_scheme(sn_as_text(base));
    if (host == NULL || strchr(host, ' ') != NULL)
        url = sn_fail(SN_FAULT_CONFIG,
                      "the base URL for %s must start with http:// or https://, and have only "
                      "ASCII and no spaces; see %s",
                      service->prefix, service->base_variables[0]);
    else if (memchr(host, '@', strcspn(host, "/?")) != NULL)
        url = sn_fail(SN_FAULT_CONFIG,
                      "the base URL for %s has a user name in it; give the key apart",
                      service->prefix);
    else
        url = endpoint_url(service, path, sn_as_text(base), host);
    release(base);
    return url;
}

/* Whether a URL is that of the provider's own service, and not of a server in its place. */
static bool is_official(const provider *service, const sn_value *url) {
    if (service->is_local)
        return false;
    return service->default_base == NULL || has_prefix(url->bytes, service->default_base);
}

/* ---- The key and the headers ---- */

static sn_value *malformed_key(const provider *service) {
    const char *source = service->key_variables[0];
    if (source == NULL)
        source = "api_key";
    return sn_fail(SN_FAULT_CONFIG, "the key for %s has a character that no key has; see %s",
                   service->prefix, source);
}

/* Returns the provider's bearer token, or NULL if the environment has none that can be used. */
static sn_value *find_token(const provider *service) {
    const char *token = from_environment((variable_names){service->token_variable});
    if (token == NULL)
        return NULL;
    return header_safe_text(token);
}

/* Takes a list of headers, and returns it with one more: `start` and then `value`. It adds none if
 * `value` is NULL or empty, or could not stand in a header. */
NEVER_NULL static sn_value *with_header(sn_value *headers, const char *start, const char *value) {
    if (value == NULL || *value == '\0')
        return headers;
    sn_value *safe_value = header_safe_text(value);
    if (safe_value == NULL)
        return headers;
    if (failed(safe_value)) {
        release(headers);
        return safe_value;
    }

    buffer line = {0};
    buffer_string(&line, start);
    buffer_string(&line, safe_value->bytes);
    release(safe_value);
    return list_append(headers, buffer_finish(&line));
}

NEVER_NULL static sn_value *make_headers(const model_target *target, const provider *service,
                                         const char *key_header) {
    /* An empty Expect keeps libcurl from waiting for leave to send a large body. */
    sn_value *headers = sn_build("[sss]", "Content-Type: application/json",
                                 "Expect:", "User-Agent: sennit/" SN_VERSION);
    headers = with_header(headers, key_header, target->key->bytes);
    headers = with_header(headers, "", target->protocol->fixed_header);
    for (size_t i = 0; i < MAX_OPTIONAL_HEADERS; i++) {
        const optional_header *header = &service->optional_headers[i];
        if (header->start != NULL)
            headers = with_header(headers, header->start, from_environment(header->variables));
    }
    return headers;
}

/* Adds the user's headers, from the weakest to the strongest. Returns NULL or a failure. */
static sn_value *add_users_headers(model_target *target, const provider *service,
                                   const target_settings *settings) {
    target->secrets = sn_build("[v]", target->key);
    if (failed(target->secrets))
        return retain(target->secrets);

    sn_value *failure = add_headers_of_variable(target, service->headers_variable);
    if (failure == NULL)
        failure = add_custom_headers(target, settings->headers);
    if (failure == NULL)
        failure = add_custom_headers(target, settings->model_headers);
    return failure;
}

/* ---- Targets ---- */

/* Returns the URL of Responses that lies beside a target's own. */
NEVER_NULL static sn_value *make_responses_url(const model_target *target) {
    size_t query_offset = (size_t)target_shown_url_size(target);
    buffer url = {0};
    buffer_add(&url, target->url->bytes, query_offset - strlen(target->protocol->path));
    buffer_string(&url, responses_protocol.path);
    buffer_string(&url, target->url->bytes + query_offset);
    return buffer_finish(&url);
}

/* A server cannot read the state of another, nor one model that of another. */
NEVER_NULL static sn_value *make_maker(const model_target *target, const provider *service) {
    enum { KEPT_BYTES = 12 };
    buffer text = {0};
    buffer_printf(&text, "%s/%s\n%.*s", service->prefix, target->server_model,
                  target_shown_url_size(target), target->url->bytes);
    if (text.exhausted)
        return buffer_finish(&text);
    digest hash = sha256(text.bytes, text.size);
    buffer_free(&text);

    buffer maker = {0};
    buffer_base64(&maker, (const char *)hash.bytes, KEPT_BYTES);
    return buffer_finish(&maker);
}

/* Readies a target for Responses, and starts it there if its name is as "openai/responses/NAME".
 * Returns NULL or a failure. */
static sn_value *offer_responses(model_target *target) {
    static const char marker[] = "responses/";
    if (has_prefix(target->server_model, marker)) {
        target->server_model += strlen(marker);
        target->known_quirks |= QUIRK_RESPONSES;
    }
    if (*target->server_model == '\0')
        return sn_fail(SN_FAULT_CONFIG, "the model %s needs a name after its last slash",
                       SHOW(target->name));

    target->responses_url = make_responses_url(target);
    if (failed(target->responses_url))
        return retain(target->responses_url);
    return NULL;
}

/* Fills the rest of a target that has its protocol and its name. Returns NULL or a failure. */
static sn_value *fill_target(model_target *target, const provider *service, const char *base,
                             const char *key) {
    target->key = header_safe_text(key);
    if (target->key == NULL)
        return malformed_key(service);
    target->url = make_url(service, target->protocol->path, base);
    if (failed(target->url))
        return retain(target->url);

    const char *key_header = target->protocol->key_header;
    if (!failed(target->key) && target->key->length == 0) {
        sn_value *token = find_token(service);
        if (token != NULL) {
            replace_value(&target->key, token);
            key_header = "Authorization: Bearer ";
        }
    }
    if (failed(target->key))
        return retain(target->key);

    target->known_quirks = target->protocol->quirks | service->quirks;
    if (is_official(service, target->url)) {
        target->known_quirks |= service->official_quirks;
        if (target->key->length == 0)
            target->missing_key = service->key_variables[0];
    }
    target->headers = make_headers(target, service, key_header);
    if (failed(target->headers))
        return retain(target->headers);

    if (service->has_responses) {
        sn_value *failure = offer_responses(target);
        if (failure != NULL)
            return failure;
    }
    target->maker = make_maker(target, service);
    if (failed(target->maker))
        return retain(target->maker);
    return NULL;
}

sn_value *target_init(model_target *target, sn_value *name, const target_settings *settings) {
    *target = (model_target){0};
    const provider *service = provider_of_model(name, &target->protocol);
    if (service == NULL)
        return sn_fail(SN_FAULT_CONFIG,
                       "the model %s should be written provider/name, as in "
                       "\"openai/gpt-5.4-mini\"; for any other server that speaks OpenAI's "
                       "protocol, write \"openai/NAME\" and set OPENAI_BASE_URL",
                       SHOW(name));

    const char *base = from_setting_or_environment(settings->base_url, service->base_variables);
    if (base == NULL)
        base = service->default_base;
    if (base == NULL)
        return sn_fail(SN_FAULT_CONFIG, "%s needs its endpoint in %s", name->bytes,
                       service->base_variables[0]);
    const char *key = from_setting_or_environment(settings->api_key, service->key_variables);
    if (key == NULL)
        key = "";

    target->name = retain(name);
    target->server_model = name->bytes + strlen(service->prefix) + strlen("/");
    sn_value *failure = fill_target(target, service, base, key);
    if (failure == NULL)
        failure = add_users_headers(target, service, settings);
    if (failure != NULL)
        target_free(target);
    return failure;
}

model_target target_in_use(const model_target *target, unsigned quirks) {
    model_target in_use = *target;
    if (quirks & QUIRK_RESPONSES) {
        in_use.protocol = &responses_protocol;
        in_use.url = target->responses_url;
    }
    return in_use;
}

void target_free(model_target *target) {
    release(target->name);
    release(target->url);
    release(target->key);
    release(target->headers);
    release(target->secrets);
    release(target->responses_url);
    release(target->maker);
    *target = (model_target){0};
}

sn_value *target_check_key(const model_target *target) {
    if (target->missing_key == NULL)
        return NULL;
    return sn_fail(SN_FAULT_CONFIG, "%s needs a key: set %s", target->name->bytes,
                   target->missing_key);
}

int target_shown_url_size(const model_target *target) {
    return (int)strcspn(target->url->bytes, "?");
}
