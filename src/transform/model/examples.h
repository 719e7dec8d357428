/* Worked examples: for each model call, a param of messages that go before the call's own.
 *
 * The name of that param is the call's site. Calls of one name share a site. */
#ifndef SN_TRANSFORM_MODEL_EXAMPLES_H
#define SN_TRANSFORM_MODEL_EXAMPLES_H

#include "value/value.h"

typedef struct {
    /* Each of its model calls takes examples, has a "name", and has its site in "site". */
    sn_ir *ir;
    /* A tuple of texts: the site of each model call, in the program's order. */
    sn_value *sites;
    /* A tuple of the sites that have a pool to retrieve from. See retrieval.h. */
    sn_value *pooled_sites;
} sited_program;

/* Gives each model call in `ir` a param for its examples, which starts as an empty list, unless the
 * call has such a param already. Returns NULL after filling `sited`, whose values the caller
 * then owns, or else a failure, and then `sited` is untouched. */
sn_value *add_example_sites(sn_ir *ir, sited_program *sited);

/* Releases the values, and zeroes the struct. It accepts a zeroed one. */
void sited_program_free(sited_program *sited);

#endif
