/* Running programs on real models. Include <sennit.h>, not this file. */

typedef sn_value sn_runtime; /* connections, limits and a journal, shared by many runs */
typedef struct sn_session sn_session;

/* `settings` is a record, or NULL; docs/runtime.md lists its fields. No thread is started and no
 * socket opened before the first model request. Wherever a runtime is asked for, NULL stands for
 * the process's own, which has the default settings. */
sn_runtime *sn_runtime_new(sn_value *settings);
/* Shares the connections, limits, budget, counts and journal of `runtime`, but counts afresh which
 * stored replies have served a call: make one for each evaluation. `settings` is NULL, or a record
 * of "offline" and "replay_failures" (the caller deals with failed calls: do not ask them again).
 */
sn_runtime *sn_runtime_afresh(sn_runtime *runtime, sn_value *settings);
/* Fails with SN_FAULT_CONFIG unless it can serve each of a list of model names. Sends nothing. */
sn_value *sn_runtime_check(sn_runtime *runtime, sn_value *models);
size_t sn_runtime_window(sn_runtime *runtime); /* how many rows are worth keeping in flight */
/* A record of counts, and of what a dry run held back; docs/runtime.md lists its fields. */
sn_value *sn_runtime_stats(sn_runtime *runtime);
/* Waits until every reply on its way is in the journal, or the time is up; true if the former.
 * After a fault of the whole run: cancel the runs, drain, and only then close. */
bool sn_runtime_drain(sn_runtime *runtime, int milliseconds);
/* Stores the replies received and waits for no other. Later requests fail. */
sn_value *sn_runtime_close(sn_runtime *runtime);

/* A tool's results in the journal, by its name, a digest of its source and its arguments. As with
 * replies, each serves one call, and `address` (from sn_request_address, or NULL) decides among
 * equals. Arguments and results are kept as JSON. Store a failure only if SN_RUN_ATTEMPTED is among
 * the request's `flags`. Recall gives NULL if the tool is to be called. */
sn_value *sn_tool_recall(sn_runtime *runtime, sn_value *address, const char *name,
                         const char *source, sn_value *args, unsigned flags);
sn_value *sn_tool_store(sn_runtime *runtime, sn_value *address, const char *name,
                        const char *source, sn_value *args, sn_value *result);

/* Runs a program to its end on this thread, calling host functions as they come. A call from inside
 * such a function inherits the runtime, memo and parent that it is not given. */
sn_value *sn_call(sn_runtime *runtime, sn_ir *ir, sn_value *args, const sn_run_options *options);

/* A session is an executor whose model requests go to a runtime, for a caller with a loop of its
 * own. Start, reply and cancel through its executor, but take requests from sn_session_next. */
sn_session *sn_session_new(sn_runtime *runtime);
void sn_session_free(sn_session *session); /* never waits for a reply */
sn_exec *sn_session_exec(sn_session *session);
/* Never blocks. Gives the next request that is the caller's to answer, or NULL. */
sn_request *sn_session_next(sn_session *session);
/* After a NULL: waits until sn_session_next may have more, a signal comes or the time is up. */
void sn_session_wait(sn_session *session, int milliseconds);
/* A descriptor that is readable whenever sn_session_wait would return at once; -1 on failure. */
int sn_session_fd(sn_session *session);
/* Ends a wait. Safe from any thread or a signal handler, once sn_session_fd has succeeded. */
void sn_session_wake(sn_session *session);
