/* Running the equations of a frame. */
#ifndef SN_EXEC_ADVANCE_H
#define SN_EXEC_ADVANCE_H

#include "exec/machine.h"

/* Computes or starts each equation that can go. Returns true once the frame is done, with its
 * outputs or with its failure. Otherwise one of its tasks queues it again on finishing. */
bool frame_advance(frame *self);

#endif
