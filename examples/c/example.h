/* What the C examples share. Build one with:
 *     cc primitive.c $(pkg-config --cflags --libs sennit) */
#ifndef SENNIT_EXAMPLE_H
#define SENNIT_EXAMPLE_H

#include <sennit.h>
#include <stdio.h>
#include <string.h>

/* Releases `used`, and gives `result`. */
static inline sn_value *after(sn_value *used, sn_value *result) {
    sn_release(used);
    return result;
}

/* A function of one tree. It binds to the builder, which is NULL when the values are concrete. */
typedef struct {
    sn_value *(*run)(sn_builder *b, sn_value *tree);
} function;

static inline sn_value *call_function(void *object, sn_builder *b, sn_value *tree,
                                      sn_value *params) {
    (void)params;
    return ((const function *)object)->run(b, tree);
}

static inline void set_rule(sn_prim *prim, sn_rule role, const function *rule) {
    static const sn_host_class function_class = {.name = "function", .call = call_function};
    sn_value *host = sn_host(&function_class, (void *)rule);
    sn_release(after(host, sn_prim_set_rule(prim, role, host)));
}

/* The rest take their values, so that calls can be nested. */

static inline sn_value *apply(sn_builder *b, const char *prim, sn_value *tree, sn_value *params) {
    return after(tree, after(params, sn_bind(b, sn_prim_find(prim), tree, params)));
}

static inline sn_ir *traced(sn_value *(*body)(sn_builder *b, sn_value *x), sn_value *example) {
    sn_builder *b = sn_builder_new();
    if (!b)
        return after(example, sn_fail(SN_FAULT_MEMORY, "out of memory"));
    sn_value *x = after(example, sn_builder_input(b, "x", example, NULL));
    sn_value *result = after(x, body(b, x));
    return after(result, sn_builder_finish(b, result));
}

static inline sn_value *called(sn_ir *ir, sn_value *args) {
    return after(ir, after(args, sn_call(NULL, ir, args, NULL)));
}

/* Prints a value or a failure, and gives 0 if it is the one expected. */
static inline int show(const char *title, sn_value *value, const char *expected) {
    sn_value *shown = after(value, sn_repr(value));
    const char *text = sn_failed(shown) ? sn_failure_message(shown) : sn_as_text(shown);
    int wrong = sn_failed(shown) ? !strstr(text, expected) : strcmp(text, expected) != 0;
    printf("%-12s %s%s%s\n", title, text, wrong ? "\nbut expected " : "", wrong ? expected : "");
    sn_release(shown);
    return wrong;
}

#endif
