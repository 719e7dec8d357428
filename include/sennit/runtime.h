/* Running programs on real models. Include <sennit.h>, not this file. */

typedef sn_value sn_runtime; /* connections, limits and a journal, shared by many runs */
typedef struct sn_session sn_session;

/* `settings` is a record, or NULL; docs/runtime.md lists its fields. No thread is started and no
 * socket opened before the first model request. Wherever a runtime is asked for, NULL stands for
 * the process's own, which has the default settings. */
sn_runtime *sn_runtime_new(sn_value *settings);
sn_value *sn_runtime_close(sn_runtime *runtime); /* later requests fail */
sn_value *sn_runtime_stats(sn_runtime *runtime); /* a record of counts: calls, tokens, retries */

/* Runs a program to its end on this thread, calling host functions as they come. */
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
