/* Where the requests for one model go, and with which key. */
#ifndef SN_PROVIDER_TARGET_H
#define SN_PROVIDER_TARGET_H

#include "provider/protocol.h"

/* A model as one runtime reaches it. It owns its values. `key`, `headers`, `secrets` and the query
 * of `url` must never go into a message or the journal. */
typedef struct {
    const protocol *protocol;
    sn_value *name;           /* The model as the program names it: "openai/NAME". */
    const char *server_model; /* The part of that name which the server is sent. */
    sn_value *url;            /* Text: where to post. */
    sn_value *key;            /* Text, which is empty if there is no key. */
    sn_value *headers;        /* A list of texts, the key's included. */
    sn_value *secrets;        /* A list of texts: the key, and the values of the user's headers. */
    unsigned known_quirks;    /* Those that the server is known to have before it is asked. */
    const char *missing_key;  /* If a key is needed and there is none: the variable to set. */

    /* Text: where to post under QUIRK_RESPONSES. It is NULL if the provider has no such place. */
    sn_value *responses_url;
    /* Text: a digest of the provider, the server and the model, which marks the model's reasoning
     * state as its own. It holds no secret. */
    sn_value *maker;
} model_target;

/* What a runtime's settings say of a target. Each is borrowed, and is NULL if it is not set. */
typedef struct {
    const sn_value *base_url; /* These two are texts. Without one, the environment is read. */
    const sn_value *api_key;
    const sn_value *headers;       /* A record that check_custom_headers has passed. */
    const sn_value *model_headers; /* Another, which wins over that one. */
} target_settings;

/* Fills `target` for a model. Returns NULL, after which the caller frees the target, or else a
 * failure, which is an SN_FAULT_CONFIG unless memory ran out. */
sn_value *target_init(model_target *target, sn_value *name, const target_settings *settings);

/* Returns the target with the protocol and the URL that requests with these quirks use. It borrows
 * all its values from `target`. The journal goes by the URL of `target` itself, so a call keeps its
 * key when its model moves to Responses. */
model_target target_in_use(const model_target *target, unsigned quirks);

/* Releases what a target owns, and zeroes it. */
void target_free(model_target *target);

/* Returns NULL if requests can be sent, or the failure that asks for the missing key. A replay
 * needs no key, so target_init does not ask. */
sn_value *target_check_key(const model_target *target);

/* Returns how many bytes of the URL may be shown, for printf's "%.*s": all before its query. */
int target_shown_url_size(const model_target *target);

#endif
