/* A primitive of your own, and the rules that let each transform through it. */
#include "example.h"
#include <stdlib.h>

/* How a program uses the primitive. */
static sn_value *look_up(sn_builder *builder, sn_value *query) {
    return sn_bind(builder, sn_prim_find("look_up"), query, NULL);
}

/* ---- Its rules ---- */

/* query -> result. Any C code may go here: a database, a search engine. */
static sn_value *compute(sn_builder *builder, sn_value *query) {
    return apply(builder, "concat", sn_build("(sv)", "page on ", query), NULL);
}

/* the query's type -> the result's type */
static sn_value *result_type(sn_builder *builder, sn_value *query_type) {
    (void)builder;
    (void)query_type;
    return sn_type_new(SN_TYPE_TEXT, NULL);
}

/* (size, whether it has rows, the queries) -> (the results, whether they have rows) */
static sn_value *batch(sn_builder *builder, sn_value *triple) {
    bool has_rows = sn_as_int(sn_item(triple, 1)) != 0;
    sn_value *queries = sn_item(triple, 2);
    if (!has_rows)
        return sn_build("(ob)", look_up(builder, queries), false);

    sn_value *pages = sn_build("[]");
    for (size_t i = 0; i < sn_length(queries); i++) {
        sn_value *page = look_up(builder, sn_item(queries, i));
        pages = apply(builder, "extend", sn_build("(o[o])", pages, page), NULL);
    }
    return sn_build("(ob)", pages, true);
}

/* query -> (result, what the backward rule needs) */
static sn_value *forward(sn_builder *builder, sn_value *query) {
    return sn_build("(ov)", look_up(builder, query), query);
}

/* (what the forward rule kept, feedback on the result) -> feedback on the query */
static sn_value *backward(sn_builder *builder, sn_value *pair) {
    sn_value *query = sn_item(pair, 0);
    sn_value *feedback = sn_item(pair, 1);
    return apply(builder, "concat", sn_build("(vsv)", query, " gave: ", feedback), NULL);
}

static bool define_look_up(void) {
    static const rule rules[SN_RULE_COUNT] = {
        [SN_RULE_IMPL] = {compute},      [SN_RULE_ABSTRACT] = {result_type},
        [SN_RULE_BATCH] = {batch},       [SN_RULE_PULL_FWD] = {forward},
        [SN_RULE_PULL_BWD] = {backward},
    };
    sn_prim *prim = sn_prim_new("look_up");
    if (prim == NULL)
        return false;
    for (sn_rule role = 0; role < SN_RULE_COUNT; role++) {
        if (rules[role].run != NULL)
            set_rule(prim, role, &rules[role]);
    }
    return true;
}

/* ---- Using it ---- */

static bool show_call(sn_ir *ir) {
    sn_value *result = call(ir, sn_build("(s)", "knots"));
    return show("call", result, "\"page on knots\"");
}

static bool show_batch(sn_ir *ir) {
    sn_ir *batched = sn_batch(ir, NULL);
    sn_value *result = call(batched, sn_build("([ss])", "a", "b"));
    sn_release(batched);
    return show("batch", result, "[\"page on a\", \"page on b\"]");
}

static bool show_pullback(sn_ir *ir) {
    sn_ir *pullback = sn_pullback(ir, NULL);
    sn_value *result = call(pullback, sn_build("((s)s)", "knots", "too broad"));
    sn_release(pullback);
    return show("pullback", result, "(\"page on knots\", (\"knots gave: too broad\",))");
}

/* A transform whose rule is missing fails, and says which rule it needs. */
static bool show_pushforward(sn_ir *ir) {
    return show("pushforward", sn_pushforward(ir), "look_up has no push rule");
}

int main(void) {
    if (!define_look_up())
        return EXIT_FAILURE;

    sn_ir *ir = trace(look_up, sn_string("an example"));
    bool is_right = show_call(ir) && show_batch(ir) && show_pullback(ir) && show_pushforward(ir);
    sn_release(ir);
    return is_right ? EXIT_SUCCESS : EXIT_FAILURE;
}
