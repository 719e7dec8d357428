/* What the primitives on lists share. Any container will do as a list. In a derivative, a zero or a
 * note in a list's place stands for each of its items. */
#ifndef SN_PRIM_LIST_LIST_H
#define SN_PRIM_LIST_LIST_H

#include "prim/prim.h"

/* The primitives that the derivative rules of others emit. */
extern sn_prim length_prim;
extern sn_prim sublist_prim;

/* Returns the failure to give for an operand that should be a list. */
NEVER_NULL sn_value *not_a_list(const sn_value *operand);

/* Returns the type of the items of an operand, or a failure if it is no list of like items. An
 * array is no list. */
NEVER_NULL sn_type *list_item_type(sn_value *list);

/* Returns the type of a list of any number of an operand's items. It fails if the operand is no
 * list of like items. */
NEVER_NULL sn_type *list_like_type(sn_value *list);

/* Whether an operand is text, or feedback on text. Some primitives on lists take text too. */
bool is_text_like(sn_value *operand);

/* Whether an operand in a list's place is a zero or a note, and so stands for each item. */
bool stands_for_each_item(const sn_eqn *eqn, const sn_value *list);

/* Returns the int or bool that an operand holds, alone or as an array's first cell. A zero, like
 * any other value, gives 0. */
int64_t int_operand(const sn_value *operand);

typedef struct {
    size_t start;
    size_t count;
} item_span;

/* Returns the part of a sequence of `length` items that Python's [start:stop] takes. */
item_span span_between(const sn_value *start, const sn_value *stop, size_t length);

/* Returns the place that an index chooses among `length` items. A negative one counts from the end.
 * If there is no such item, the place is at least `length`. */
size_t place_of_index(const sn_value *index, size_t length);

/* Returns the list 0, 1, ... of `count` ints. It fails if that would be unreasonably long. */
NEVER_NULL sn_value *range_list(int64_t count);

#endif
