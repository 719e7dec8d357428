/* The meter oversees all the runs of one optimisation. A call is its request and its address: the
 * first time, it counts against the budget, and after that it gets the same reply for nothing.
 * Host code is shared in the same way, and is not counted. */
#ifndef SN_JOB_METER_H
#define SN_JOB_METER_H

#include "value/value.h"

sn_value *meter_new(size_t budget);
size_t meter_spent(sn_value *meter);
bool meter_refused(
    sn_value *meter); /* whether a call has failed, as withheld, for want of budget */

/* Starts a log of the calls that have a site (see with_sites). If `pretend` is not NULL, it is
 * asked first for each of them, and may give a reply that is neither counted nor kept. */
void meter_watch(sn_value *meter,
                 sn_value *(*pretend)(void *data, uint64_t row, const sn_value *site,
                                      sn_value *request),
                 void *data);
/* Ends it. Gives a list of (row, site, order, request, reply), in no particular order. */
sn_value *meter_log(sn_value *meter);

#endif
