/* What the primitives on text share. Where text is expected, a zero counts as empty. */
#ifndef SN_PRIM_TEXT_TEXT_H
#define SN_PRIM_TEXT_TEXT_H

#include "prim/prim.h"

/* The derivative rules of other primitives emit this one. */
extern sn_prim match_prim;

/* Does what wrong_type does for an operand that should be text. */
sn_value *wrong_text(sn_value *const *in, size_t position);

/* Returns NULL if all of an equation's operands are text, or may be, and else a failure. `eval`
 * must check too, since an operand whose type is open may turn out to be anything. */
sn_value *wrong_texts(const sn_eqn *eqn, sn_value *const *in);

/* Does the work of the `type` rule of a primitive whose operands are `count` texts. It returns
 * `result_type` if they are, and else a failure. */
sn_value *type_from_texts(const sn_eqn *eqn, sn_value *const *in, size_t count,
                          sn_type *result_type);

/* Returns an operand that has passed wrong_text as a text, borrowed. A zero gives the empty one. */
NEVER_NULL const sn_value *text_operand(const sn_value *operand);

/* Returns the address that follows a text's last byte. */
static inline const char *text_end(const sn_value *text) { return text->bytes + text->length; }

/* Returns where `part` first occurs in `text`, at or after the address `from`, or NULL. An empty
 * part occurs at once. */
const char *find_text(const sn_value *text, const char *from, const sn_value *part);

/* Returns a copy of the UTF-8 from `start` up to `end` as a text. It fails only for memory. */
NEVER_NULL sn_value *text_between(const char *start, const char *end);

#endif
