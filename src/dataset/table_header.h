/* Finding a table's header, and with it the separator. */
#ifndef SN_DATASET_TABLE_HEADER_H
#define SN_DATASET_TABLE_HEADER_H

#include "dataset/table_cells.h"

/* Searches the first rows from where the splitter's input is. `likely_names` is a list of the names
 * that the caller hopes to find.
 *
 * Returns a record whose keys are the columns' names, all different, and leaves the splitter with
 * the table's dialect at the row after the header. It fails if no row can be a header. */
NEVER_NULL sn_value *read_table_header(cell_splitter *splitter, const sn_value *likely_names);

#endif
