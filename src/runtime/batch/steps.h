/* The steps of a batch: one for each stage, each of which is one exchange. steps.c runs them. */
#ifndef SN_RUNTIME_BATCH_STEPS_H
#define SN_RUNTIME_BATCH_STEPS_H

#include "runtime/batch/batch.h"

typedef struct {
    /* Returns what to ask. Its URL is a failure if the step cannot be taken. */
    exchange_plan (*plan)(runtime_core *core, batch *self);

    /* Acts on a successful response, whose body is `json`, and moves the batch on. It returns
     * false if the response makes no sense, which counts as a failure that may pass. */
    bool (*succeed)(runtime_core *core, batch *self, sn_value *json, double now);

    /* May deal with an exchange that has failed, and says whether it has. If not, the step is tried
     * again or the batch's calls fail. It may be NULL. */
    bool (*recover)(runtime_core *core, batch *self, double now);
} batch_step;

/* submit.c has the first three, search.c the next, and collect.c the others. */
extern const batch_step marking_step;
extern const batch_step uploading_step;
extern const batch_step submitting_step;
extern const batch_step searching_step;
extern const batch_step polling_step;
extern const batch_step downloading_step;

/* Puts a batch in a stage, whose step is due at the time `due_at`. */
void batch_move_to(batch *self, batch_stage stage, double due_at);

/* Ends a batch that was refused as too large, so that its calls go in smaller ones. It does
 * nothing, and returns false, if the batch has only one request. */
bool batch_split(runtime_core *core, batch *self);

/* Whether the user would rather pay for a batch's requests again, if it cannot be found. */
bool batch_is_given_up(const runtime_core *core, const batch *self);

/* Gives a batch the provider's id for it, in the journal too unless that is a guess. */
void batch_start_polling(runtime_core *core, batch *self, sn_value *id, double now);

/* Whether the provider counts as many requests as a batch has, or has not counted them yet. */
bool may_have_size_of(const remote_batch *remote, const batch *self);

/* Whether the status for a list of batches says that there is none to be had. A gateway may take
 * batches without listing them. */
bool refuses_to_list(long status);

#endif
