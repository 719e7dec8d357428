/* An interpreter that threads a context through a loop: here, a count of the concats that ran. */
#include "example.h"
#include <stdlib.h>

/* ---- The program: it adds "!" to a text until that is long enough ---- */

enum { PADDED_LENGTH = 5 };

static sn_value *is_short(sn_builder *builder, sn_value *text) {
    sn_value *length = apply(builder, "length", sn_retain(text), NULL);
    return apply(builder, "lt", sn_build("(oi)", length, (int64_t)PADDED_LENGTH), NULL);
}

static sn_value *exclaim(sn_builder *builder, sn_value *text) {
    return apply(builder, "concat", sn_build("(vs)", text, "!"), NULL);
}

static sn_value *pad(sn_builder *builder, sn_value *text) {
    sn_ir *condition = trace(is_short, sn_string(""));
    sn_ir *body = trace(exclaim, sn_string(""));
    sn_value *params = sn_build("{s:o, s:o}", "cond_ir", condition, "body_ir", body);
    return apply(builder, "while_loop", sn_retain(text), params);
}

/* ---- The interpreter ---- */

/* It runs once for each place in the program. What it binds runs each time that place does. */
static sn_value *count_concats(const sn_interpreter *self, sn_builder *builder, sn_value *count,
                               const sn_eqn *eqn, sn_value *operands) {
    if (sn_eqn_prim(eqn) != sn_prim_find("concat"))
        return sn_interpret_equation(self, builder, count, eqn, operands, NULL);

    sn_value *higher = apply(builder, "add", sn_build("(vi)", count, (int64_t)1), NULL);
    sn_value *result = sn_interpret_equation(self, builder, higher, eqn, operands, NULL);
    sn_release(higher);
    return result;
}

/* ---- Using it. The new program takes the count first, and gives it last. ---- */

static bool show_call(sn_ir *counting) {
    sn_value *result = call(counting, sn_build("(is)", (int64_t)0, "hi"));
    return show("call", result, "(\"hi!!!\", 3)");
}

static bool show_batch(sn_ir *counting) {
    sn_ir *batched = sn_batch(counting, NULL);
    sn_value *result = call(batched, sn_build("([ii][ss])", (int64_t)0, (int64_t)10, "a", "four"));
    sn_release(batched);
    return show("batch", result, "([\"a!!!!\", \"four!\"], [4, 11])");
}

int main(void) {
    sn_ir *ir = trace(pad, sn_string("an example"));
    sn_interpreter counter = {.handle = count_concats};
    sn_ir *counting = sn_reinterpret(ir, &counter, sn_type_new(SN_TYPE_INT, NULL));

    bool is_right = show_call(counting) && show_batch(counting);
    sn_release(counting);
    sn_release(ir);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
