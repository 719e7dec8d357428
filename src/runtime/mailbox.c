/* A session's mailbox. */
#include "runtime/mailbox.h"
#include "base/memory.h"

mailbox *mailbox_new(bool fault_stops_all) {
    mailbox *box = mem_zeroed(1, sizeof *box);
    if (box == NULL)
        return NULL;
    if (!wake_open(&box->wake)) {
        mem_free(box);
        return NULL;
    }
    atomic_init(&box->refs, 1);
    box->fault_stops_all = fault_stops_all;
    return box;
}

mailbox *mailbox_retain(mailbox *box) {
    atomic_fetch_add(&box->refs, 1);
    return box;
}

void mailbox_release(mailbox *box) {
    if (box == NULL || atomic_fetch_sub(&box->refs, 1) != 1)
        return;
    wake_close(&box->wake);
    release(box->fault);
    mem_free(box);
}

void mailbox_deliver(mailbox *box, model_call *call) {
    /* A session collects all its calls at once, so only the first needs the system call. */
    if (queue_is_empty(&box->arrived))
        wake_signal(&box->wake);
    queue_push(&box->arrived, call);
}

void mailbox_note_news(mailbox *box) {
    if (!box->has_news)
        wake_signal(&box->wake);
    box->has_news = true;
}

void mailbox_note_fault(mailbox *box, const struct model_route *origin, sn_value *fault) {
    if (box->fault != NULL)
        return;
    box->fault = retain(fault);
    box->fault_route = origin;
}

sn_value *mailbox_fault_for(const mailbox *box, const struct model_route *destination) {
    if (box->fault_stops_all || box->fault_route == destination)
        return box->fault;
    return NULL;
}
