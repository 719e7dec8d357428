/* The end of a run. sn_exec_start, in the public header, starts one. */
#ifndef SN_EXEC_RUN_H
#define SN_EXEC_RUN_H

#include "exec/machine.h"

/* Takes a run's outermost frame, which is done, and makes the run's SN_REQUEST_DONE ready. */
void run_finish(frame *outermost);

/* Frees a run whose SN_REQUEST_DONE has been answered. */
void run_free(sn_run *run);

#endif
