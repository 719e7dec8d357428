/* Sessions as values that Python can hold. A job is driven through its session, so one kind of
 * value serves for both. Python may keep the value after it is closed. */
#ifndef SN_PYTHON_SESSIONS_H
#define SN_PYTHON_SESSIONS_H

#include "python_api.h"

/* The object of a session's host value. Closing it zeroes every field. */
typedef struct {
    sn_session *session;
    sn_job *job;           /* The job that the session belongs to, if there is one. */
    sn_value *job_options; /* The record that the job's options point into. */
    bool is_lent;          /* The job is a study's, which will free it. */
} session_slot;

/* Returns a value that holds a copy of `contents`, or a failure. Either way it takes what
 * `contents` holds, unless that is lent. It does not need the GIL. */
sn_value *session_value_new(session_slot contents);

/* Returns the slot of a value from session_value_new, borrowed. */
session_slot *session_slot_of(const sn_value *value);

/* Frees the session or the job, unless it is lent, and zeroes the slot. Closing a slot again does
 * nothing. It does not need the GIL. */
void close_session_slot(session_slot *slot);

#endif
