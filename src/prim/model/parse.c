/* parse (text) {schema, result, reading}
 *
 * It reads a typed answer out of a text, as lm_call does out of a reply. */
#include "prim/model/model.h"
#include "prim/model/typed_answer.h"

static sn_value *parse_type(const sn_eqn *eqn, sn_value *const *operands) {
    sn_value *failure = wrong_type(operands, 0, TYPE_TEXT);
    if (failure != NULL)
        return failure;
    return type_expanded(eqn->prepared);
}

static sn_value *parse_eval(const sn_eqn *eqn, sn_value *const *operands) {
    sn_value *text = operands[0];
    if (text->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "parse: expected text, got %s", SHOW(text));
    return typed_answer(eqn, text);
}

sn_prim parse_prim = {.name = "parse",
                      .shape = one_operand,
                      .prepare = answer_type,
                      .type = parse_type,
                      .eval = parse_eval,
                      .push = push_as_note,
                      .pull = pull_as_note};
