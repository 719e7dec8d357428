/* A custom function: one rule is your own, and its body stands in for all the others. */
#include "example.h"
#include <stdlib.h>

/* ---- The function ---- */

static sn_value *bracket_body(sn_builder *builder, sn_value *text) {
    return apply(builder, "concat", sn_build("(svs)", "[", text, "]"), NULL);
}

static sn_value *bracket(sn_builder *builder, sn_value *text) {
    sn_ir *body = trace(bracket_body, sn_string(""));
    sn_value *params = sn_build("{s:o}", "body", body);
    return apply(builder, "bracket", sn_build("(v)", text), params);
}

/* ((the arguments, the result), feedback) -> feedback on each argument */
static sn_value *backward(sn_builder *builder, sn_value *pair) {
    sn_value *residuals = sn_item(pair, 0);
    sn_value *feedback = sn_item(pair, 1);
    sn_value *result = sn_item(residuals, 1);
    sn_value *note = apply(builder, "concat", sn_build("(vsv)", feedback, " about ", result), NULL);
    return sn_build("(o)", note);
}

static bool define_bracket(void) {
    static const rule backward_rule = {backward};
    sn_prim *prim = sn_prim_new("bracket");
    if (prim == NULL)
        return false;
    sn_prim_set_flag(prim, SN_PRIM_CUSTOM);
    set_rule(prim, SN_RULE_PULL_BWD, &backward_rule);
    return true;
}

/* ---- Using it. The pullback uses the rule, and the other transforms use the body. ---- */

static bool show_pullback(sn_ir *ir) {
    sn_ir *pullback = sn_pullback(ir, NULL);
    sn_value *result = call(pullback, sn_build("((s)s)", "a", "a note"));
    sn_release(pullback);
    return show("pullback", result, "(\"[a]\", (\"a note about [a]\",))");
}

static bool show_batch(sn_ir *ir) {
    sn_ir *batched = sn_batch(ir, NULL);
    sn_value *result = call(batched, sn_build("([ss])", "a", "b"));
    sn_release(batched);
    return show("batch", result, "[\"[a]\", \"[b]\"]");
}

static bool show_pushforward(sn_ir *ir) {
    sn_ir *pushforward = sn_pushforward(ir);
    sn_value *result = call(pushforward, sn_build("((s)(s))", "a", "change"));
    sn_release(pushforward);
    return show("pushforward", result, "(\"[a]\", \"change\")");
}

int main(void) {
    if (!define_bracket())
        return EXIT_FAILURE;

    sn_ir *ir = trace(bracket, sn_string("an example"));
    bool is_right = show_pullback(ir) && show_batch(ir) && show_pushforward(ir);
    sn_release(ir);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
