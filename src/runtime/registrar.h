/* Having a request's rows named, on the roster of a runtime's view. */
#ifndef SN_RUNTIME_REGISTRAR_H
#define SN_RUNTIME_REGISTRAR_H

#include "runtime/view.h"

/* Names the rows of a request that has an equation, unless the runtime has no journal. Returns NULL
 * or a failure. */
sn_value *register_rows(runtime_parts runtime, const sn_request *request);

#endif
