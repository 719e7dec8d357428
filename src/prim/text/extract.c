/* extract (text) {pattern}: the first match of a regular expression, or none. If the pattern has
 * groups, the result is what its first group matched. */
#include "model/pattern.h"
#include "prim/text/text.h"

enum { TEXT, OPERAND_COUNT };

/* Compiles the pattern once, when the equation is recorded. */
static sn_value *extract_prepare(const sn_eqn *eqn) {
    const sn_value *source = sn_field(eqn->params, "pattern");
    if (source == NULL || source->kind != SN_TEXT)
        return sn_fail(SN_FAULT_TYPE, "the pattern must be text");
    return pattern_compile(source, DIALECT_PCRE2);
}

static sn_value *extract_type(const sn_eqn *eqn, sn_value *const *in) {
    return type_from_texts(eqn, in, OPERAND_COUNT, sn_type_new(SN_TYPE_OPTIONAL, TYPE_TEXT));
}

static sn_value *extract_eval(const sn_eqn *eqn, sn_value *const *in) {
    sn_value *failure = wrong_texts(eqn, in);
    if (failure != NULL)
        return failure;

    const sn_value *text = text_operand(in[TEXT]);
    pattern_match match;
    failure = pattern_find(eqn->prepared, text->bytes, text->length, &match);
    if (failure != NULL)
        return failure_prefixed(failure, "extract: the pattern takes too long on %s: ", SHOW(text));
    if (!match.is_set)
        return sn_none();
    return text_between(text->bytes + match.start, text->bytes + match.end);
}

sn_prim extract_prim = {
    .name = "extract",
    .prepare = extract_prepare,
    .type = extract_type,
    .eval = extract_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};
