/* Typed answers, for lm_call and parse.
 *
 * Both have the params `schema` and `result`. Without a schema the answer is text. `result` is a
 * tree of types, and is needed only for what JSON has no form for: tuples and nodes, which a schema
 * spells as objects, and keys other than text. With the param `reading`, the answer is checked
 * against that in place of the schema, and read as it says. */
#ifndef SN_PRIM_MODEL_TYPED_ANSWER_H
#define SN_PRIM_MODEL_TYPED_ANSWER_H

#include "ir/ir.h"

/* The `prepare` rule of both. Returns the type of the answer, or a failure if the schema has a
 * mistake. */
sn_type *answer_type(const sn_eqn *eqn);

/* Returns the answer in a model's `text`, as a value of the type that the equation has prepared. It
 * fails if the text does not follow the schema. */
sn_value *typed_answer(const sn_eqn *eqn, sn_value *text);

/* Returns JSON as a value of a type. It fails, with the path to the part that is wrong, if the JSON
 * does not fit the type. */
sn_value *value_of_json(sn_type *type, sn_value *json);

#endif
