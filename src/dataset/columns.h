/* The names of columns: finding one as people spell it, and keeping them all different. */
#ifndef SN_DATASET_COLUMNS_H
#define SN_DATASET_COLUMNS_H

#include "value/table.h"

/* Returns the index of `name` in a list or a tuple of names. If it is not there, it returns the
 * index of the first that differs from it only in case, spaces, underscores and hyphens. If there
 * is none of those either, it returns the number of names. */
size_t column_index(const sn_value *names, const sn_value *name);

/* Whether column_index finds `name`. */
static inline bool has_column(const sn_value *names, const sn_value *name) {
    return column_index(names, name) < names->length;
}

/* Returns the item of a record whose key column_index finds for `name`, borrowed, or else NULL. */
sn_value *cell_named(const sn_value *record, const sn_value *name);

/* Finds many names among the same `names`, in linear time in all. Set only that field at the start.
 * It never fails: without memory for its tables, it searches as column_index does. */
typedef struct {
    const sn_value *names; /* A list or a tuple, borrowed. */
    size_t searches;       /* The first few need no tables. */
    bool has_tables;
    /* These lead from a name, and from its loose form, to its place in the items of `names`. */
    table exact;
    table loose;
} column_finder;

/* Does what column_index does. */
size_t finder_index(column_finder *finder, const sn_value *name);

/* Returns the index of exactly `name`, or the number of names. It looks first at `likely_index`. */
size_t finder_exact_index(column_finder *finder, const sn_value *name, size_t likely_index);

/* Frees a finder's tables. */
void finder_free(column_finder *finder);

/* The names that are in use. It starts zeroed. */
typedef struct {
    /* For each name, the last suffix that was tried for it, as 3 for "name_3". It starts at 1.
     * Going on from there keeps the time linear when very many columns have one name. */
    table last_suffixes;
} name_set;

/* Adds a name, and says in `*is_new` whether the set lacked it. Returns NULL, or the failure for
 * a lack of memory. */
sn_value *name_set_add(name_set *set, sn_value *name, bool *is_new);

/* Returns the text `name` itself if it is not in use, and else the first of "name_2", "name_3" and
 * so on that is not. The result is then in use. It fails only for memory. */
NEVER_NULL sn_value *name_set_add_unused(name_set *set, sn_value *name);

/* Frees the set and zeroes it. */
void name_set_free(name_set *set);

#endif
