/* The functions of _core that transform a program. interpreters.c has `reinterpret`. */
#include "binding.h"
#include "host_object.h"
#include "programs.h"

static sn_pullback_options pullback_options(sn_value *wrt, sn_value *teacher, sn_value *distinct) {
    return (sn_pullback_options){
        .wrt = null_if_none(wrt),
        .teacher = null_if_none(teacher),
        .distinct = sn_as_int(distinct) != 0,
    };
}

static sn_value *pullback(sn_ir *ir, sn_value *wrt, sn_value *teacher, sn_value *distinct) {
    sn_pullback_options options = pullback_options(wrt, teacher, distinct);
    return sn_pullback(ir, &options);
}

static sn_value *vjp(sn_ir *ir, sn_value *wrt, sn_value *teacher, sn_value *distinct) {
    sn_pullback_options options = pullback_options(wrt, teacher, distinct);
    return sn_vjp(ir, &options);
}

static sn_value *dce(sn_ir *ir, sn_value *used) { return sn_dce(ir, null_if_none(used)); }

static sn_value *cost(sn_ir *ir, sn_value *args) { return sn_cost(ir, null_if_none(args)); }

static sn_value *replace_model(sn_ir *ir, sn_value *old_model, sn_value *new_model) {
    return sn_replace_model(ir, text_or_null(old_model), sn_as_text(new_model));
}

/* Python's choice of equations for sn_sched, whose callback has no way to fail. */
typedef struct {
    sn_value *function;
    sn_value *failure; /* The function's first failure, after which it is not called again. */
} equation_chooser;

static bool is_chosen(void *data, const sn_eqn *eqn) {
    equation_chooser *chooser = data;
    if (chooser->failure != NULL)
        return false;

    sn_value *answer = call_python_function(chooser->function, equation_with_owner(eqn));
    if (sn_failed(answer)) {
        chooser->failure = answer;
        return false;
    }
    bool chosen = sn_as_int(answer) != 0;
    sn_release(answer);
    return chosen;
}

static sn_value *sched(sn_ir *ir, sn_value *function) {
    if (sn_kind_of(function) == SN_NONE)
        return sn_sched(ir, NULL, NULL);

    equation_chooser chooser = {.function = function, .failure = NULL};
    sn_ir *scheduled = sn_sched(ir, is_chosen, &chooser);
    if (chooser.failure != NULL) {
        sn_release(scheduled);
        return chooser.failure;
    }
    return scheduled;
}

const binding transform_bindings[] = {
    {BIND_AS("batch", sn_batch)},
    {BIND_AS("pushforward", sn_pushforward)},
    {BIND(pullback)},
    {BIND(vjp)},
    {BIND(sched)},
    {BIND(dce)},
    {BIND_AS("weighted", sn_weighted)},
    {BIND(replace_model)},
    {BIND(cost)},
    {0},
};
