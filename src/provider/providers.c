/* From a "provider/model" name to a URL, a key and a protocol. */
#include "provider/protocol.h"
#include "value/repr.h"
#include <stdlib.h>
#include <string.h>
#include <strings.h>

typedef struct {
    const char *prefix;
    const char *keys[2], *bases[2]; /* variables */
    const char *base;               /* the default */
    const char *version;            /* goes after a base that has no path */
    const protocol *protocol;
    bool local; /* needs no key */
} provider;

static const provider providers[] = {
    {"openai",
     {"OPENAI_API_KEY"},
     {"OPENAI_BASE_URL", "OPENAI_API_BASE"},
     "https://api.openai.com/v1"},
    {"anthropic",
     {"ANTHROPIC_API_KEY"},
     {"ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"},
     "https://api.anthropic.com",
     NULL,
     &anthropic_protocol},
    {"azure",
     {"AZURE_API_KEY", "AZURE_OPENAI_API_KEY"},
     {"AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT"},
     NULL,
     "/openai/v1"},
    {"gemini",
     {"GEMINI_API_KEY", "GOOGLE_API_KEY"},
     {"GEMINI_API_BASE"},
     "https://generativelanguage.googleapis.com",
     "/v1beta/openai"},
    {"openrouter", {"OPENROUTER_API_KEY"}, {"OPENROUTER_API_BASE"}, "https://openrouter.ai/api/v1"},
    {"groq", {"GROQ_API_KEY"}, {"GROQ_API_BASE"}, "https://api.groq.com/openai/v1"},
    {"mistral", {"MISTRAL_API_KEY"}, {"MISTRAL_API_BASE"}, "https://api.mistral.ai/v1"},
    {"xai", {"XAI_API_KEY"}, {"XAI_API_BASE"}, "https://api.x.ai/v1"},
    {"deepseek", {"DEEPSEEK_API_KEY"}, {"DEEPSEEK_API_BASE"}, "https://api.deepseek.com/v1"},
    {"together_ai",
     {"TOGETHER_API_KEY", "TOGETHERAI_API_KEY"},
     {"TOGETHER_AI_API_BASE"},
     "https://api.together.xyz/v1"},
    {"ollama",
     {"OLLAMA_API_KEY"},
     {"OLLAMA_API_BASE"},
     "http://localhost:11434",
     "/v1",
     .local = true},
    {"ollama_chat",
     {"OLLAMA_API_KEY"},
     {"OLLAMA_API_BASE"},
     "http://localhost:11434",
     "/v1",
     .local = true},
    {"hosted_vllm",
     {"HOSTED_VLLM_API_KEY"},
     {"HOSTED_VLLM_API_BASE"},
     "http://localhost:8000",
     "/v1",
     .local = true},
    {"lm_studio",
     {"LM_STUDIO_API_KEY"},
     {"LM_STUDIO_API_BASE"},
     "http://localhost:1234",
     "/v1",
     .local = true},
    {"llamafile", {NULL}, {"LLAMAFILE_API_BASE"}, "http://localhost:8080", "/v1", .local = true}};

static const char *from_environment(const char *const names[2]) {
    for (size_t i = 0; i < 2 && names[i]; i++) {
        const char *value = getenv(names[i]);
        if (value && *value)
            return value;
    }
    return NULL;
}

/* Without the space or line end that pasting leaves. NULL if it could not stand in a header. */
static sn_value *trimmed(const char *text) {
    text += strspn(text, " \t\r\n");
    size_t size = strlen(text);
    while (size && strchr(" \t\r\n", text[size - 1]))
        size--;
    for (size_t i = 0; i < size; i++)
        if (text[i] < ' ' || text[i] > '~')
            return NULL;
    return text_trusted(text, size);
}

static sn_value *url_for(const provider *p, const protocol *speaks, const char *given) {
    sn_value *base = trimmed(given);
    if (failed(base))
        return base;
    if (!base ||
        (strncasecmp(base->bytes, "http://", 7) && strncasecmp(base->bytes, "https://", 8)) ||
        strchr(base->bytes, ' '))
        return releasing(
            base, sn_fail(SN_FAULT_CONFIG,
                          "the base URL for %s must start with http:// or https://, and have "
                          "only ASCII and no spaces; see %s",
                          p->prefix, p->bases[0]));
    const char *host = strstr(base->bytes, "//") + 2, *query = host + strcspn(host, "?"),
               *end = query;
    if (memchr(host, '@', strcspn(host, "/?")))
        return releasing(base,
                         sn_fail(SN_FAULT_CONFIG,
                                 "the base URL for %s has a user name in it; give the key apart",
                                 p->prefix));
    while (end > host && end[-1] == '/')
        end--;
    size_t path = strlen(speaks->path);
    if ((size_t)(end - host) > path && !strncmp(end - path, speaks->path, path))
        end -= path; /* the whole endpoint was given */
    else if (!strncmp(speaks->path, "/v1/", 4) && end - host > 3 && !strncmp(end - 3, "/v1", 3))
        end -= 3;
    buffer url = {0};
    buffer_add(&url, base->bytes, (size_t)(end - base->bytes));
    buffer_printf(&url, "%s%s%s",
                  p->version && !memchr(host, '/', (size_t)(end - host)) ? p->version : "",
                  speaks->path, query);
    return releasing(base, buffer_finish(&url));
}

