/* Computing the rows of a pure map a block at a time, by columns.
 *
 * That needs no frame for a row, and no allocation for a value on the way. A row that the columns
 * drop gets a frame as usual, in its turn, so failures are those that they would be anyway. */
#ifndef SN_EXEC_BLOCKS_H
#define SN_EXEC_BLOCKS_H

#include "exec/machine.h"

/* Sets `map->blocks` if the map's rows, which are planned, can be computed so and are enough. */
void blocks_begin(task *map);

/* Whether the results have the next row to start, after computing its block if that is due. */
bool blocks_have_row(task *map, size_t row);

/* Frees `map->blocks`, if there are any. The remaining rows then get frames. */
void blocks_end(task *map);

#endif
