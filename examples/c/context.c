/* An interpreter that threads a context through a loop: here, a count of the concats that ran. */
#include "example.h"

static sn_value *is_short(sn_builder *b, sn_value *text) {
    sn_value *length = apply(b, "length", sn_retain(text), NULL);
    return apply(b, "lt", sn_build("(oi)", length, (int64_t)5), NULL);
}

static sn_value *exclaim(sn_builder *b, sn_value *text) {
    return apply(b, "concat", sn_build("(vs)", text, "!"), NULL);
}

static sn_value *pad(sn_builder *b, sn_value *text) {
    return apply(b, "while_loop", sn_retain(text),
                 sn_build("{s:o, s:o}", "cond_ir", traced(is_short, sn_string("")), "body_ir",
                          traced(exclaim, sn_string(""))));
}

/* It runs once for each place in the program. What it binds runs each time that place does. */
static sn_value *count_concats(const sn_interpreter *self, sn_builder *b, sn_value *count,
                               const sn_eqn *eqn, sn_value *operands) {
    count = sn_eqn_prim(eqn) == sn_prim_find("concat")
                ? apply(b, "add", sn_build("(vi)", count, (int64_t)1), NULL)
                : sn_retain(count);
    return after(count, sn_interpret_equation(self, b, count, eqn, operands, NULL));
}

int main(void) {
    sn_ir *ir = traced(pad, sn_string("an example"));
    sn_interpreter counter = {.handle = count_concats};
    ir = after(ir, sn_reinterpret(ir, &counter, sn_type_new(SN_TYPE_INT, NULL)));
    int wrong =
        show("call", called(sn_retain(ir), sn_build("(is)", (int64_t)0, "hi")), "(\"hi!!!\", 3)");
    wrong += show(
        "batch",
        called(sn_batch(ir, NULL), sn_build("([ii][ss])", (int64_t)0, (int64_t)10, "a", "four")),
        "([\"a!!!!\", \"four!\"], [4, 11])");
    sn_release(ir);
    return wrong;
}
