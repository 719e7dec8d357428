/* sennit: trace a program of language-model calls, transform it, run it.
 *
 * One convention for ownership. Arguments are borrowed. A returned value is the caller's to
 * sn_release(), unless its function says "borrowed".
 *
 * One convention for errors. A function that can fail returns a value, and that value is then a
 * failure (see sn_failed). One with nothing to give returns sn_none(). A failure passed as an
 * argument comes back as the result, so a chain of calls needs one check, at its end. Only the
 * constructors of builders, executors, runs, sessions and jobs return NULL, when memory runs out.
 *
 * Values, which include types, programs and runtimes, may be shared between threads. A builder,
 * an executor or a session belongs to one thread at a time.
 *
 * The library never aborts, exits or prints.
 */
#ifndef SENNIT_H
#define SENNIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SN_VERSION "0.1.0"

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// clang-format off
#include "sennit/value.h"
#include "sennit/program.h"
#include "sennit/transform.h"
#include "sennit/exec.h"
#include "sennit/runtime.h"
#include "sennit/job.h"
#include "sennit/study.h"
// clang-format on

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
