/* Preparing a program for a derivative, when it may hold a derivative itself. */
#ifndef SN_TRANSFORM_EXPAND_H
#define SN_TRANSFORM_EXPAND_H

#include "transform/activity.h"

/* Does what analyse_activity does, after replacing each active call of a host's rule by the
 * equations that the rule records. The caller must go on with activity_code of the result, which
 * has the inputs and outputs of `ir` and lives in the builder's pool. */
activity *analyse_for_derivative(sn_builder *builder, sn_ir *ir, const activity_query *query);

#endif
