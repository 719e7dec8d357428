/* What model_reply_failure says of a reply that is still a record. */
#include "model/reply.h"
#include "model/schema.h"

sn_value *unusable_reply(const sn_value *reply) {
    model_reply view = model_reply_of((sn_value *)reply);
    return model_reply_failure(&view);
}
