/* A primitive of your own, and the rules that let each transform through it. */
#include "example.h"

static sn_value *look_up(sn_builder *b, sn_value *query) {
    return sn_bind(b, sn_prim_find("look_up"), query, NULL);
}

/* Any C code may go here: a database, a search engine. */
static sn_value *compute(sn_builder *b, sn_value *query) {
    return apply(b, "concat", sn_build("(sv)", "page on ", query), NULL);
}

static sn_value *result_type(sn_builder *b, sn_value *type) {
    (void)b, (void)type;
    return sn_type_new(SN_TYPE_TEXT, NULL);
}

/* (size, whether it has rows, the queries) -> (the results, whether they have rows) */
static sn_value *batch(sn_builder *b, sn_value *triple) {
    sn_value *queries = sn_item(triple, 2);
    if (!sn_as_int(sn_item(triple, 1)))
        return sn_build("(ob)", look_up(b, queries), false);
    sn_value *pages = sn_build("[]");
    for (size_t i = 0; i < sn_length(queries); i++)
        pages =
            apply(b, "extend", sn_build("(o[o])", pages, look_up(b, sn_item(queries, i))), NULL);
    return sn_build("(ob)", pages, true);
}

/* query -> (result, what the backward rule needs) */
static sn_value *forward(sn_builder *b, sn_value *query) {
    return sn_build("(ov)", look_up(b, query), query);
}

/* (that, feedback on the result) -> feedback on the query */
static sn_value *backward(sn_builder *b, sn_value *pair) {
    return apply(b, "concat", sn_build("(vsv)", sn_item(pair, 0), " gave: ", sn_item(pair, 1)),
                 NULL);
}

int main(void) {
    static const function rules[SN_RULE_COUNT] = {[SN_RULE_IMPL] = {compute},
                                                  [SN_RULE_ABSTRACT] = {result_type},
                                                  [SN_RULE_BATCH] = {batch},
                                                  [SN_RULE_PULL_FWD] = {forward},
                                                  [SN_RULE_PULL_BWD] = {backward}};
    sn_prim *prim = sn_prim_new("look_up");
    for (sn_rule role = 0; prim && role < SN_RULE_COUNT; role++)
        if (rules[role].run)
            set_rule(prim, role, &rules[role]);

    sn_ir *ir = traced(look_up, sn_string("an example"));
    int wrong = show("call", called(sn_retain(ir), sn_build("(s)", "knots")), "\"page on knots\"");
    wrong += show("batch", called(sn_batch(ir, NULL), sn_build("([ss])", "a", "b")),
                  "[\"page on a\", \"page on b\"]");
    wrong +=
        show("pullback", called(sn_pullback(ir, NULL), sn_build("((s)s)", "knots", "too broad")),
             "(\"page on knots\", (\"knots gave: too broad\",))");
    wrong += show("pushforward", sn_pushforward(ir), "look_up has no push rule");
    sn_release(ir);
    return wrong;
}
