/* What other folders need of a runtime, beyond sennit/runtime.h. NULL stands for the process's own
 * runtime. runtime_core.h describes the inside. */
#ifndef SN_RUNTIME_RUNTIME_H
#define SN_RUNTIME_RUNTIME_H

#include "base/sha256.h"
#include "value/value.h"

/* A flag for a run that only looks whether the journal has all its answers, beside SN_RUN_REPLAY. A
 * call that it lacks is not counted as withheld. The flag lies above all those of sn_run_flag. */
enum { RUN_RECALL = 1 << 29 };

/* Returns how many more calls max_calls allows, counting replayed calls as made, or INFINITY if it
 * is not set. It returns 0 once a cap has held a call back, and for what is no runtime. */
double runtime_allowance(sn_runtime *runtime);

/* Returns `wanted` calls, or as many as runtime_allowance leaves if that is fewer. */
size_t runtime_allowed_calls(sn_runtime *runtime, size_t wanted);

/* Returns the path of the runtime's journal, borrowed, or NULL if it keeps none. */
const char *runtime_journal_path(sn_runtime *runtime);

/* Whether the runtime may be served replies that were stored before it was made. */
bool runtime_has_earlier_replies(sn_runtime *runtime);

/* Changes the setting "replay_failures" of sn_runtime_afresh, and returns what it was. It is for a
 * job's own runtime, while that has no run. Without a journal it does nothing. */
bool runtime_replay_failures(sn_runtime *runtime, bool replays);

/* Keeps a result for the report, as journal/results.h describes, if there is a journal and the
 * runtime is not offline. Returns NULL or a failure. */
sn_value *runtime_keep_result(sn_runtime *runtime, const char *kind, digest key, sn_value *record);

#endif
