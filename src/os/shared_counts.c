/* A hash table of a fixed size, in memory that a fork does not copy. No slot is ever given up. */
#include "os/shared_counts.h"
#include <stdatomic.h>
#include <stddef.h>
#include <sys/mman.h>

enum { SLOT_COUNT = 1 << 20, MAX_SLOTS_TRIED = 64 };

typedef struct {
    _Atomic uint64_t key; /* 0 in an empty slot. */
    _Atomic uint64_t count;
} slot;

struct shared_counts {
    slot slots[SLOT_COUNT];
};

shared_counts *shared_counts_new(void) {
    void *memory =
        mmap(NULL, sizeof(shared_counts), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANON, -1, 0);
    if (memory == MAP_FAILED)
        return NULL;
    return memory;
}

uint64_t shared_counts_add(shared_counts *self, uint64_t hash) {
    if (self == NULL)
        return 0;
    uint64_t key = hash | 1;
    for (uint64_t i = 0; i < MAX_SLOTS_TRIED; i++) {
        slot *tried = &self->slots[(key + i) % SLOT_COUNT];
        uint64_t held = 0;
        if (atomic_compare_exchange_strong(&tried->key, &held, key) || held == key)
            return atomic_fetch_add(&tried->count, 1) + 1;
    }
    return 0;
}

void shared_counts_free(shared_counts *self) {
    if (self != NULL)
        munmap(self, sizeof *self);
}
