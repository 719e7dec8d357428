/* Providers: where a model's requests go, and how they and their replies are spelled. */
#ifndef SN_IO_PROTOCOL_H
#define SN_IO_PROTOCOL_H

#include "value/value.h"

/* What a server turned out not to take. */
enum {
    NO_TEMPERATURE = 1,
    NO_TOP_P = 2,
    NO_SEED = 4,
    NO_STOP = 8,
    NO_LOGPROBS = 16,
    NO_SCHEMA = 32,     /* the prompt then describes it */
    LONG_CAP_NAME = 64, /* max_completion_tokens, not max_tokens */
    NO_CACHING = 128
};

typedef struct {
    const char *path;       /* after the base URL */
    const char *key_header; /* with what goes before the key */
    const char *header;     /* one more, or NULL */
    /* The body, from a request as exec.h describes it, whose schema is an object's if it has one.
     */
    sn_value *(*compose)(const sn_value *request, const char *model, unsigned quirks);
    /* The reply as exec.h describes it, or NULL if the JSON is no such thing. */
    sn_value *(*read)(const sn_value *json);
} protocol;

extern const protocol openai_protocol, anthropic_protocol;

/* For protocols. It takes `record` and `item`, and leaves out an item that is NULL. */
sn_value *with_field(sn_value *record, const char *name, sn_value *item);
static inline sn_value *unless(unsigned quirk, const sn_value *request, const char *name) {
    return quirk ? NULL : retain(sn_field(request, name));
}
sn_value *base64_text(const char *before, const sn_value *bytes);
/* Each item of a list through `change`, which may give NULL to leave it out. */
sn_value *each_of(const sn_value *list, sn_value *(*change)(sn_value *item));
sn_value *usage_of(int64_t input, int64_t output);

/* A model as one runtime reaches it. */
typedef struct {
    const protocol *protocol;
    unsigned quirks;
    sn_value *name;    /* as the program has it */
    const char *model; /* the part of it that the server is sent */
    sn_value *url, *key;
    const char *key_variable; /* set if a key is needed and there is none */
    sn_value *headers;        /* a list of texts, the key's included */
} target;

/* Fills `a` from the settings and the environment. Gives none or a failure. */
sn_value *find_model(target *a, sn_value *name, const sn_value *base_url, const sn_value *api_key);
sn_value *missing_key(const target *a); /* a failure, or NULL */
void target_free(target *a);

/* exchange.c: a request's body, and what a reply to it means */
sn_value *request_body(const target *a, sn_value *request, unsigned quirks); /* JSON text */
sn_value *with_correction(sn_value *request, const sn_value *reply, const sn_value *failure);

typedef enum {
    ANSWERED,
    OFF_SCHEMA, /* this and the next are paid replies too */
    UNUSABLE,
    THROTTLED,
    PASSING,
    UNREACHABLE,
    REJECTED_FIELD,
    ROW_FAULT,
    RUN_FAULT
} verdict;

typedef struct {
    verdict verdict;
    sn_value *reply;   /* if one was paid for */
    sn_value *failure; /* unless it is answered */
    unsigned quirk;    /* to turn on or off, for a rejected field */
    const char *field;
} judgement;

judgement judge(const target *a, const sn_value *request, unsigned quirks, long status,
                buffer *body);

#endif
