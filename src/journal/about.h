/* The start of a row's input, which the journal keeps in the column `about`. */
#ifndef SN_JOURNAL_ABOUT_H
#define SN_JOURNAL_ABOUT_H

#include "value/value.h"

/* Returns the start of a row's input as text, or NULL if there is no input or no memory. Older
 * journals know their rows only by this text, so it must never change. */
sn_value *describe_input(const sn_value *row);

/* Returns a hash of the start of a row's input, or 0 if that is NULL or empty. */
uint64_t hash_about(const char *about);

#endif
