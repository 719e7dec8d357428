/* Which change to a request a server's error asks for, such as leaving out a field.
 *
 * That is read from the server's words, so it is a guess. The runtime tries the change on the one
 * request, and makes it for others only if the server then replies. */
#ifndef SN_PROVIDER_ADAPTATION_H
#define SN_PROVIDER_ADAPTATION_H

#include "provider/complaint.h"
#include "provider/target.h"

/* One such change. They are all constants. */
typedef struct {
    quirk quirk_to_flip;
    const char *refused; /* These two complete "MODEL does not take ..., so ...". */
    const char *remedy;
    bool is_for_one_schema; /* The model takes schemas, but not the one in this request. */
} adaptation;

/* Returns the change that a complaint asks for, to a request that was sent with these quirks, or
 * NULL if it asks for none. */
const adaptation *find_adaptation(const complaint *said, const model_target *target,
                                  const model_request *request, unsigned quirks);

/* Whether a complaint sends a request on to OpenAI's Responses, and the target can go there. */
bool asks_for_responses(const complaint *said, const model_target *target, unsigned quirks);

/* The change to make then. */
extern const adaptation move_to_responses;

#endif
