/* Observing a runtime's calls. Include <sennit.h>, not this file. */

/* Is told of a call of a model or a tool that has ended. `call` is a record whose fields
 * docs/observing.md lists, and `failure` is NULL unless the call has failed. Both are borrowed.
 * `run` is the run that made the call, and `data` is the caller's own. */
typedef void sn_call_handler(sn_value *call, sn_value *failure, const sn_run *run, void *data);

/* Gives a runtime its hook, or takes that away if `handler` is NULL. Do so while no other thread
 * uses the runtime. It holds for the calls, sessions and jobs that are started afterwards, also on
 * runtimes from sn_runtime_afresh. The handler runs on the thread that drives the call's session,
 * inside sn_session_next or sn_session_free, and must not use that session. Returns none, or a
 * failure if `runtime` is the process's own or is no runtime. */
sn_value *sn_runtime_on_call(sn_runtime *runtime, sn_call_handler *handler, void *data);
