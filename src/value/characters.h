/* Text by characters, and not by bytes.
 *
 * A long text gets an index of its characters when that is first needed, so that a loop which asks
 * for its length or for a part of it does not go through all of it each time. */
#ifndef SN_VALUE_CHARACTERS_H
#define SN_VALUE_CHARACTERS_H

#include "value/layout.h"

/* Returns the number of characters of a text. */
size_t text_character_count(sn_value *text);

/* Takes a text, and returns `count` of its characters, from number `start` on. The text must have
 * them. It fails only for memory. */
NEVER_NULL sn_value *text_slice(sn_value *text, size_t start, size_t count);

/* Returns a text's `support`, borrowed, if that is of this kind, and else NULL. */
sn_value *text_support(const sn_value *text, sn_kind kind);

/* Takes a value, and makes it the `support` of a text that has none. Any thread may call it. */
void text_offer_support(sn_value *text, sn_value *support);

/* Whether the caller, who owns a share of the text, may change its bytes. */
bool text_is_private(const sn_value *text);

/* Updates the index that a private text has, after the text has grown from `old_size` bytes. */
void text_index_growth(sn_value *text, size_t old_size);

#endif
