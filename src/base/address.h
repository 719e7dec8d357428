/* The address of a call, which the executor writes and the journal reads.
 *
 * A numbered address says only where the call stands: "7/2/@3.1" is equation 1 in the body of the
 * map at equation 3, for row 2 of that map and row 7 of the data set. A named address also says
 * whose the call is, in hexadecimal, and starts with that so that an index can find it:
 *
 *     #ROW.INNER.PROGRAM@3.1;7/2/;TURN        and perhaps ;FORMER_ROW;SENIORITY
 *
 * Journals hold both kinds, so neither may change. docs/journal-format.md describes them. */
#ifndef SN_BASE_ADDRESS_H
#define SN_BASE_ADDRESS_H

#include "base/buffer.h"
#include <stdint.h>

/* ---- The names of rows ----
 *
 * A name's high bits are from a hash of the row's inputs, and its low bits count the rows with
 * those inputs from 1. So the next equal row has the next name, and no name is 0. */

enum { ROW_COUNT_BITS = 24 };

/* Returns the part that a name shares with those of equal rows. It makes that from a hash too. It
 * is 0 for calls that are made for no row. */
static inline uint64_t row_family(uint64_t name) {
    return (name >> ROW_COUNT_BITS) << ROW_COUNT_BITS;
}

/* Whose a call is. */
typedef struct {
    uint64_t row;     /* The name of its outermost row, or 0 if it has not been named. */
    uint64_t inner;   /* The name of its row in the maps inside that row, or 0 outside them. */
    uint64_t program; /* A hash of the program, to which alone its path means something. */
    uint64_t turn;    /* Which of a runtime's batches has the row, from 1, or 0 for none. */
} call_owner;

/* ---- Addresses ---- */

/* Numbers with a character between them, such as "3.1" or "7/2/". The text is borrowed. */
typedef struct {
    const char *text;
    size_t size;
} number_list;

typedef struct {
    call_owner owner; /* It is all zero in a numbered address. */
    number_list path; /* Through equations, steps, branches and nested runs. */
    number_list rows; /* The place of the call's row in the data set and in each map. */

    /* These are 0 but for a reply that was paid for by another call than the one that has it. */
    uint64_t former_row; /* The name of the row that had it before, if it had one. */
    uint64_t seniority;  /* It orders a row's replies from different programs, lowest first. */
} call_address;

/* How much of a named address to write. Each part includes those before it. */
typedef enum { UP_TO_ROW, UP_TO_INNER, UP_TO_PATH, WHOLE_ADDRESS } address_extent;

/* What each named address starts with. */
#define NAMED_ADDRESSES "#"

/* A text that sorts after all the named addresses, and before all the numbered ones. */
#define AFTER_NAMED_ADDRESSES "$"

/* What the addresses start with whose rows are of family 0. */
#define ADDRESSES_OF_NO_ROW "#0000000000"

/* Append an address, or the start of one. */
void buffer_named_address(buffer *out, const call_address *address, address_extent extent);
void buffer_numbered_address(buffer *out, const call_address *address);

/* Returns the parts of an address, which borrow from `text`. Any C string gives some result. */
call_address address_read(const char *text);

/* Returns the place of an address's outermost row, from 1, or 0 if it has none. */
int64_t address_row_number(const char *text);

/* The same for an address that has been read, but for a row of a chunk it is that row's own place,
 * and not that of the chunk. */
uint64_t address_place(const call_address *address);

/* Orders two lists as strcmp orders strings, but number by number, so that 10 comes after 9. */
int number_list_compare(number_list first, number_list second);

#endif
