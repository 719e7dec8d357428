/* How sennit's own request for feedback is told from a user's call, which may have any name. */
#ifndef SN_MODEL_CRITIQUE_MARK_H
#define SN_MODEL_CRITIQUE_MARK_H

/* A sentence that each such request has. Journals hold it, so it must never change. */
#define CRITIQUE_MARK "The reply got this feedback."

#endif
