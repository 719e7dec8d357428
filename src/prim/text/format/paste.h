/* The fast path of `format`. Most templates only paste texts together: no field has a path, a
 * conversion or a spec. Such a template is prepared as a paste block, which is one block of bytes
 * that is quick to go through. Filling it in takes one allocation of the exact size. */
#ifndef SN_PRIM_TEXT_FORMAT_PASTE_H
#define SN_PRIM_TEXT_FORMAT_PASTE_H

#include "ir/column.h"

/* Takes the pieces of a template, and returns a paste block that keeps them as its kept_parts. It
 * returns the pieces themselves if they do more than paste, or if memory runs out. */
NEVER_NULL sn_value *paste_block_of(sn_value *pieces);

/* Whether what paste_block_of returned is a paste block. */
static inline bool is_paste_block(const sn_value *prepared) { return prepared->kind == SN_BYTES; }

/* Whether the first of a template's pieces only pastes operand 0. */
bool starts_with_first_operand(const sn_value *pieces);

/* Returns the template filled in with an equation's operands, or NULL if one that it pastes is not
 * text. It fails only for memory. */
sn_value *paste_operands(const sn_value *block, sn_value *const *in);

/* Does the same for each row of a step. */
void paste_operand_columns(const sn_value *block, const column_step *step);

#endif
