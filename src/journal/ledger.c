/* A ledger is a paged file of numbers. */
#include "journal/ledger.h"
#include "journal/tally.h"
#include "os/fork.h"

enum { PAGE_BITS = 15 };

static void leave_file_if_forked(ledger *self) {
    if (self->file == NULL || self->generation == fork_generation())
        return;
    self->generation = fork_generation();
    paged_file_disown(self->file);
}

/* Returns false if the ledger has failed. */
static bool make_ready(ledger *self) {
    if (self->has_failed)
        return false;
    if (self->file == NULL) {
        self->file = paged_file_new(PAGE_BITS);
        self->generation = fork_generation();
        self->has_failed = self->file == NULL;
    }
    leave_file_if_forked(self);
    return !self->has_failed;
}

uint64_t ledger_get(ledger *self, uint64_t index) {
    uint64_t number = 0;
    if (!make_ready(self))
        return 0;
    if (paged_file_read(self->file, index * sizeof number, &number, sizeof number) != 0)
        self->has_failed = true;
    return number;
}

void ledger_set(ledger *self, uint64_t index, uint64_t number) {
    if (!make_ready(self))
        return;
    if (paged_file_write(self->file, index * sizeof number, &number, sizeof number) != 0)
        self->has_failed = true;
}

sn_value *ledger_failure(const ledger *self) {
    if (!self->has_failed)
        return NULL;
    if (self->file == NULL)
        return out_of_memory();
    return no_room_for_rows();
}

void ledger_free(ledger *self) {
    leave_file_if_forked(self);
    paged_file_free(self->file);
    *self = (ledger){0};
}
