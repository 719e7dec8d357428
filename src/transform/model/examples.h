/* Worked examples: for each model call, a param of messages that go before its own. */
#ifndef SN_TRANSFORM_EXAMPLES_H
#define SN_TRANSFORM_EXAMPLES_H

#include "value/value.h"

/* A tuple: the program in which each model call takes examples, has a name, and names its examples'
 * param in its "site"; and a list of those params, call by call. */
sn_value *with_sites(sn_ir *ir);

#endif
