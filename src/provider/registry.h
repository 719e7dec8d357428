/* The protocols and providers that the engine knows. */
#ifndef SN_PROVIDER_REGISTRY_H
#define SN_PROVIDER_REGISTRY_H

#include "provider/protocol.h"

/* Returns the provider of a model such as "openai/NAME", and sets `*spoken` to its
 * protocol. It returns NULL unless `model` is text with a known prefix, a slash and a name. */
const provider *provider_of_model(const sn_value *model, const protocol **spoken);

/* A provider's second protocol, which has no providers of its own. See QUIRK_RESPONSES. */
extern const protocol responses_protocol;

#endif
