/* Running pure code for a block of rows, one equation at a time. See ir/column.h. */
#ifndef SN_EXEC_COLUMNS_H
#define SN_EXEC_COLUMNS_H

#include "ir/column.h"
#include "ir/program.h"

/* What column_cost gives for code that cannot run by columns. */
#define NOT_BY_COLUMNS SIZE_MAX

/* Returns how many columns the code makes, with its sub-programs. It returns NOT_BY_COLUMNS if they
 * are more than `most`, or if an equation has no way to compute one. */
size_t column_cost(const code *program, size_t most);

/* Runs such code on a column for each input, which it may change. Returns a column for each output,
 * or NULL when memory runs out. The outputs that are in scratch room lie in `output_room`, which
 * may be the block's own, unless they are inputs. */
column *compute_columns(const code *program, const column *inputs, row_block block,
                        scratch_room *output_room);

#endif
