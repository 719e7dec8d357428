/* Sending calls through providers' batch endpoints. This is what the rest of the runtime sees.
 *
 * Each request in a batch is a line. A line is in the journal from before its batch is submitted
 * until the commit that stores its reply. It is known by its request's digest alone: nobody has
 * seen its reply, so any call with that digest may have it, in this process or a later one.
 *
 *     batches.c   is this folder's part of the loop's round
 *     batch.c     has the batches and their lines, and says which call has which
 *     inherit.c   takes over those that the journal holds
 *     gather.c    makes batches of the calls that no line is for
 *     steps.c     takes a batch from its submission to the download of its results
 *     results.c   gives those to their calls, and keeps the ones that no call wants
 *
 * A response then goes the way of a direct one, through retry.c and delivery.c. */
#ifndef SN_RUNTIME_BATCH_BATCHES_H
#define SN_RUNTIME_BATCH_BATCHES_H

#include "runtime/view.h"

/* A session starts no more rows once so many calls wait for batches, or their bodies are so large.
 * A job has at most as many rows running. */
enum { MAX_BATCHED_CALLS = 100000, MAX_BATCHED_BYTES = 256 << 20 };

/* ---- Before the loop's thread starts, and after it has ended ---- */

/* Takes over the batches in a new core's journal. Returns NULL or a failure. */
sn_value *batches_inherit(runtime_core *core);

void batches_free(runtime_core *core);

/* ---- For sessions ---- */

/* Returns NULL, or a failure if a route's calls are to go in batches and cannot. */
sn_value *batches_check_route(const model_route *route);

/* Says how soon a session may have more calls, so that the next batch can wait for them. */
typedef enum { SESSION_IS_WORKING, SESSION_IS_WAITING } session_activity;
void batches_note_activity(runtime_core *core, session_activity activity);

/* Whether any session waits for a call, in a runtime that uses batches. */
bool batches_are_awaited(runtime_core *core);

/* For a run that sends nothing: returns the reply that was collected for a call, or NULL. It sets
 * `*is_in_open_batch` if the call needs no sending although there is none yet. */
sn_value *batches_peek(const runtime_parts *runtime, const model_call *call,
                       bool *is_in_open_batch);

/* ---- For the loop's thread ---- */

/* Takes a call that is ready to be sent, unless it is to go directly, and says whether it did. */
bool batches_take(runtime_core *core, model_call *call);

/* Lets go of the calls that have been abandoned, or of all if the loop is closing. */
void batches_clear_useless_calls(runtime_core *core);

/* Notes the end of a libcurl transfer if it was about a batch, and says whether it was. */
bool batches_note_transfer(runtime_core *core, const void *handle, int result);

/* Does all that is due. It may stage replies. Returns the seconds until more is, or INFINITY. */
double batches_round(runtime_core *core, double now);

#endif
