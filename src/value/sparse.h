/* Sparse feedback: feedback on a long list or array that is zero in all but a few places.
 *
 * The pullback of indexing gives it, so that a loop over n items does not make n lists of n zeros.
 * It lives only inside a run, and always stands for its dense form: the executor gives that form to
 * each primitive but those with `takes_sparse`, and to whoever is outside. */
#ifndef SN_VALUE_SPARSE_H
#define SN_VALUE_SPARSE_H

#include "value/type.h"

typedef struct {
    size_t place; /* The number of an item or of a cell. */
    union {
        sn_value *item; /* In a list, where no place has two entries. */
        double term;    /* In an array, where a cell is the sum of its entries. */
    };
} sparse_entry;

/* It owns the items of its entries, which are in no order. */
typedef struct {
    sn_type *array_type; /* That of the dense form, or NULL if that is a list. */
    size_t length;       /* The number of items or cells of the dense form. */
    size_t count;
    sparse_entry entries[];
} sparse_feedback;

/* Whether `count` entries among `length` places are quicker to keep than their dense form. */
bool is_worth_keeping_sparse(size_t count, size_t length);

/* Returns feedback with no entries and room for `capacity`, or NULL when memory runs out. */
sparse_feedback *sparse_new(sn_type *array_type, size_t length, size_t capacity);

/* Adds an entry, for which there must be room. */
static inline void sparse_add(sparse_feedback *sparse, sparse_entry entry) {
    sparse->entries[sparse->count] = entry;
    sparse->count++;
}

/* Takes filled feedback, and returns it as a value. It fails for memory, or if it is too deep. */
NEVER_NULL sn_value *sparse_seal(sparse_feedback *sparse);

/* Returns the entries of a value, borrowed, or NULL if it is no sparse feedback. */
const sparse_feedback *as_sparse(const sn_value *value);

/* Whether a value is sparse feedback, or may have some inside it. */
static inline bool holds_sparse(const sn_value *value) {
    return (value->holds & HOLDS_SPARSE) != 0;
}

/* Adds the entries of feedback on an array to the cells of an array of its type. */
void sparse_add_to_cells(sn_cell *cells, const sparse_feedback *sparse);

/* Takes a value, and returns it with the dense form of all the sparse feedback in it. It fails only
 * for memory. */
NEVER_NULL sn_value *made_dense(sn_value *value);

#endif
