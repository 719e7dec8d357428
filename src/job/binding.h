/* Which column feeds which of a program's arguments.
 *
 * An argument takes the column of its own name, unless the user gives it another. An argument that
 * is a record may instead take each of its fields from a column. */
#ifndef SN_JOB_BINDING_H
#define SN_JOB_BINDING_H

#include "value/layout.h"

typedef struct {
    sn_value *inputs;  /* A tuple of what each argument wants, as dataset/conform.h describes. */
    sn_value *columns; /* A list with the name of each argument's column. */
} column_binding;

/* Fills a zeroed binding. `renamed` is NULL, or a record from arguments' names to columns' names.
 * Returns NULL or a failure. Either way the caller frees the binding. */
sn_value *binding_init(column_binding *binding, sn_ir *ir, sn_value *renamed);

/* Frees a binding, which may also be zeroed. */
void binding_free(column_binding *binding);

/* Returns a list of the names of all the columns that the arguments could take. It fails only for
 * memory. */
NEVER_NULL sn_value *binding_likely_names(const column_binding *binding);

/* Returns the name, borrowed, of the first column that an argument needs and the list `present`
 * lacks, or NULL if there is none. */
sn_value *binding_missing_column(const column_binding *binding, const sn_value *present);

/* Returns a tuple of the arguments for a record of cells, or a failure that names the column. */
NEVER_NULL sn_value *binding_arguments(const column_binding *binding, sn_value *cells);

/* Judges the cells of a file that is one JSON object and nothing else. That is how pandas writes a
 * whole table by default, which must not pass for one row. Returns NULL if they are a row for this
 * program, and else a failure. */
sn_value *binding_check_sole_object(const column_binding *binding, const sn_value *cells,
                                    const char *file_name);

/* Returns the first few of a list of names as text for a message. It fails only for memory. */
NEVER_NULL sn_value *names_for_message(const sn_value *names);

#endif
