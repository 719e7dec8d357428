/* Which part of a text that is still coming may be shown.
 *
 * Once a reply is whole, its reader drops reasoning from its start, masks secrets in it, and may
 * cut it at a stop sequence. So whatever could still turn out to be one of those is held back, and
 * what has been shown is the start of the final text. */
#ifndef SN_PROVIDER_SHOWN_TEXT_H
#define SN_PROVIDER_SHOWN_TEXT_H

#include "value/value.h"

/* Set the first three, and leave the others zero. It borrows its values. */
typedef struct {
    bool may_think_aloud;
    const sn_value *secrets; /* Those of the target. */
    const sn_value *stops;   /* A list of texts, or NULL. */

    bool has_found_answer; /* Any reasoning is over. */
    size_t position;       /* The bytes before this are dealt with. */
} shown_text;

/* Appends to `out` what may newly be shown of `text`, which is UTF-8 and only ever grows. */
void show_more_text(shown_text *self, const buffer *text, buffer *out);

#endif
