/* All that other folders use of runtimes and sessions. */
#ifndef SN_RUNTIME_CORE_H
#define SN_RUNTIME_CORE_H

#include "runtime/runtime.h"
#include "runtime/session.h"

#endif
