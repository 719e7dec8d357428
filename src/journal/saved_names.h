/* The lines of the table row_names, which roster.c explains. Each function here needs the journal's
 * lock to be held. */
#ifndef SN_JOURNAL_SAVED_NAMES_H
#define SN_JOURNAL_SAVED_NAMES_H

#include "journal/connection.h"

/* A line of the table. Its name is 0 if there is none. */
typedef struct {
    uint64_t name;
    uint64_t cells;
    uint64_t inputs;
    uint64_t place; /* From 1. */
} saved_name;

/* Returns the line that a statement such as NAME_BY_CELLS finds for a key. It sets `*failure` if
 * the file cannot be read, and finds nothing once that is set. */
saved_name saved_name_find(journal *self, statement_name by, uint64_t key, sn_value **failure);

/* Names are hashes, so many lines that are taken as they come each need a page of the file. These
 * two take them in the table's order, and so use each page only once. */

/* Replaces each line by the one that the table has for its `cells`. That is quickest for a line
 * that has the right name already. Returns NULL or a failure. */
sn_value *saved_names_find(journal *self, saved_name *lines, size_t count);

/* Sorts lines, and writes them in one transaction, which may still be open if this returns false.
 */
bool saved_names_write(journal *self, saved_name *lines, size_t count);

#endif
