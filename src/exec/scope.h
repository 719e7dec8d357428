/* What a run inherits from its parent.
 *
 * Host code that answers a request may start runs of its own. It gives them the request's scope as
 * their parent, so that their addresses continue the request's and its hook sees them too. */
#ifndef SN_EXEC_SCOPE_H
#define SN_EXEC_SCOPE_H

#include "exec/machine.h"
#include "exec/request_hook.h"

/* Counts a new run under `parent`, and returns its place among them, from 0. It returns 0 if
 * `parent` is NULL or no scope. */
uint32_t scope_next_ordinal(sn_value *parent);

/* Returns the order, borrowed, of the request on whose behalf `run` runs, or NULL. */
const sn_value *run_parent_order(const sn_run *run);

/* Returns the owner of that request. All is zero if there is none, or if it was not named. */
call_owner run_parent_owner(const sn_run *run);

/* Returns the hook that is to see a request, or NULL. No hook sees an SN_REQUEST_EQUATION. */
request_hook *request_hook_of(const sn_request *request);

#endif
