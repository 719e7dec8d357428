/* A tally is a hash table that is never more than half full. Once it may grow no more, it empties
 * itself into its spill each time that it fills. */
#include "journal/tally.h"
#include "base/hash.h"
#include "journal/spill.h"
#include "os/fork.h"
#include <errno.h>
#include <string.h>

enum { FIRST_CAPACITY = 16, CAPACITY_BEFORE_SPILLING = 1 << 15 };

/* ---- In memory ---- */

/* Returns the slot that has a hash, or the empty one where it belongs. There must be slots. The
 * search starts where the hash's highest bits say, so the slots are nearly sorted. */
static tally_slot *slot_for(const tally *self, uint64_t hash) {
    size_t mask = self->capacity - 1;
    size_t index = (size_t)(hash >> __builtin_clzll(mask));
    while (self->slots[index].number != 0 && self->slots[index].hash != hash)
        index = (index + 1) & mask;
    return &self->slots[index];
}

static int grow(tally *self) {
    tally old = *self;
    size_t capacity = max_size(2 * old.capacity, FIRST_CAPACITY);
    tally_slot *slots = mem_zeroed(capacity, sizeof *slots);
    if (slots == NULL)
        return ENOMEM;

    self->slots = slots;
    self->capacity = capacity;
    for (size_t i = 0; i < old.capacity; i++) {
        if (old.slots[i].number != 0)
            *slot_for(self, old.slots[i].hash) = old.slots[i];
    }
    mem_free(old.slots);
    return 0;
}

/* ---- On disk ---- */

/* The files are still the parent's, so a forked child neither uses them nor closes them. */
static void leave_spill_if_forked(tally *self) {
    if (self->spill != NULL && self->spill_generation != fork_generation())
        self->spill = NULL;
}

/* Moves the slots that are not empty to the front, in the order of their hashes. An insertion sort
 * is quick for that, since few of them are far from their place. */
static void sort_slots(tally *self) {
    size_t sorted_count = 0;
    for (size_t i = 0; i < self->capacity; i++) {
        tally_slot slot = self->slots[i];
        if (slot.number == 0)
            continue;
        size_t place = sorted_count;
        for (; place > 0 && self->slots[place - 1].hash > slot.hash; place--)
            self->slots[place] = self->slots[place - 1];
        self->slots[place] = slot;
        sorted_count++;
    }
}

static int empty_into_spill(tally *self) {
    leave_spill_if_forked(self);
    if (self->spill == NULL) {
        self->spill = spill_new();
        self->spill_generation = fork_generation();
    }
    if (self->spill == NULL)
        return ENOMEM;

    sort_slots(self);
    int error = spill_add(self->spill, self->slots, self->count);
    memset(self->slots, 0, self->capacity * sizeof *self->slots);
    self->count = 0;
    return error;
}

/* ---- In either ---- */

/* Takes 0 or an errno. */
static void note_outcome(tally *self, int error) {
    self->has_failed = error != 0;
    self->lacked_memory = error == ENOMEM;
}

/* Makes sure that one more key fits in memory. Returns false if the tally has failed. */
static bool make_room(tally *self) {
    if (self->has_failed || 2 * self->count < self->capacity)
        return !self->has_failed;
    if (self->may_spill && self->capacity >= CAPACITY_BEFORE_SPILLING)
        note_outcome(self, empty_into_spill(self));
    else
        note_outcome(self, grow(self));
    return !self->has_failed;
}

uint64_t tally_get(tally *self, uint64_t key) {
    if (self->capacity == 0 || self->has_failed)
        return 0;
    uint64_t hash = hash_number(0, key);
    uint64_t number = slot_for(self, hash)->number;
    leave_spill_if_forked(self);
    if (number == 0 && self->spill != NULL)
        note_outcome(self, spill_get(self->spill, hash, &number));
    return number;
}

void tally_set(tally *self, uint64_t key, uint64_t number) {
    if (!make_room(self))
        return;
    uint64_t hash = hash_number(0, key);
    tally_slot *slot = slot_for(self, hash);
    if (slot->number == 0)
        self->count++;
    *slot = (tally_slot){.hash = hash, .number = number};
}

uint64_t tally_count(tally *self, uint64_t key) {
    uint64_t count = tally_get(self, key) + 1;
    tally_set(self, key, count);
    return count;
}

sn_value *no_room_for_rows(void) {
    return sn_fail(SN_FAULT_STOPPED,
                   "cannot keep the list of rows in a temporary file; set TMPDIR to a folder "
                   "that can be written and has room");
}

sn_value *tally_failure(const tally *self) {
    if (!self->has_failed)
        return NULL;
    if (self->lacked_memory)
        return out_of_memory();
    return no_room_for_rows();
}

void tally_free(tally *self) {
    leave_spill_if_forked(self);
    spill_free(self->spill);
    mem_free(self->slots);
    *self = (tally){0};
}
