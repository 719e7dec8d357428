/* Keeping the key, and the values of a user's headers, out of all that a server sends back. */
#ifndef SN_PROVIDER_SECRETS_H
#define SN_PROVIDER_SECRETS_H

#include "provider/target.h"

/* Whether a secret of a target is masked even in an answer. One that a model could write by itself,
 * such as the key "none" or an application's name, is masked only in errors. */
bool is_masked_in_answers(const sn_value *secret);

/* Overwrites each of a target's secrets in a body with stars, also where JSON has escaped it. */
void mask_secrets(buffer *body, const model_target *target, bool is_success);

#endif
