/* Running programs on real models. Include <sennit.h>, not this file. */

/* The connections, limits and journal that many runs share. It is a value, so sn_release frees it.
 * Wherever a function asks for a runtime, NULL stands for the process's own, which has the default
 * settings. */
typedef sn_value sn_runtime;

/* An executor whose model requests go to a runtime. See sn_session_new. */
typedef struct sn_session sn_session;

/* Makes a runtime. `settings` is NULL, or a record whose fields docs/runtime.md lists. It starts no
 * thread and opens no socket before the first model request. Fails for a bad setting, or for a
 * journal that cannot be opened. */
sn_runtime *sn_runtime_new(sn_value *settings);

/* Makes a runtime that shares the connections, limits, budget, counts and journal of `runtime`, but
 * in which each stored reply may serve a call once more. Make one for each evaluation. `settings`
 * is NULL, or a record of "offline" and "replay_failures". The latter says that the caller carries
 * on after failed calls, so that those are replayed and not asked again. */
sn_runtime *sn_runtime_afresh(sn_runtime *runtime, sn_value *settings);

/* Checks, without sending anything, that the runtime can serve each of a list of model names.
 * Returns none, or a failure with SN_FAULT_CONFIG. */
sn_value *sn_runtime_check(sn_runtime *runtime, sn_value *models);

/* Returns how many rows are worth keeping in flight on this runtime. */
size_t sn_runtime_window(sn_runtime *runtime);

/* Returns whether the runtime has a journal. */
bool sn_runtime_has_journal(sn_runtime *runtime);

/* Returns whether the runtime only replays its journal, as with `offline` or `dry_run`. */
bool sn_runtime_is_offline(sn_runtime *runtime);

/* Returns a record of what the runtime has done. docs/runtime.md lists its fields. */
sn_value *sn_runtime_stats(sn_runtime *runtime);

/* Waits until every reply that is on its way is in the journal, and returns true. Returns false if
 * the time is up first. After a fault of the whole run, cancel the runs, then drain, and only then
 * close, so that no paid answer is lost. */
bool sn_runtime_drain(sn_runtime *runtime, int milliseconds);

/* Stores the replies that have arrived, and waits for no others. Later requests fail. Returns none,
 * or the failure of a write to the journal. The process's own runtime cannot be closed. */
sn_value *sn_runtime_close(sn_runtime *runtime);

/* ---- Tools in the journal ----
 *
 * A tool's result is stored under its name, a digest of its source, and its arguments. As with
 * replies, each stored result serves one call. `address` comes from sn_request_address, or is NULL,
 * and decides among results that are stored under the same key. Arguments and results are kept as
 * JSON. */

/* Returns the stored result of a call, or NULL if the tool has to be called. `flags` are those of
 * the request. In a replay, a missing result is a failure with SN_FAULT_WITHHELD. */
sn_value *sn_tool_recall(sn_runtime *runtime, sn_value *address, const char *name,
                         const char *source, sn_value *args, unsigned flags);

/* Stores the result of a call. Pass a failure as `result` only if SN_RUN_ATTEMPTED is among the
 * request's flags. Fails if the result does not fit JSON, or the journal cannot be written. */
sn_value *sn_tool_store(sn_runtime *runtime, sn_value *address, const char *name,
                        const char *source, sn_value *args, sn_value *result);

/* Does what sn_tool_store does, for a tool that was called although the journal may have a result.
 * The new result, even a failure, replaces those that earlier runs stored for the call. */
sn_value *sn_tool_replace(sn_runtime *runtime, sn_value *address, const char *name,
                          const char *source, sn_value *args, sn_value *result);

/* ---- Calls and sessions ---- */

/* Runs a program to its end on this thread, and returns its result or its failure. It calls host
 * functions as they come. A call from inside such a function inherits the runtime, the memo and the
 * parent, unless it is given its own. `options` may be NULL. */
sn_value *sn_call(sn_runtime *runtime, sn_ir *ir, sn_value *args, const sn_run_options *options);

/* Is given an event, which is a borrowed record that SN_REQUEST_EVENT describes, and the caller's
 * own `data`. It returns false to cancel the run. */
typedef bool sn_event_handler(sn_value *event, void *data);

/* Does what sn_call does, but streams the replies of models, and calls `handler` on this thread
 * with each event. The run makes no new calls meanwhile. If the handler cancels it, it fails with
 * SN_FAULT_CANCELLED. A caller with a session of its own sets SN_RUN_EVENTS instead. */
sn_value *sn_stream(sn_runtime *runtime, sn_ir *ir, sn_value *args, const sn_run_options *options,
                    sn_event_handler *handler, void *data);

/* Makes a session, for a caller that has an event loop of its own. Start, reply and cancel through
 * the session's executor, but take requests from sn_session_next. */
sn_session *sn_session_new(sn_runtime *runtime);

/* Frees a session and its executor. It never waits for a reply. */
void sn_session_free(sn_session *session);

/* Returns the session's executor, borrowed. */
sn_exec *sn_session_exec(sn_session *session);

/* Returns the next request that the caller must answer, or NULL if there is none yet. It never
 * blocks. */
sn_request *sn_session_next(sn_session *session);

/* Waits until sn_session_next may have more, a signal arrives, or the time is up. Call it after
 * sn_session_next has returned NULL. */
void sn_session_wait(sn_session *session, int milliseconds);

/* Returns a descriptor that is readable whenever sn_session_wait would return at once, or -1 if
 * none can be opened. The session owns it. */
int sn_session_fd(sn_session *session);

/* Ends a wait. Once sn_session_fd has succeeded, any thread or signal handler may call it. */
void sn_session_wake(sn_session *session);
