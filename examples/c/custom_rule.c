/* A custom function: one rule is your own, and its body stands in for all the others. */
#include "example.h"

static sn_value *body(sn_builder *b, sn_value *x) {
    return apply(b, "concat", sn_build("(svs)", "[", x, "]"), NULL);
}

static sn_value *bracket(sn_builder *b, sn_value *x) {
    return apply(b, "bracket", sn_build("(v)", x),
                 sn_build("{s:o}", "body", traced(body, sn_string(""))));
}

/* ((the arguments, the result), feedback) -> feedback on each argument */
static sn_value *backward(sn_builder *b, sn_value *pair) {
    sn_value *result = sn_item(sn_item(pair, 0), 1), *feedback = sn_item(pair, 1);
    return sn_build("(o)",
                    apply(b, "concat", sn_build("(vsv)", feedback, " about ", result), NULL));
}

int main(void) {
    static const function rule = {backward};
    sn_prim *prim = sn_prim_new("bracket");
    if (!prim)
        return 1;
    sn_prim_set_flag(prim, SN_PRIM_CUSTOM);
    set_rule(prim, SN_RULE_PULL_BWD, &rule);

    sn_ir *ir = traced(bracket, sn_string("an example"));
    int wrong = show("pullback", called(sn_pullback(ir, NULL), sn_build("((s)s)", "a", "a note")),
                     "(\"[a]\", (\"a note about [a]\",))");
    wrong += show("batch", called(sn_batch(ir, NULL), sn_build("([ss])", "a", "b")),
                  "[\"[a]\", \"[b]\"]");
    wrong += show("pushforward", called(sn_pushforward(ir), sn_build("((s)(s))", "a", "change")),
                  "(\"[a]\", \"change\")");
    sn_release(ir);
    return wrong;
}
