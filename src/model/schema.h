/* JSON schemas, held as values. These functions are thread-safe, and only read their arguments.
 *
 * These keywords count, and all others are ignored:
 *     any value  type, enum, const, anyOf, oneOf, allOf, not, $ref
 *     objects    properties, required, additionalProperties, propertyNames, minProperties,
 *                maxProperties
 *     arrays     items, prefixItems, minItems, maxItems, uniqueItems
 *     numbers    minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf
 *     strings    minLength, maxLength, pattern, and the formats of text_formats.h
 * A $ref is "#", or a path of keys from the root, such as "#/$defs/Part".
 *
 * A reading is a schema that is never sent. It has more keywords, which say how an answer becomes a
 * program's value. docs/program-format.md describes them. */
#ifndef SN_MODEL_SCHEMA_H
#define SN_MODEL_SCHEMA_H

#include "value/value.h"

/* A check gives up past so many schemas inside each other, each $ref counting as one. */
enum { MAX_SCHEMA_DEPTH = 400 };

/* Returns NULL if the value follows the schema. Otherwise it returns an SN_FAULT_VALUE failure that
 * names the path and the rule broken, in words that can be quoted to the model. */
sn_value *schema_check(const sn_value *schema, const sn_value *value);

/* Does the same for a schema that lies inside `root`, from which its references start. */
sn_value *schema_check_part(const sn_value *root, const sn_value *schema, const sn_value *value);

/* Returns NULL, or a failure that names a mistake in the schema itself. */
sn_value *schema_verify(const sn_value *schema);

/* Returns, borrowed, the schema that an optional value follows when it is not null. Of several
 * alternatives it is the first that is not null. Any other schema comes back as it is. */
const sn_value *schema_present(const sn_value *schema);

/* Whether a schema has one alternative beside any that are null. */
bool schema_is_optional(const sn_value *schema);

/* Returns, borrowed, the part of `root` that the value of a $ref names, or NULL. */
const sn_value *schema_resolve(const sn_value *root, const sn_value *reference);

/* Whether a schema keeps to what OpenAI's servers take when they are to enforce it strictly. */
bool schema_is_strict(const sn_value *schema);

/* Whether a reading has this word as its "x-read". */
bool schema_reads_as(const sn_value *schema, const char *word);

/* Returns, borrowed, what an object has for the property `key` of a schema, or NULL. It may have it
 * under the name that the property's "x-field" gives. */
sn_value *schema_property_in(const sn_value *schema, const sn_value *key, const sn_value *object);

#endif
