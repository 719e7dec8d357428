/* sennit traces a program of language-model calls, transforms it and runs it.
 *
 * Ownership. A function borrows its arguments. The caller owns the value that it returns, and must
 * pass it to sn_release, unless the function's comment says that the result is borrowed.
 *
 * Errors. A function that can fail returns a value, and when it fails that value is a failure (see
 * sn_failed). If it has nothing else to return, it returns none. A failure that is passed as an
 * argument comes back as the result, so a chain of calls needs only one check, at its end. Any
 * function that makes a value may fail for lack of memory, and its comment names only the other
 * causes. The constructors of primitives, builders, executors, runs, sessions and jobs return NULL
 * when memory runs out.
 *
 * Threads. Values may be shared between threads, and types, programs and runtimes are values. A
 * builder, an executor or a session belongs to one thread at a time.
 *
 * The library never aborts, exits or prints.
 */
#ifndef SENNIT_H
#define SENNIT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define SN_VERSION "0.2.0"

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
#include "sennit/hook.h"
#include "sennit/job.h"
#include "sennit/study.h"
#include "sennit/cheapen.h"
// clang-format on

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
