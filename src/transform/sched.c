/* sched: letting host calls overlap.
 *
 * Host code may have effects that the program does not show, so a call of it normally waits for the
 * equations before it. This transform marks the chosen calls as `overlaps`, and the executor then
 * starts each as soon as its operands exist. To choose a loop or a switch chooses all inside it. */
#include "ir/builder.h"

typedef struct {
    bool (*is_chosen)(void *data, const sn_eqn *eqn); /* NULL chooses every equation. */
    void *data;
} call_choice;

static values mark_overlap(sn_builder *builder, const sn_eqn *eqn, values operands, void *state) {
    call_choice *choice = state;
    if ((eqn->effects & (EFFECT_HOST | EFFECT_MODEL)) == 0)
        return emit_copy(builder, eqn, operands);
    if (choice->is_chosen != NULL && !choice->is_chosen(choice->data, eqn))
        return rebuild(builder, eqn, operands, mark_overlap, choice);

    /* Built-in control flow is no call itself, and waits only if something inside it does. */
    sn_eqn marked = *eqn;
    if (is_host(eqn->prim) || eqn->prim->control == CONTROL_NONE)
        marked.overlaps = true;
    call_choice everything = {.is_chosen = NULL};
    return rebuild(builder, &marked, operands, mark_overlap, &everything);
}

sn_ir *sn_sched(sn_ir *ir, bool (*chosen)(void *data, const sn_eqn *eqn), void *data) {
    call_choice choice = {.is_chosen = chosen, .data = data};
    return rewrite(ir, mark_overlap, &choice);
}
