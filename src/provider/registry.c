/* The table of protocols. protocol.h says how to add one. */
#include "provider/registry.h"
#include <string.h>

/* One line for each protocol. The list is expanded twice: to declare them, and to fill the array.
 */
#define EACH_PROTOCOL(X)                                                                           \
    X(anthropic_protocol)                                                                          \
    X(openai_protocol)

#define DECLARATION(name) extern const protocol name;
EACH_PROTOCOL(DECLARATION)

#define ADDRESS(name) &(name),
static const protocol *const protocols[] = {EACH_PROTOCOL(ADDRESS)};

static bool serves(const provider *service, const sn_value *model) {
    size_t prefix_size = strlen(service->prefix);
    if (model->length <= prefix_size + 1)
        return false;
    return strcspn(model->bytes, "/") == prefix_size &&
           memcmp(model->bytes, service->prefix, prefix_size) == 0;
}

const provider *provider_of_model(const sn_value *model, const protocol **spoken) {
    if (model->kind != SN_TEXT)
        return NULL;
    for (size_t i = 0; i < COUNT_OF(protocols); i++) {
        const protocol *candidate = protocols[i];
        for (size_t j = 0; j < candidate->provider_count; j++) {
            if (serves(&candidate->providers[j], model)) {
                *spoken = candidate;
                return &candidate->providers[j];
            }
        }
    }
    return NULL;
}
