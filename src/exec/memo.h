/* The memo by its keys. The public header has sn_memo_new, and functions that make the key too. */
#ifndef SN_EXEC_MEMO_H
#define SN_EXEC_MEMO_H

#include "value/value.h"

/* Returns the key for a call of `prim` on the operands `tree`. `params` may be NULL for none. The
 * key holds the primitive's address, so it must never be stored. It fails for memory, or with an
 * argument that is a failure. */
sn_value *memo_key(sn_prim *prim, sn_value *tree, sn_value *params);

/* Returns the result for `key`. It returns NULL if there is none, if `key` is a failure, or if
 * `memo` is no memo. */
sn_value *memo_find(sn_value *memo, sn_value *key);

/* Keeps `result` for `key`, unless that has one already. Returns NULL, or a failure: `key` or
 * `result` if it is one, or else because `memo` is no memo or memory has run out. */
sn_value *memo_store(sn_value *memo, sn_value *key, sn_value *result);

#endif
