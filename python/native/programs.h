/* How an equation goes to Python. */
#ifndef SN_PYTHON_PROGRAMS_H
#define SN_PYTHON_PROGRAMS_H

#include "python_api.h"

/* Returns the two arguments of IREqn in a tuple: a reference to the equation, and the value that
 * keeps it alive. It fails if memory runs out. */
sn_value *equation_with_owner(const sn_eqn *eqn);

#endif