static sn_value *with_header(sn_value *headers, const char *start, const char *rest) {
    sn_value *value = rest && *rest ? trimmed(rest) : NULL;
    if (!value || failed(value))
        return value ? releasing(headers, value) : headers;
    buffer line = {0};
    buffer_printf(&line, "%s%s", start, value->bytes);
    return list_append(headers, releasing(value, buffer_finish(&line)));
}

static const provider *provider_of(const sn_value *name) {
    size_t size = strcspn(name->bytes, "/");
    for (size_t i = 0; size + 1 < name->length && i < sizeof providers / sizeof *providers; i++)
        if (strlen(providers[i].prefix) == size && !strncmp(providers[i].prefix, name->bytes, size))
            return &providers[i];
    return NULL;
}

sn_value *find_model(target *t, sn_value *name, const sn_value *base_url, const sn_value *api_key) {
    const provider *p = name->kind == SN_TEXT ? provider_of(name) : NULL;
    *t = (target){0};
    if (!p)
        return sn_fail(
            SN_FAULT_CONFIG,
            "the model %s should be written provider/name, as in \"openai/gpt-4.1-mini\" or "
            "\"anthropic/claude-haiku-4-5\"; for any other server that speaks OpenAI's protocol, "
            "write "
            "\"openai/NAME\" and set OPENAI_BASE_URL",
            SHOW(name));
    const char *base = base_url ? base_url->bytes : from_environment(p->bases);
    const char *key = api_key ? api_key->bytes : from_environment(p->keys);
    if (!base && !p->base)
        return sn_fail(SN_FAULT_CONFIG, "%s needs its endpoint in %s", name->bytes, p->bases[0]);
    bool azure = !strcmp(p->prefix, "azure"), openai = p == providers;
    *t = (target){p->protocol ? p->protocol : &openai_protocol, 0, retain(name),
                  name->bytes + strlen(p->prefix) + 1};
    t->url = url_for(p, t->protocol, base ? base : p->base);
    if (!(t->key = trimmed(key ? key : "")))
        return sn_fail(SN_FAULT_CONFIG, "the key for %s has a character that no key has; see %s",
                       p->prefix, p->keys[0] ? p->keys[0] : "api_key");
    if (failed(t->url) || failed(t->key))
        return retain(failed(t->url) ? t->url : t->key);
    bool official = azure || (!p->local && !strncmp(t->url->bytes, p->base, strlen(p->base)));
    const char *token = p->protocol && !t->key->length ? getenv("ANTHROPIC_AUTH_TOKEN") : NULL;
    sn_value *bearer = token ? trimmed(token) : NULL;
    t->key = bearer && !failed(bearer) ? releasing(t->key, bearer) : t->key;
    t->key_variable = official && !t->key->length ? p->keys[0] : NULL;
    t->quirks = azure || (openai && official) ? LONG_CAP_NAME : 0;
    sn_value *headers = sn_build("[sss]", "Content-Type: application/json",
                                 "Expect:", "User-Agent: sennit/" SN_VERSION);
    headers = with_header(headers, bearer ? openai_protocol.key_header : t->protocol->key_header,
                          t->key->bytes);
    headers = with_header(headers, "", t->protocol->header);
    headers = with_header(
        headers, "OpenAI-Organization: ",
        openai ? from_environment((const char *[]){"OPENAI_ORG_ID", "OPENAI_ORGANIZATION"}) : NULL);
    t->headers =
        with_header(headers, "OpenAI-Project: ", openai ? getenv("OPENAI_PROJECT_ID") : NULL);
    return failed(t->headers) ? retain(t->headers) : sn_none();
}

sn_value *missing_key(const target *t) {
    return t->key_variable
               ? sn_fail(SN_FAULT_CONFIG, "%s needs a key: set %s", t->name->bytes, t->key_variable)
               : NULL;
}

void target_free(target *t) {
    release(t->name);
    release(t->url);
    release(t->key);
    release(t->headers);
}
