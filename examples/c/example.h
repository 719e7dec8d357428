/* What the C examples share. Build one with:
 *     cc primitive.c $(pkg-config --cflags --libs sennit)
 *
 * sennit's own functions borrow their arguments. Most helpers here take theirs instead, so that a
 * value can be made and used in one line. None checks for a failure, since a failure that is passed
 * as an argument comes back as the result, and `show` prints it in the end. */
#ifndef SENNIT_EXAMPLE_H
#define SENNIT_EXAMPLE_H

#include <sennit.h>
#include <stdio.h>
#include <string.h>

/* Releases `*slot`, and puts `value` there, which it takes: replace(&ir, sn_batch(ir, NULL)). */
static inline void replace(sn_value **slot, sn_value *value) {
    sn_release(*slot);
    *slot = value;
}

/* ---- Functions and rules ---- */

/* A function of one tree, which it borrows. It binds primitives to the builder, which is NULL when
 * the values are concrete. The caller owns its result. */
typedef sn_value *(*tree_function)(sn_builder *builder, sn_value *tree);

/* A host value points to an object, so a function that is to be a rule is put in one. */
typedef struct {
    tree_function run;
} rule;

static inline sn_value *call_rule(void *object, sn_builder *builder, sn_value *tree,
                                  sn_value *params) {
    (void)params;
    const rule *self = object;
    return self->run(builder, tree);
}

/* Gives a primitive one of its rules, which must last as long as the program runs. */
static inline void set_rule(sn_prim *prim, sn_rule role, const rule *given) {
    static const sn_host_class rule_class = {.name = "function", .call = call_rule};
    sn_value *function = sn_host(&rule_class, (void *)given);
    sn_release(sn_prim_set_rule(prim, role, function));
    sn_release(function);
}

/* ---- Tracing and running ---- */

/* Takes `operands` and `params`, which may be NULL, and binds the primitive of this name to them.
 */
static inline sn_value *apply(sn_builder *builder, const char *name, sn_value *operands,
                              sn_value *params) {
    sn_value *result = sn_bind(builder, sn_prim_find(name), operands, params);
    sn_release(operands);
    sn_release(params);
    return result;
}

/* Takes `example`, and returns the program that `body` records for an argument of its type. */
static inline sn_ir *trace(tree_function body, sn_value *example) {
    sn_builder *builder = sn_builder_new();
    if (builder == NULL) {
        sn_release(example);
        return sn_fail(SN_FAULT_MEMORY, "out of memory");
    }

    sn_value *argument = sn_builder_input(builder, "x", example, NULL);
    sn_value *result = body(builder, argument);
    sn_release(example);
    sn_release(argument);
    sn_ir *ir = sn_builder_finish(builder, result);
    sn_release(result);
    return ir;
}

/* Takes a tuple of arguments, and returns what the program gives for them. It borrows `ir`. */
static inline sn_value *call(sn_ir *ir, sn_value *args) {
    sn_value *result = sn_call(NULL, ir, args, NULL);
    sn_release(args);
    return result;
}

/* Takes a value and prints it. Returns whether it prints as `expected`, or is a failure whose
 * message has that in it. */
static inline bool show(const char *title, sn_value *value, const char *expected) {
    sn_value *shown = sn_repr(value);
    sn_release(value);

    const char *text;
    bool is_expected;
    if (sn_failed(shown)) {
        text = sn_failure_message(shown);
        is_expected = strstr(text, expected) != NULL;
    } else {
        text = sn_as_text(shown);
        is_expected = strcmp(text, expected) == 0;
    }

    printf("%-12s %s\n", title, text);
    if (!is_expected)
        printf("but expected %s\n", expected);
    sn_release(shown);
    return is_expected;
}

#endif
