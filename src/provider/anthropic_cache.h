/* Marks, in a request to Anthropic, the starts that later requests are likely to share.
 *
 * The server caches a prompt only up to a mark. Writing costs a quarter more than plain input and
 * reading a tenth, so a row's own last turn, which nothing will share, has no mark. The journal's
 * key comes from the request and not from its body, so marks do not change it. */
#ifndef SN_PROVIDER_ANTHROPIC_CACHE_H
#define SN_PROVIDER_ANTHROPIC_CACHE_H

#include "value/layout.h"

/* Takes a body, which may be a failure, and returns it with at most three marks: after the tools
 * and the system prompt, after the turns that lead up to the user's last, such as examples, and
 * after an agent's latest tool results. A body with marks of the user's own gets only the first. */
NEVER_NULL sn_value *with_cache_marks(sn_value *body);

#endif
