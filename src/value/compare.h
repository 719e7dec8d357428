/* Hashing and ordering values. sn_equal is in the public header. */
#ifndef SN_VALUE_COMPARE_H
#define SN_VALUE_COMPARE_H

#include "value/layout.h"

/* Returns a hash that is the same for values that sn_equal finds equal. It may depend on addresses,
 * so it must never be stored. */
uint64_t value_hash(const sn_value *value);

/* Orders two keys of a record, as strcmp orders strings. A record's leaves are listed in this
 * order. Numbers compare by value, and other keys of different kinds by their kind. */
int key_compare(const sn_value *a, const sn_value *b);

#endif
