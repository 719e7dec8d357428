/* Builders as values that Python can hold. Python may keep one after its trace has ended, and each
 * use of it then fails. */
#ifndef SN_PYTHON_BUILDERS_H
#define SN_PYTHON_BUILDERS_H

#include "python_api.h"

/* Returns a value through which Python can record into a builder that the engine owns, or a
 * failure. Give it to end_builder_loan before the builder is finished. */
sn_value *lend_builder(sn_builder *builder);

/* Takes what lend_builder gave, and cuts it off from its builder. */
void end_builder_loan(sn_value *lent);

/* Returns the builder in a value, borrowed, or NULL if its trace has ended. */
sn_builder *builder_in_value(const sn_value *value);

/* Returns the failure for the use of a builder whose trace has ended. */
sn_value *ended_trace_failure(void);

#endif
