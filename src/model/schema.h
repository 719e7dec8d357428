/* JSON schemas, held as values. These functions are thread-safe, and only read their arguments.
 *
 * These keywords count, and all others are ignored:
 *     any value  type, enum, anyOf
 *     objects    properties, required, additionalProperties
 *     arrays     items, minItems, maxItems
 *     numbers    minimum, maximum, exclusiveMinimum, exclusiveMaximum
 *     strings    minLength, maxLength, pattern, and the format "date" */
#ifndef SN_MODEL_SCHEMA_H
#define SN_MODEL_SCHEMA_H

#include "value/value.h"

/* Returns NULL if the value follows the schema. Otherwise it returns an SN_FAULT_VALUE failure that
 * names the path and the rule broken, in words that can be quoted to the model. */
sn_value *schema_check(const sn_value *schema, const sn_value *value);

/* Returns NULL, or a failure that names a mistake in the schema itself. */
sn_value *schema_verify(const sn_value *schema);

/* Returns, borrowed, the schema that an optional value follows when it is not null. Any other
 * schema comes back as it is. */
const sn_value *schema_present(const sn_value *schema);

#endif
