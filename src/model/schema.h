/* JSON schemas, held as values. These functions are thread-safe, and only read their arguments.
 *
 * The keywords that count: type, enum, anyOf; properties, required, additionalProperties; items,
 * minItems, maxItems; minimum, maximum and their exclusive forms; minLength, maxLength, pattern,
 * and the format "date". Others are ignored. */
#ifndef SN_PRIM_SCHEMA_H
#define SN_PRIM_SCHEMA_H

#include "value/value.h"

/* Finds the JSON in a model's reply (bare, in a fence, amid prose or after reasoning) and checks
 * it. Gives the value, or an SN_FAULT_VALUE failure that names the path and the rule broken, in
 * words that can be quoted to the model. */
sn_value *answer_parse(sn_value *schema, sn_value *text);

/* NULL if a reply, as exec.h describes it, holds a whole answer; else the failure of its call. */
sn_value *unusable_reply(const sn_value *reply);

/* None if the value follows the schema; else a failure, as above. */
sn_value *schema_check(const sn_value *schema, const sn_value *value);
/* None, or a failure that names a mistake in the schema itself. */
sn_value *schema_verify(const sn_value *schema);
/* Borrowed: what an optional value follows when it is not null. Any other schema is itself. */
const sn_value *schema_present(const sn_value *schema);

#endif
