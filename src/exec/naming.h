/* Knowing the rows of a run by their content, so that a journal can tell whose each call is.
 *
 * The executor hashes the inputs of rows, and a registrar, which sees all the runs of a runtime,
 * gives them names. Nothing is hashed for a request that its driver does not have named.
 *
 * A call's outermost row is the first of these that there is: that of the request on whose behalf
 * its run runs, the row of a data set that the run was given, the row of the outermost map around
 * the call, or the run itself with its arguments. */
#ifndef SN_EXEC_NAMING_H
#define SN_EXEC_NAMING_H

#include "base/address.h"
#include "value/value.h"

/* Both functions change `count` numbers into names in place, and return NULL or a failure. */
typedef struct {
    /* Names rows from the hashes of their inputs. `around` has the program that they run in, and
     * the row that they are in, if any. For the outermost rows of a map, it gets their turn. */
    sn_value *(*name_inputs)(void *data, call_owner *around, bool is_map, uint64_t *rows,
                             size_t count);
    /* Names rows of a data set from the numbers that run_set_listed_rows was given. */
    sn_value *(*name_listed)(void *data, uint64_t *rows, size_t count);
    void *data;
} row_registrar;

/* Tells a run that has just been started which rows of a data set it is for. In a chunk they are
 * those of the run's only map. It takes `numbers`, which is from mem_alloc. */
void run_set_listed_rows(sn_run *run, uint64_t *numbers, size_t count, bool is_chunk);

/* Names all the rows that a request is in, unless they have names. From then on its address is a
 * named one. Returns NULL or a failure. */
sn_value *request_name_rows(const sn_request *request, const row_registrar *registrar);

/* Returns whose a request is. All is zero if its rows have not been named. */
call_owner request_owner(const sn_request *request);

#endif
