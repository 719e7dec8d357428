/* Reading values and types, as value/repr.c writes them. Each function that returns a value returns
 * the scanner's first mistake instead if there has been one, and the caller owns either. */
#ifndef SN_IR_TEXT_LITERAL_H
#define SN_IR_TEXT_LITERAL_H

#include "ir/text/scan.h"

/* Reads what only some trees may hold, such as variables. It is asked first wherever a value may
 * stand, and returns NULL, without moving the scanner, if the next token is not its own. */
typedef sn_value *(*leaf_reader)(text_scanner *scanner);

/* Reads a value. `read_leaf` is NULL where only a constant may stand. */
NEVER_NULL sn_value *scan_value(text_scanner *scanner, leaf_reader read_leaf);

/* Reads a type. */
NEVER_NULL sn_type *scan_type(text_scanner *scanner);

/* The keys of a record that is being read. */
typedef struct {
    sn_value *list; /* The keys so far, or a failure. It starts as empty_list(). */
    table seen;     /* The same keys, so that a long record is checked in linear time. */
} key_list;

/* Takes a key that was read at `place`, and appends it. It is a mistake if it is there already. */
void key_list_add(text_scanner *scanner, key_list *keys, const char *place, sn_value *key);

/* Frees `keys`, takes a list with an item for each key, and returns the record of the two. A
 * failure comes back without being noted as a mistake. */
NEVER_NULL sn_value *key_list_to_record(key_list *keys, sn_value *items);

#endif
