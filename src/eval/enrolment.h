/* Making a study's rows known to the journal by their content, as a job does with its own.
 *
 * A study runs many jobs, each over some of its rows and perhaps in a runtime of its own. So it
 * hashes all the rows once, also those that it leaves out, and lists them for each runtime. */
#ifndef SN_EVAL_ENROLMENT_H
#define SN_EVAL_ENROLMENT_H

#include "eval/study.h"
#include "job/source.h"

/* Adds the rows of a source that has given none yet to the study's `row_hashes`, if there is a
 * journal, and then sets `*first_listed` to the `listed` of its first row. `rewind` is as in a
 * source_preview. Returns NULL or a failure. */
sn_value *hash_source_rows(study_state *study, row_source *from, sn_value *(*rewind)(void *data),
                           uint64_t *first_listed);

/* Lists the rows that have been hashed on the roster of the study's runtime, which has none yet. */
void enrol_rows(study_state *study);

#endif
