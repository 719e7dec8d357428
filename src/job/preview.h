/* Looking through the rows of a source before it gives any. */
#ifndef SN_JOB_PREVIEW_H
#define SN_JOB_PREVIEW_H

#include "job/source.h"

typedef struct {
    /* It is shown each row, with its cells and arguments, and returns NULL or a failure. */
    sn_value *(*visit)(void *data, const job_row *row);
    void *data;
    /* For rows from a function: as for sn_job_preview, or NULL if they can be read only once. */
    sn_value *(*rewind)(void *data);
    /* It is asked when the limit is reached. With NULL the preview always goes on. */
    bool (*goes_past_limit)(void *data);
    bool saw_all; /* Afterwards: whether it was shown all the rows that there are. */
} source_preview;

/* Shows the rows of a source that can be read twice, and leaves that at its first row. It does
 * nothing for any other source. Returns NULL or a failure. Trouble with a row beyond the limit only
 * ends the preview. */
sn_value *preview_rows(row_source *from, source_preview *preview);

#endif
