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

/* submit.c has the first four, and collect.c the others. */
extern const batch_step marking_step;
extern const batch_step uploading_step;
extern const batch_step submitting_step;
extern const batch_step searching_step;
extern const batch_step polling_step;
extern const batch_step downloading_step;

enum { HTTP_NOT_FOUND = 404, HTTP_FIRST_SERVER_ERROR = 500 };

/* Puts a batch in a stage, whose step is due at the time `due_at`. */
void batch_move_to(batch *self, batch_stage stage, double due_at);

/* Ends a batch that was refused as too large, so that its calls go in smaller ones. It does
 * nothing, and returns false, if the batch has only one request. */
bool batch_split(runtime_core *core, batch *self);

#endif
