/* sched: chosen host calls stop waiting for the equations before them. */
#include "ir/builder.h"

typedef struct {
    bool (*chosen)(void *data, const sn_eqn *eqn);
    void *data;
} choice;

static values set_free(sn_builder *b, const sn_eqn *eqn, values in, void *state) {
    const choice *c = state;
    if (!(eqn->effects & (EFFECT_HOST | EFFECT_MODEL)))
        return emit_copy(b, eqn, in);
    bool chosen = !c->chosen || c->chosen(c->data, eqn);
    sn_eqn copy = *eqn;
    copy.overlaps |= chosen && (is_host(eqn->prim) || !eqn->prim->control);
    return rebuild(b, &copy, in, set_free, chosen ? &(choice){0} : state);
}

sn_ir *sn_sched(sn_ir *ir, bool (*chosen)(void *data, const sn_eqn *eqn), void *data) {
    return rewrite(ir, set_free, &(choice){chosen, data});
}
