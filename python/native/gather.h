/* Converts the rows of a batch to Python's objects while it runs. */
#ifndef SN_PYTHON_GATHER_H
#define SN_PYTHON_GATHER_H

#include "python_api.h"

/* The `gather` of a run's options. It gives a host value with a Python list for each of the lists,
 * so the run's result converts as it would have without. It takes the GIL for itself. */
sn_value *gather_python_lists(sn_value *gathered, sn_value *lists);

#endif
