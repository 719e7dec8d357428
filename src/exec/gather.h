/* Handing a map's rows to the run's `gather` function, a piece at a time.
 *
 * The map's results then hold only the rows of one piece, from `first_row` on. So the caller reads
 * each row while it is in the processor's cache, and each piece reuses the memory of the last. */
#ifndef SN_EXEC_GATHER_H
#define SN_EXEC_GATHER_H

#include "exec/machine.h"
#include "value/scratch.h"

struct gathering {
    size_t piece_rows;  /* The number of rows in each piece but the last. */
    sn_value *gathered; /* What the function last returned, or NULL. */
    scratch_room room;  /* The values of this piece may lie here. */
    size_t in_room[];   /* By result: how many rows of this piece are known to lie there. */
};

/* Sets `map->gathering` if the map's rows, which are planned, are to be gathered. `like` is the
 * kind of container that it would give them in, or NULL for lists. Returns NULL, or a failure. */
sn_value *gather_begin(task *map, const sn_value *like);

/* Hands over a piece whose rows have all finished, and makes room for the next. The map may fail.
 */
void gather_piece(task *map);

/* Hands over the last piece of a map that has not failed, and puts what was gathered in its
 * results. The map may fail. It frees `map->gathering` in any case. */
void gather_end(task *map);

#endif
