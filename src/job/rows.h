/* All that the folders after job/ use of it and of dataset/, in one header. */
#ifndef SN_JOB_ROWS_H
#define SN_JOB_ROWS_H

#include "dataset/cell.h"
#include "dataset/columns.h"
#include "dataset/conform.h"
#include "job/job.h"
#include "job/row.h"
#include "job/source.h"
#include "os/file.h"
#include "value/value.h"

typedef row_source source;

#endif
