/* to_json (value): any value that JSON can hold, as compact JSON text. */
#include "prim/prim.h"

enum { VALUE };

static sn_value *to_json_type(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    (void)in;
    return TYPE_TEXT;
}

static sn_value *to_json_eval(const sn_eqn *eqn, sn_value *const *in) {
    (void)eqn;
    return sn_to_json(in[VALUE]);
}

sn_prim to_json_prim = {
    .name = "to_json",
    .shape = one_operand,
    .type = to_json_type,
    .eval = to_json_eval,
    .eval_column = eval_each_row,
    NOTE_RULES,
};
